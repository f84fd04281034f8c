"""`coolward report`: the saving, from the daemon's history or from a BMS trend export."""

import argparse
import math
import re
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import ValidationError

from coolward.daemon.bms_export import recording
from coolward.daemon.bms_export.export import read_exports
from coolward.daemon.bms_export.listing import write_listing
from coolward.daemon.commands.arguments import add_span, span_of
from coolward.daemon.config.installation import DEFAULT_STATE_DIR, Installation
from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.history.reader import Periods, read_humidity, read_periods, read_racks
from coolward.daemon.report.build import build_findings
from coolward.daemon.report.page import render_page
from coolward.daemon.report.sla import Sla, find_slas, render_sla
from coolward.daemon.report.sources import Source, summarise_trends
from coolward.daemon.report.text import summary, tenant_line
from coolward.daemon.report.trial import pair_blocks
from coolward.plugins import CoolwardError, Signal, Site
from coolward.plugins.loader import choices

DEFAULT_OUTPUT = Path("coolward-report.html")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("exports", nargs="*", type=Path, metavar="EXPORT", help="BMS trend exports, to use in place of history")
    add("-c", "--site", type=Path, help="the site file, for its history, limits and tariff")
    add("-o", "--output", type=Path, metavar="FILE", help=f"the HTML page; {DEFAULT_OUTPUT} unless given")
    add("--json", action="store_true", help="print the figures as JSON; a page is then written only with -o")
    add_span(parser)
    add("--tenant", metavar="NAME", help="report on this tenant's racks alone, on a page that can be sent to it")
    add("--settle-minutes", type=float, metavar="N", help="left out of each trial block; a quarter of it, up to 120")
    add("--price-per-kwh", metavar="N", help="in place of the site's tariff")
    add("--currency", metavar="NAME")
    add("--co2-kg-per-kwh", metavar="N")
    recording.add_arguments(parser)
    add("--redline-c", type=float, metavar="N", help="for an export, in place of the site's redline or 27")
    add("--list-points", action="store_true", help="print the exports' points as CSV, to fill in for --points")


def run(args: argparse.Namespace) -> int:
    _check_arguments(args)
    if args.list_points:
        write_listing(read_exports(args.exports, args.date_order), sys.stdout)
        return 0
    installation = load_site(args.site, args.registry) if args.site else None
    if installation and args.tenant is not None:
        return _report_to_tenant(args, installation)
    tariff = _tariff(args, installation)
    source = _history(args, installation) if installation and not args.exports else _trends(args, installation)
    trials = pair_blocks(source.periods, None if args.settle_minutes is None else 60 * args.settle_minutes)
    # An export's times are kept as they were written, as if in UTC.
    zone = installation.operator.zone if installation and not args.exports else ZoneInfo("UTC")
    findings = build_findings(source, trials, _at_its_mean_price(tariff, source.periods, zone))
    if installation and not args.exports and any(rack.tenant for rack in installation.site.racks):
        findings.tenants = [*_slas(args, installation)]
    if output := args.output or (None if args.json else DEFAULT_OUTPUT):
        output.write_text(render_page(findings, source.periods, trials, zone), encoding="utf-8")
    print(findings.model_dump_json() if args.json else f"{summary(findings)}\nThe full report is in {output}.")
    return 0


def _slas(args: argparse.Namespace, installation: Installation) -> list[Sla]:
    span = span_of(args, installation.operator.zone)
    return find_slas(installation.state_dir or DEFAULT_STATE_DIR, installation.site, *span)


def _report_to_tenant(args: argparse.Namespace, installation: Installation) -> int:
    slas = {sla.tenant: sla for sla in _slas(args, installation)}
    alike = [sla for name, sla in slas.items() if name.casefold() == args.tenant.casefold()]
    if not (sla := alike[0] if len(alike) == 1 else slas.get(args.tenant)):
        advice = choices(args.tenant, slas) if slas else "Give racks a `tenant` in the site file, or widen the time."
        raise CoolwardError(f"No rack of '{args.tenant}' was recorded in that time. {advice}")
    # Under a name of its own, so that the hall's report is not sent in its place.
    usual = Path("-".join(["coolward-sla", *re.findall(r"\w+", sla.tenant[:50])]) + ".html")
    if output := args.output or (None if args.json else usual):
        output.write_text(render_sla(sla, installation.operator.zone), encoding="utf-8")
    print(sla.model_dump_json() if args.json else f"{tenant_line(sla)}\nThe page for {sla.tenant} is in {output}.")
    return 0


def _check_arguments(args: argparse.Namespace) -> None:
    if not args.exports and (args.list_points or args.points or not args.site):
        raise CoolwardError("Name a BMS trend export or, for the daemon's history, a site file with -c.")
    if args.exports and args.tenant is not None:
        raise CoolwardError("--tenant is for the daemon's history. Leave out the trend export.")
    if args.exports and (args.since or args.until):
        raise CoolwardError("--since and --until are for history. Export only the time that you want.")
    if args.redline_c is not None and not (args.exports and 15 <= args.redline_c <= 45):
        raise CoolwardError("--redline-c is for a trend export, and lies between 15 and 45 °C.")
    if args.settle_minutes is not None and not 0 <= args.settle_minutes < math.inf:
        raise CoolwardError("--settle-minutes must be 0 or more.")
    if args.output and args.output.suffix.lower() not in (".html", ".htm"):
        raise CoolwardError(f"The report is a web page, and {args.output} is not. Give -o a name that ends in .html.")


def _tariff(args: argparse.Namespace, installation: Installation | None) -> Tariff:
    given = {key: value for key in Tariff.model_fields if (value := getattr(args, key, None)) is not None}
    filed = dict(installation.operator.tariff) if installation else {}
    try:
        return Tariff.model_validate(filed | given | ({"time_of_use": ()} if "price_per_kwh" in given else {}))
    except ValidationError as invalid:
        [error, *_] = invalid.errors()
        raise CoolwardError(f"--{str(error['loc'][0]).replace('_', '-')}: {error['msg']}.") from None


def _at_its_mean_price(tariff: Tariff, periods: Periods, zone: ZoneInfo) -> Tariff:
    """Each hour's price counts by the saving in it or, where none is estimated, by its length."""
    if not tariff.time_of_use:
        return tariff
    saved = np.fmax(periods.fallback_kw - periods.cooling_kw, 0) * periods.seconds * periods.control
    price = np.average(tariff.prices(periods.at, zone), weights=saved if saved.any() else periods.seconds)
    return tariff.model_copy(update={"price_per_kwh": float(price), "time_of_use": ()})


def _history(args: argparse.Namespace, installation: Installation) -> Source:
    state_dir, site = installation.state_dir or DEFAULT_STATE_DIR, installation.site
    span = span_of(args, installation.operator.zone)
    periods = read_periods(state_dir, *span)
    if not periods.seconds.sum():
        raise CoolwardError(f"The history in {state_dir} has nothing for that time. Let the daemon run, or widen it.")
    racks = read_racks(state_dir, *span)
    humidity = read_humidity(state_dir, *span)
    return Source("history", site, periods, racks, humidity)


def _trends(args: argparse.Namespace, installation: Installation | None) -> Source:
    trends = recording.read_recording(args.exports, args.points, args.date_order)
    site = installation.site if installation else Site(name=args.exports[0].stem, cracs=(), racks=())
    redlines_c = dict.fromkeys(trends.values[Signal.INLET], args.redline_c or site.limits.redline_c)
    redlines_c |= {rack.name: rack.redline_c for rack in site.racks if not args.redline_c}
    return Source("trends", site, *summarise_trends(trends, redlines_c))
