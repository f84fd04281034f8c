"""What a report is made from: the daemon's history, or a trend export put in the same form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from coolward.daemon.bms_export.recording import Recording
from coolward.daemon.history.reader import HumidityRecord, Periods, RackRecord
from coolward.daemon.history.summary import RECOMMENDED_C
from coolward.plugins import Array, Kind, Signal, Site

_GAP_STEPS = 2.5  # readings further apart than this many steps have a gap between them


@dataclass(frozen=True)
class Source:
    kind: Literal["history", "trends"]
    site: Site  # with no units or racks, for an export that has no site file
    periods: Periods
    racks: Sequence[RackRecord]
    humidity: Sequence[HumidityRecord] = ()


def summarise_trends(recording: Recording, redlines_c: dict[str, float]) -> tuple[Periods, list[RackRecord]]:
    at, inlets = recording.at, recording.values[Signal.INLET]
    steps_s = np.diff(at, append=at[-1] + recording.step_s)
    seconds = np.where(steps_s > _GAP_STEPS * recording.step_s, recording.step_s, steps_s)
    inlet_c = recording.each(Signal.INLET)
    rack_c = np.column_stack([reduce(np.fmax, own) for own in inlets.values()])
    over, seen = rack_c > [redlines_c[name] for name in inlets], ~np.isnan(rack_c)
    it_kw = _total(recording, Signal.IT_POWER, Signal.RACK_POWER, len(inlets))
    units = {name for signal in (Signal.SUPPLY, Signal.CRAC_POWER) for name in recording.values.get(signal, ())}
    cooling_kw = _total(recording, Signal.COOLING_POWER, Signal.CRAC_POWER, len(units))
    supply = Signal.SUPPLY if Signal.SUPPLY in recording.values else Kind.TEMPERATURE
    unknown, unlabelled = np.full(len(at), np.nan), np.full(len(at), "")
    periods = Periods(
        at=at,
        seconds=seconds,
        gap_s=np.roll(steps_s - seconds, 1),
        control=np.zeros(len(at), bool),
        policy=unlabelled,
        arm=unlabelled,
        block=unknown,
        it_kw=it_kw,
        it_metered=np.isfinite(it_kw),
        cooling_kw=cooling_kw,
        cooling_metered=np.isfinite(cooling_kw),
        fallback_kw=unknown,
        saving_margin_kw=unknown,
        supply_c=_mean(at, recording.each(supply)),
        fan_pct=_mean(at, recording.each(Kind.FAN)),
        mean_inlet_c=_mean(at, inlet_c),
        max_inlet_c=np.fmax.reduce(rack_c, axis=1),
        excess_k=_mean(at, (np.maximum(each - RECOMMENDED_C[1], 0) for each in inlet_c)),
        shortfall_k=_mean(at, (np.maximum(RECOMMENDED_C[0] - each, 0) for each in inlet_c)),
        over_s=seconds * over.any(axis=1),
        blind_s=seconds * ~seen.all(axis=1),
    )
    columns = zip(inlets, np.fmax.reduce(rack_c), seconds @ seen, seconds @ over, strict=True)
    return periods, [
        RackRecord(name, redlines_c[name], worst_c, seen_s, over_s, seconds.sum())
        for name, worst_c, seen_s, over_s in columns
    ]


def _total(recording: Recording, meter: Signal, parts: Signal, wanted: int) -> Array:
    """The hall's meters, or else the sum of the parts when each has one."""
    values = recording.columns(meter if meter in recording.values else parts)
    whole = meter in recording.values or values.shape[1] >= max(wanted, 1)
    return values.sum(axis=1) if whole else np.full(len(values), np.nan)


def _mean(at: Array, points: Iterable[Array]) -> Array:
    """Point by point, since a copy of them all would not fit beside a large export."""
    total, count = np.zeros((2, len(at)))
    for values in points:
        known = np.isfinite(values)
        total += np.where(known, values, 0)
        count += known
    with np.errstate(invalid="ignore"):
        return np.asarray(total / count)
