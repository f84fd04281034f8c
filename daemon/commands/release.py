"""`coolward release`."""

import argparse
import asyncio
import math
from contextlib import suppress
from pathlib import Path

from coolward.daemon.clock import Clock
from coolward.daemon.commands.arguments import add_site
from coolward.daemon.commands.client import hand_back_through, print_outcomes
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.field.auditor import Auditor
from coolward.daemon.field.bus import Drivers
from coolward.daemon.field.release import Released, release_record
from coolward.daemon.guard.moves import warming
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.writer import History
from coolward.daemon.operator import control_socket
from coolward.daemon.operator.logs import logging_to_stderr
from coolward.daemon.operator.words import left_cooler
from coolward.daemon.state.folder import BusyError, find_state_dir, locked, remove_signpost
from coolward.daemon.state.ledger import presumed_record
from coolward.daemon.state.orders import Orders
from coolward.daemon.state.record import DamagedRecordError, Record, RecordedSetpoint, read_record, site_units
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import CoolwardError, Kind, Registry


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("--state-dir", type=Path, metavar="FOLDER", help="if a lost site file no longer leads to it")
    parser.add_argument(
        "--after-stop",
        action="store_true",
        help="for the service manager: hand back only what is on record, and leave a running daemon alone",
    )


def run(args: argparse.Namespace) -> int:
    state_dir = args.state_dir or find_state_dir(args.site)
    if not state_dir.exists() and (args.after_stop or args.state_dir):
        return print_outcomes({})
    try:
        with logging_to_stderr(), locked(state_dir):
            record = _record(args, state_dir)
            if not record or not any(unit.held for unit in record.units):
                remove_signpost(args.site)
                return print_outcomes({})
            released = asyncio.run(_release(_with_cooler_fallbacks(record, args), state_dir, args.registry))
            status = print_outcomes(released.faults)
            _print_starts(record)
            _print_what_stays(released)
            if not status:
                remove_signpost(args.site)
            return status
    except BusyError:
        if args.after_stop:
            print("Another coolward is running with this state folder, and keeps its units.")
            return 0
        with suppress(control_socket.NotRunningError):
            return hand_back_through(
                state_dir, "The running daemon is now in shadow mode, until `coolward mode control`."
            )
        raise


def _record(args: argparse.Namespace, state_dir: Path) -> Record | None:
    """Without a record that can be read, the site file says what may be ours."""
    try:
        if (record := read_record(state_dir, Clock())) or args.after_stop:
            return record
        trouble, damaged = f"There is no record of held units in {state_dir}.", False
    except DamagedRecordError as error:
        trouble, damaged = str(error), True
    try:
        installation = load_site(args.site, args.registry)
    except CoolwardError as broken:
        raise CoolwardError(
            f"{trouble} The site file cannot be read, so set the units at their panels.\n{broken}"
        ) from None
    orders = Orders(state_dir, Clock())
    orders.follow(installation, list)
    if damaged or orders.mode(installation) == "control":
        print(f"{trouble} Handing back every unit in the site file that is not on hold.")
        return presumed_record(installation, orders)
    print(f"{trouble} The site is in shadow mode, so only commands at coolward's BACnet priority are withdrawn.")
    return presumed_record(installation, orders, only_commands=True)


def _with_cooler_fallbacks(record: Record, args: argparse.Namespace) -> Record:
    """The site file may have been corrected since the record was made."""
    try:
        filed = [each for unit in site_units(load_site(args.site, args.registry)) for each in unit.setpoints]
    except CoolwardError:
        return record
    knobs = {(each.kind, repr(each.write.place)): each.knob for each in filed}

    def cooler(each: RecordedSetpoint) -> RecordedSetpoint:
        knob = knobs.get((each.kind, repr(each.write.place)), each.knob)
        is_cooler = warming(each.kind, each.knob.fallback, knob.fallback) < 0
        return each.model_copy(update={"knob": knob}) if is_cooler else each

    units = [unit.model_copy(update={"setpoints": list(map(cooler, unit.setpoints))}) for unit in record.units]
    return record.model_copy(update={"units": units})


async def _release(record: Record, state_dir: Path, registry: Registry) -> Released:
    async with History(Recorder(state_dir)) as audit:
        return await release_record(record, state_dir, Drivers(registry), Auditor(Subscribers([audit]), Clock()))


def _print_starts(record: Record) -> None:
    for unit in record.units:
        commands = (each.track for each in unit.setpoints if each.kind is Kind.RUN and each.track.held)
        if any(0 in (track.value, *track.late) for track in commands):
            print(f"{unit.name}: coolward had stopped it. Only its run command is read, so check that it has started.")


def _print_what_stays(released: Released) -> None:
    for unit in released.units:
        for setpoint in unit.setpoints:
            track = setpoint.track
            if track.owner is Owner.THEIRS:
                symbol = setpoint.kind.spec.quantity.symbol
                value = "as it is" if math.isnan(track.value) else f"at {track.value:g} {symbol}"
                if warming(setpoint.kind, setpoint.knob.fallback, track.value) > setpoint.knob.resolution / 2:
                    value += (
                        f", with less cooling than its fallback of {setpoint.knob.fallback:g}. Set it at the panel."
                    )
                print(f"{unit.name}: its {setpoint.kind} setpoint is overridden, and stays {value}")
            elif unit.name in released.faults and (words := left_cooler(setpoint.kind, setpoint.knob, track)):
                print(f"{unit.name}: it is left with {words}")
