"""`coolward discover`: lists the points of a site's devices, or of an export. It never writes to a device."""

import argparse
import io
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from coolward.daemon.discover.assign import assign
from coolward.daemon.discover.devices import NotListedError, browse, load_devices
from coolward.daemon.discover.exports.devices import on_devices
from coolward.daemon.discover.exports.export import read_export
from coolward.daemon.discover.patterns import Pattern
from coolward.daemon.discover.point_list import write_point_list
from coolward.daemon.discover.rows import Row
from coolward.daemon.discover.summary import summary
from coolward.plugins import CoolwardError, DeviceConfig, FoundPoint
from coolward.plugins.files import keep_earlier, replacing
from coolward.plugins.loader import choices

Found = dict[str, list[FoundPoint]]  # by device


def configure(parser: argparse.ArgumentParser) -> None:
    sources = "a device of the site, or an EDE file, point export or Modbus list; unless given, every device"
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=sources)
    parser.add_argument("-c", "--site", type=Path, metavar="SITE", help="the site file, which needs only `devices`")
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="write the list here, and not to the terminal")
    pattern = "how points are named, such as 'inlet=DH1.{rack}.T*' or 'unused=DH2*'; may be repeated"
    parser.add_argument("--pattern", action="append", default=[], help=pattern)
    start = "an OPC UA node or an OID to list from, or a BACnet device's instance number"
    parser.add_argument("--start", metavar="ADDRESS", help=start)
    device = "the site's device that a file describes, as NAME or NAME=ITS-NAME-IN-THE-FILE; may be repeated"
    parser.add_argument("--device", action="append", default=[], metavar="NAME", help=device)
    counts = "the number that a Modbus list gives the first register"
    parser.add_argument("--counts-from", type=int, choices=(0, 1), help=counts)
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def run(args: argparse.Namespace) -> None:
    patterns = [Pattern.parse(typed) for typed in args.pattern]
    if args.out:
        _check_out(args.out, [args.site, *map(Path, args.sources)])
    devices = load_devices(args.site, args.registry) if args.site else {}
    files = [Path(source) for source in args.sources if source not in devices]
    asked = [source for source in args.sources if source in devices] + ([] if files else args.device)
    if not (files or devices):
        raise CoolwardError("Give a site file with -c, or an EDE file, a point export or a Modbus list.")
    found = _from_files(files, devices, args)
    listed, failures = _from_devices(asked or ([] if files else list(devices)), devices, args, named=bool(asked))
    for name, points in listed.items():
        found.setdefault(name, []).extend(points)
    rows = assign(found, patterns) if any(found.values()) else []
    if rows:
        _write(rows, args.out)
        _say(summary(rows, str(args.out or "the list")))
    if failures or not rows:
        raise CoolwardError("\n  ".join(failures) or "No point was found. If they are elsewhere, give --start.")


def _check_out(out: Path, inputs: Sequence[Path | None]) -> None:
    """Before a listing that may take minutes."""
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise CoolwardError(f"{out} cannot be written. Give a file's name, in a folder that exists.")
    if out.suffix.lower() in (".xlsx", ".xls", ".ods") or out.resolve() in [each.resolve() for each in inputs if each]:
        raise CoolwardError(f"The list cannot go to {out}. Give a CSV file of its own, such as points.csv.")


def _from_files(paths: Sequence[Path], devices: Mapping[str, DeviceConfig], args: argparse.Namespace) -> Found:
    found: Found = {}
    named = {typed.partition("=")[0] for typed in args.device} or devices.keys()
    drivers = {config.driver for name, config in devices.items() if name in named}
    for path in paths:
        if devices and not path.exists():
            raise CoolwardError(f"'{path}' is neither a file nor a device of the site. {choices(str(path), devices)}")
        export = read_export(path, args.sheet, args.counts_from, drivers)
        if lines := export.passed_over:
            some = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
            _say(f"{path}: rows passed over, as they have no address of a reading: {len(lines):,} (line {some}).")
        for name, points in on_devices(export, path, args.device, devices).items():
            found.setdefault(name, []).extend(points)
            if name not in devices:
                _say(f"The site file needs a device named '{name}', with `driver: {export.driver}`.")
    return found


def _from_devices(
    names: Sequence[str], devices: Mapping[str, DeviceConfig], args: argparse.Namespace, *, named: bool
) -> tuple[Found, list[str]]:
    """One that cannot be listed is a failure only if it was named, or if there is no other."""
    if unknown := [name for name in names if name not in devices]:
        raise CoolwardError(f"'{unknown[0]}' is not a device of the site. {choices(unknown[0], devices)}")
    results = browse({name: devices[name] for name in names}, args.start, args.registry)
    found = {name: result for name, result in results.items() if isinstance(result, list)}
    failures = []
    for result in results.values():
        if isinstance(result, NotListedError) and found and not named:
            _say(str(result))
        elif isinstance(result, CoolwardError):
            failures.append(str(result))
    return found, failures


def _write(rows: Sequence[Row], out: Path | None) -> None:
    write_point_list(rows, text := io.StringIO())
    if out is None:
        sys.stdout.buffer.write(text.getvalue().encode())
        sys.stdout.flush()
        return
    content = text.getvalue().encode("utf-8-sig")  # the mark tells a spreadsheet that it is UTF-8
    if kept := keep_earlier(out, content):
        _say(f"The earlier {out} differs, and is kept as {kept.name}.")
    with replacing(out) as file:
        file.write(content)


def _say(text: str) -> None:
    """A device's names are its own text, and must not steer the terminal."""
    print("".join(each if each.isprintable() or each == "\n" else "?" for each in text), file=sys.stderr)
