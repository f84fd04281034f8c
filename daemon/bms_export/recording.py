"""An export's mapped points on one clock, in °C, kW and percent."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from coolward.daemon.bms_export.export import read_exports
from coolward.daemon.bms_export.mapping import Mapped, map_trends
from coolward.daemon.bms_export.trend import Trend, one_at_a_time
from coolward.plugins import Array, CoolwardError, Kind, PointConfig, Signal
from coolward.plugins.catalogue import Point
from coolward.plugins.tables import DateOrder

MAX_VALUES = 20_000_000  # past this, the common clock ticks more slowly
_SHORTEST_STEP_S = 60.0
_HOLD_S = 3600.0  # a point that is logged on change may sit still for this long
_SURELY_FAHRENHEIT = 48.0


@dataclass(frozen=True)
class Recording:
    at: Array  # seconds since 1970, on the export's own clock; times with no inlet reading are left out
    step_s: float
    values: dict[Point, dict[str, list[Array]]]  # by rack or unit; NaN is unknown

    def table(self, signal: Point, owners: Sequence[str]) -> Array | None:
        """Times × owners."""
        if not (own := self.values.get(signal)):
            return None
        return np.column_stack([own[name][0] if name in own else np.full(len(self.at), np.nan) for name in owners])

    def each(self, signal: Point) -> list[Array]:
        return [values for own in self.values.get(signal, {}).values() for values in own]

    def columns(self, signal: Point) -> Array:
        """Times × all the points of this signal."""
        return np.array(self.each(signal)).reshape(-1, len(self.at)).T


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--points", type=Path, metavar="MAP", help="which of a trend export's points is which")
    parser.add_argument("--date-order", choices=get_args(DateOrder), help="for a trend export where two orders fit")


def read_recording(exports: Sequence[Path], mapping: Path | None, order: DateOrder | None) -> Recording:
    mapped = map_trends(read_exports(exports, order), mapping)
    clocks = _clocks(mapped)
    inlet_clocks = [clock for point, clock in zip(mapped, clocks, strict=True) if point.signal is Signal.INLET]
    ticks, step_s = _common_ticks(inlet_clocks, MAX_VALUES // len(mapped))
    values: dict[Point, dict[str, list[Array]]] = defaultdict(dict)
    for point, clock in zip(mapped, clocks, strict=True):
        latest = np.searchsorted(clock.at, ticks, "right") - 1
        is_setting = point.signal in (Kind.TEMPERATURE, Kind.FAN)
        fresh = (latest >= 0) & (is_setting | (ticks - clock.at[latest] <= max(_HOLD_S, 2 * clock.usual_step_s)))
        read = np.concatenate([_readings(part, point) for part in point.parts])
        readings = np.where(fresh, one_at_a_time(point.parts, clock.at, clock.order, read)[latest], np.nan)
        values[point.signal].setdefault(point.owner, []).append(readings)
    return Recording(ticks, step_s, dict(values))


class _Clock:
    """When a point was read, earliest first."""

    def __init__(self, point: Mapped) -> None:
        at = np.concatenate([part.at for part in point.parts])
        self.order = np.argsort(at, kind="stable")
        self.at = at[self.order]
        steps_s = np.diff(self.at)
        self.usual_step_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 0.0


def _clocks(mapped: Sequence[Mapped]) -> list[_Clock]:
    """The points of a wide export share one."""
    keys = [tuple(id(part.at) for part in point.parts) for point in mapped]
    clocks = {key: _Clock(point) for key, point in dict(zip(keys, mapped, strict=True)).items()}
    return [clocks[key] for key in keys]


def _common_ticks(clocks: Sequence[_Clock], most: int) -> tuple[Array, float]:
    """The last time read in each step, and the step."""
    step_s = max(_SHORTEST_STEP_S, float(np.median([clock.usual_step_s for clock in clocks])))
    times = np.unique(np.concatenate([clock.at for clock in set(clocks)]))
    while len(ticks := times[np.diff((times - times[0]) // step_s, append=np.inf) > 0]) > max(most, 1):
        step_s *= 2
    return ticks, step_s


def _readings(part: Trend, point: Mapped) -> Array:
    name, unit, units = f"{part.table.path}: {part.names[0]}", point.unit or part.unit, point.signal.spec.quantity.units
    remedy = "Give its `unit` in the mapping (`--points`), or map another point."
    if unit not in (None, *units):
        raise CoolwardError(f"{name} is in {unit}, not {' or '.join(units)}. {remedy}")
    conversion = PointConfig.model_validate({"unit": unit})
    values = (part.values() * conversion.gain + conversion.zero).round(5)
    low, high = point.signal.spec.plausible
    usual = float(np.median(known)) if (known := values[~np.isnan(values)]).size else np.nan
    if usual > (_SURELY_FAHRENHEIT if "F" in units else high) and unit != "F":
        raise CoolwardError(f"{name} is mostly near {usual:g}, too high for {units[0].replace('W', 'kW')}. {remedy}")
    if usual < 0 and unit in ("F", "K") and not point.unit:  # as when a name ends in Row F
        raise CoolwardError(f"{name} is taken to be in {unit}, and is then mostly near {usual:.0f} °C. {remedy}")
    if point.signal is Kind.FAN and 0 < known.max(initial=0) <= 1:
        raise CoolwardError(f"{name} is never over 1, so it is no speed in percent. Map the fan's speed, or none.")
    return np.where((values >= low) & (values <= high), values, np.nan)
