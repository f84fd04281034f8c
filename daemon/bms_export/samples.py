"""The steady rows of a trend export, as a thermal model's training set."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coolward.daemon.bms_export.recording import Recording, read_recording
from coolward.plugins import Array, Columns, Conditions, CoolwardError, Kind, Mask, Samples, Signal
from coolward.plugins.tables import DateOrder

SETTLE_S = 900.0
# The least that counts as a move: well above a sensor's noise and a unit's own hunting.
MOVED_K = 1.0
MOVED_PCT = 5.0
MAX_READINGS = 2_000_000  # of inlets; a fit takes many copies of them


def read_trend_samples(exports: Sequence[Path], mapping: Path | None = None, order: DateOrder | None = None) -> Samples:
    recording = read_recording(exports, mapping, order)
    of_units = (Signal.SUPPLY, Kind.TEMPERATURE, Kind.FAN)
    cracs = list(dict.fromkeys(name for signal in of_units for name in recording.values.get(signal, ())))
    if not cracs:
        raise CoolwardError("A model needs each unit's supply temperature. Map its `supply` or `supply_setpoint`.")
    measured_c, setpoint_c, fan_pct = (recording.table(signal, cracs) for signal in of_units)
    supply_c, setting_c = _preferring(measured_c, setpoint_c), _preferring(setpoint_c, measured_c)
    if supply_c is None or setting_c is None or (unread := np.isnan(supply_c).all(axis=0)).any():
        name = cracs[0 if supply_c is None else unread.argmax()]
        raise CoolwardError(f"{name} has no supply temperature in the export. Map its `supply` or `supply_setpoint`.")
    if not _moved(setting_c, MOVED_K) and not (fan_pct is not None and _moved(fan_pct, MOVED_PCT)):
        raise CoolwardError(
            f"The setpoints never moved in this export (by {MOVED_K:g} K, or {MOVED_PCT:g} % of fan), so it cannot "
            "teach a model what moving them does. Export a time when they moved, or let `coolward learn` move them."
        )
    steady = _settled(recording, setting_c, MOVED_K) & ~np.isnan(supply_c).any(axis=1)
    if fan_pct is not None:
        steady &= _settled(recording, fan_pct, MOVED_PCT)
    if not steady.any():
        raise CoolwardError(
            f"The setpoints never rest for {SETTLE_S / 60:g} minutes in this export. Export more of it."
        )
    racks = recording.values[Signal.INLET]
    rack_kw = recording.table(Signal.RACK_POWER, list(racks))
    inlets = tuple(f"{rack}_inlet_{number + 1}" for rack, own in racks.items() for number in range(len(own)))
    rows = np.flatnonzero(steady)
    rows = rows[:: math.ceil(len(rows) * len(inlets) / MAX_READINGS)]
    return Samples(
        Columns(cracs=tuple(cracs), racks=tuple(racks), inlets=inlets),
        Conditions(supply_c[rows], *(None if table is None else table[rows] for table in (fan_pct, rack_kw))),
        np.column_stack([values[rows] for values in recording.each(Signal.INLET)]),
    )


def _preferring(first: Array | None, second: Array | None) -> Array | None:
    """Unit by unit."""
    if first is None or second is None:
        return second if first is None else first
    return np.where(np.isnan(first).all(axis=0), second, first)


def _moved(settings: Array, least: float) -> bool:
    """A measured supply that jitters has to move further, up to three times as far."""
    for column in settings.T:
        if (known := column[~np.isnan(column)]).size > 1:
            jitter = np.diff(known).std() / np.sqrt(2)
            if np.ptp(np.percentile(known, (1, 99))) >= np.clip(6 * jitter, least, 3 * least):
                return True
    return False


def _settled(recording: Recording, settings: Array, least: float) -> Mask:
    """A move is known only by the first row that shows it, so that row is never steady."""
    moves = (np.abs(np.diff(settings, axis=0, prepend=settings[:1])) >= least).any(axis=1)
    moved_at = np.maximum.accumulate(np.where(moves, recording.at, -np.inf))
    return np.asarray(recording.at - moved_at >= SETTLE_S)
