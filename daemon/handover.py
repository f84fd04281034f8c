"""How units change hands: to this daemon, back to the site, and from one controller to the next on a reload."""

import asyncio
import math

from coolward.daemon.controller import Controller
from coolward.daemon.guard.track import Track
from coolward.daemon.ledger import HeldUnit
from coolward.daemon.release import ON_FIRE, release


def take_control(controller: Controller) -> None:
    adopted = controller.ledger.adopt()
    controller.guard = controller.guard._replace(held=controller.guard.held | adopted)
    controller.writer.commanded |= adopted & controller.writer.ranked
    controller.mode = "control"
    controller.consultation.proposal, controller.consultation.due = None, True
    controller.woken.set()


async def let_go(controller: Controller) -> None:
    """Stops writing. The held units become leftovers, for `hand_back`."""
    controller.mode = "shadow"
    await controller.writer.drain()
    controller.ledger.leave(_held_units(controller))
    controller.guard = controller.guard._replace(held=frozenset())
    controller.writer.commanded = frozenset()


async def hand_back(controller: Controller, units: list[HeldUnit]) -> dict[str, str | None]:
    """Releases these leftovers. By name: None if the unit confirmed, or else what went wrong."""
    if controller.snapshot and controller.snapshot.fire:
        controller.ledger.untried.clear()
        return {unit.name: ON_FIRE for unit in units}
    ledger, ours = controller.ledger, controller.units({unit.name for unit in units})
    controller.released_at |= dict.fromkeys(ours, math.inf)
    try:
        faults = await release(units, controller.drivers, controller.auditor)
    finally:
        ledger.untried.clear()
        controller.released_at |= dict.fromkeys(ours, controller.auditor.clock.now())
    for knob in (knob for unit in ours for knob in controller.site.knobs_of[unit]):
        controller.set_track(knob, Track(written_at=controller.guard.tracks[knob].written_at))
        controller.refusals.pop(knob, None)
    confirmed = [unit for unit, fault in zip(units, faults, strict=True) if not fault]
    ledger.leftovers = [unit for unit in ledger.leftovers if unit not in confirmed]
    await asyncio.gather(*ledger.saving)
    controller.keep_record()
    await asyncio.gather(*ledger.saving)
    return {unit.name: fault for unit, fault in zip(units, faults, strict=True)}


def succeed(old: Controller, new: Controller) -> None:
    """What is wired as before goes on as before. Any other held unit becomes a leftover."""
    new.ledger.leftovers = list(old.ledger.leftovers)
    new.ledger.leave(_held_units(old))
    if old.mode == "control":
        take_control(new)
    old.mode = "shadow"
    for unit, entry in enumerate(new.ledger.units):
        for old_unit in (number for number, other in enumerate(old.ledger.units) if entry.same_place(other)):
            for knob, old_knob in zip(new.site.knobs_of[unit], old.site.knobs_of[old_unit], strict=True):
                new.set_track(knob, old.guard.tracks[old_knob])
    room = old.guard.room if new.bus is old.bus else new.guard.room._replace(dew_floor_c=old.guard.room.dew_floor_c)
    new.guard = new.guard._replace(room=room)
    new.sensors.inherit(old.sensors, same_wiring=new.bus is old.bus)


def _held_units(controller: Controller) -> list[HeldUnit]:
    guard, held = controller.guard, sorted(controller.guard.held | controller.writer.commanded)
    entries = controller.ledger.entries(held, guard.room.dew_floor_c)
    for unit, entry in zip(held, entries, strict=True):
        for knob, setpoint in zip(controller.site.knobs_of[unit], entry.setpoints, strict=True):
            setpoint.in_flight = bool(guard.tracks[knob].sent)
    return entries
