"""`coolward release`."""

import argparse
import asyncio
from pathlib import Path

from coolward.daemon import control
from coolward.daemon.audience import Audience
from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.commands.steer import add_site, print_outcomes
from coolward.daemon.history.audit import auditing
from coolward.daemon.ledger import DamagedRecordError, HeldUnit, read_record, site_units, write_record
from coolward.daemon.logs import logging_to_stderr
from coolward.daemon.release import release
from coolward.daemon.site_file.load import load_site
from coolward.daemon.state_dir import BusyError, find_state_dir, locked, remove_signpost
from coolward.plugins import CoolwardError, Registry


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("--state-dir", type=Path, metavar="FOLDER", help="if a lost site file no longer leads to it")


def run(args: argparse.Namespace) -> int:
    state_dir = args.state_dir or find_state_dir(args.site, args.registry)
    if not state_dir.exists():
        return print_outcomes({})
    try:
        with logging_to_stderr(), locked(state_dir):
            units = _held(args.site, state_dir, args.registry)
            faults = asyncio.run(_release(units, state_dir, args.registry)) if units else []
            status = print_outcomes({unit.name: fault for unit, fault in zip(units, faults, strict=True)})
            if units:
                write_record(state_dir, [unit for unit, fault in zip(units, faults, strict=True) if fault])
            if not status:
                remove_signpost(args.site)
            return status
    except BusyError:
        outcomes = control.ask(state_dir, "set_mode", mode="shadow")
        print("The running daemon is now in shadow mode, until `coolward mode control`.")
        return print_outcomes(outcomes)


def _held(site_file: Path, state_dir: Path, registry: Registry) -> list[HeldUnit]:
    try:
        return read_record(state_dir)
    except DamagedRecordError as damaged:
        try:
            installation = load_site(site_file, registry)
        except CoolwardError as broken:
            raise CoolwardError(
                f"{damaged} Nor can the site file, so set the units at their panels.\n{broken}"
            ) from None
        print(f"{damaged} Handing back every unit in the site file.")
        return site_units(installation, controlled_only=True)


async def _release(units: list[HeldUnit], state_dir: Path, registry: Registry) -> list[str | None]:
    async with auditing(state_dir) as audit:
        return await release(units, Drivers(registry), Auditor(Audience([audit]), Clock()))
