"""`coolward check`: validates a site file and reads every point once. It never writes."""

import argparse
import asyncio
import json
import math
import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

from coolward.daemon.commands.arguments import add_site
from coolward.daemon.config.installation import Installation
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.field.check.readings import Finding, survey
from coolward.daemon.operator.delivery.dispatch import unusable_destinations
from coolward.daemon.operator.words import listed
from coolward.daemon.policy.failover import Failover
from coolward.plugins import CoolwardError, Kind, Registry, Signal

# The readings that `--json` also gives by rack or unit, each under its key.
_SUMMED_UP = (Signal.INLET, Signal.RACK_POWER, Signal.SUPPLY, Signal.RETURN, Kind.TEMPERATURE, Kind.FAN)
_BY_NAME = {point: str(point.spec.field) for point in _SUMMED_UP} | {Kind.TEMPERATURE: "setpoint_c"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("--json", action="store_true", help="print the readings as JSON")


def run(args: argparse.Namespace) -> None:
    installation = load_site(args.site, args.registry, with_policy=True)
    problems = _policy_problems(installation, args.registry) + unusable_destinations(installation)
    findings = asyncio.run(survey(installation, args.registry))
    outages = {finding.point.address.device: finding.note for finding in findings if finding.quality == "unreachable"}
    problems += [
        f"{device} cannot be read: {why.rstrip('.')}. Check its keys under `devices`, its power and its cable."
        for device, why in outages.items()
    ]
    problems += [_complaint(finding) for finding in findings if finding.quality in ("bad", "suspect", "wrong")]
    if args.json:
        print(json.dumps(_as_json(installation, findings) | {"problems": problems, "advice": _advice(installation)}))
    else:
        _print_table(installation, findings)
    if problems:
        heading = f"{len(problems)} problems:\n  " if len(problems) > 1 else ""
        raise CoolwardError(heading + "\n  ".join(problems))


def _advice(installation: Installation) -> list[str]:
    cracs, advice = installation.site.cracs, []
    if unstated := [crac.name for crac in cracs if crac.cooling is None]:
        advice.append(
            f"The site does not say how {listed(unstated)} make cold air, so only slower fans count as a saving. "
            "Add `cooling: dx` or `cooling: chilled-water`."
        )
    lacking = {crac.name: {"fan_kw", "airflow_m3s"} - crac.model_fields_set for crac in cracs}
    if unrated := [name for name, keys in lacking.items() if keys]:
        keys = " and ".join(f"`{key}`" for key in sorted(set().union(*lacking.values())))
        advice.append(
            f"The size of {listed(unrated)} is a guess, and so is any saving that no meter shows. "
            f"Add {keys} from the data sheet."
        )
    return advice


def _policy_problems(installation: Installation, registry: Registry) -> list[str]:
    """Starts the policy as the daemon would, with its model, and with no state folder that it could write to."""
    name = installation.policy.name
    if installation.model is None and getattr(registry.load("policies", name), "needs_model", False):
        return [f"The policy {name} needs a thermal model. Name one under `model:`, or choose mpc or trim-respond."]
    failover = Failover(replace(installation, state_dir=None), registry, isolates=lambda _: False)
    try:
        with redirect_stdout(sys.stderr):  # what a policy prints must not spoil the JSON
            asyncio.run(failover.swap(installation.policy))
    except CoolwardError as error:
        return [str(error)]
    return []


def _complaint(finding: Finding) -> str:
    device, point = finding.point.address
    cures = "; ".join(finding.cures[:4]) or "check the sensor, and the address, type and scale in the device's manual"
    return f"{finding.point.name} ({device}, {point.location}): {finding.note}. Try: {cures.rstrip('.')}"


def _print_table(installation: Installation, findings: list[Finding]) -> None:
    rows = [("POINT", "DEVICE", "ADDRESS", "RAW", "VALUE", "QUALITY")]
    for finding in findings:
        device, point = finding.point.address
        raw = "-" if math.isnan(finding.raw) else f"{finding.raw:.7g}"
        value = "-" if math.isnan(finding.value) else f"{round(finding.value, 2):g} {finding.unit}"
        note = f": {finding.note}" if finding.note and finding.quality != "unreachable" else ""
        rows.append((finding.point.name, device, point.location, raw, value, finding.quality + note))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    if installation.point_lists:
        print("", *installation.point_lists, sep="\n")
    for advice in _advice(installation):
        print("", advice, sep="\n")
    counts = ", ".join(f"{count} {quality}" for quality, count in Counter(each.quality for each in findings).items())
    print(
        f"\n{installation.site.name}, in {installation.mode} mode. Points: {counts}. Nothing was written.", flush=True
    )


def _as_json(installation: Installation, findings: list[Finding]) -> dict[str, Any]:
    site = installation.site
    result: dict[str, Any] = {key: {} for key in _BY_NAME.values()} | {"points": []}
    for finding in findings:
        point = finding.point
        raw, value = (number if math.isfinite(number) else None for number in (finding.raw, finding.value))
        if point.signal is Signal.INLET:
            result["inlet_c"].setdefault(site.racks[point.owner].name, []).append(value)
        elif point.signal in _BY_NAME:
            result[_BY_NAME[point.signal]][site.owner_of(point.signal, point.owner).name] = value
        result["points"].append(
            {
                "name": point.name,
                "device": point.address.device,
                "address": point.address.point.location,
                "raw": raw,
                "value": value,
                "unit": finding.unit,
                "quality": finding.quality,
                "note": finding.note,
                "cures": finding.cures,
            }
        )
    result["point_lists"] = [each._asdict() | {"file": str(each.file)} for each in installation.point_lists]
    return result
