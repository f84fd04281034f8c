"""Whose each setpoint is after a restore. The old gateway went on steering after the backup was made."""

import math

from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation
from coolward.daemon.config.wiring import Wiring
from coolward.daemon.field.bus import Device, Drivers
from coolward.daemon.guard.ownership import Owner, Slot, Track
from coolward.daemon.state.ledger import presumed_record
from coolward.daemon.state.orders import Orders
from coolward.daemon.state.record import DamagedRecordError, Record, RecordedUnit, read_record, site_units


def record_after_restore(installation: Installation, orders: Orders, drivers: Drivers, clock: Clock) -> Record | None:
    """Any unit that it may have steered is ours at a value that is not known.

    With the saved value on record, a later and warmer one of ours would pass for a person's, and be left in place.
    On a unit that was not steered then, only a command in our own BACnet slot can be told to be ours.
    """
    assert installation.state_dir
    try:
        saved, steered = read_record(installation.state_dir, clock), orders.mode(installation) == "control"
    except DamagedRecordError:
        saved, steered = None, True
    ranked = _has_ranked_setpoints(installation.wiring, drivers)
    if not (saved or steered or ranked):
        return None
    units = [
        unit.with_tracks([_aged(each.track) for each in unit.setpoints]) for unit in (saved.units if saved else ())
    ]
    for presumed in presumed_record(installation, orders).units if steered else ():
        place = next((place for place, unit in enumerate(units) if _is_same(unit, presumed)), None)
        if place is None:
            units.append(presumed)
        elif not _is_overridden(units[place]):
            units[place] = presumed
    if ranked:
        units += [new for new in site_units(installation) if not any(_is_same(unit, new) for unit in units)]
        units = [unit.with_tracks([_commanded(each.track) for each in unit.setpoints]) for unit in units]
    return Record(units=units, interlocks_on=saved.interlocks_on if saved else frozenset())


def _has_ranked_setpoints(wiring: Wiring, drivers: Drivers) -> bool:
    written = {address.device for address in wiring.outputs.values()}
    return any(Device(drivers, wiring.devices[name], []).ranks_writers for name in written)


def _is_overridden(unit: RecordedUnit) -> bool:
    return any(setpoint.track.owner is Owner.THEIRS for setpoint in unit.setpoints)


def _commanded(track: Track) -> Track:
    return track._replace(slot=Slot.COMMANDED)


def _aged(track: Track) -> Track:
    return track._replace(value=math.nan, late=()) if track.held else track


def _is_same(saved: RecordedUnit, present: RecordedUnit) -> bool:
    """With every address, so that one at which a unit is still held stays on record."""
    points = [[(each.kind, each.write.point) for each in unit.setpoints] for unit in (saved, present)]
    is_unit = saved.fingerprint == present.fingerprint if saved.fingerprint else saved.name == present.name
    return is_unit and all(point in points[1] for point in points[0])
