"""What a reading should look like, and the changes to a point that would make it so."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from coolward.daemon.site_file.points import UNITS
from coolward.daemon.wiring import Signal
from coolward.plugins import PointConfig


class Expected(NamedTuple):
    unit: str
    low: float  # a cure has to bring the reading between `low` and `high`
    high: float
    ceiling: float = math.inf  # the daemon believes a reading above this, but a mistake is likelier


_HUMIDITY, _METER = Expected("%", 10, 90), Expected("kW", 1, 20_000, ceiling=50_000)
EXPECTED = {
    Signal.INLET: Expected("°C", 12, 40, ceiling=50),
    Signal.SUPPLY: Expected("°C", 9, 35, ceiling=48),
    Signal.RETURN: Expected("°C", 15, 50, ceiling=60),
    Signal.TEMPERATURE_SETPOINT: Expected("°C", 10, 40),
    Signal.INLET_HUMIDITY: _HUMIDITY,
    Signal.RETURN_HUMIDITY: _HUMIDITY,
    Signal.HUMIDITY_SETPOINT: _HUMIDITY,
    Signal.FAN_SETPOINT: Expected("%", 15, 100),
    Signal.RACK_POWER: Expected("kW", 0.1, 60, ceiling=300),
    Signal.CRAC_POWER: Expected("kW", 0.1, 200),
    Signal.IT_POWER: _METER,
    Signal.COOLING_POWER: _METER,
}


def usual_value(signal: Signal, point: PointConfig, raw: float) -> float | None:
    value = raw * point.gain + point.zero
    low, high = EXPECTED[signal][1:3] if signal in EXPECTED else (0, 1)
    return value if raw not in point.invalid and low <= value <= high else None


def rescalings(signal: Signal, point: PointConfig) -> Iterator[tuple[str, PointConfig]]:
    """Another unit, then a scale that is ten or a hundred times out, then both."""
    units = [unit for unit in UNITS.get(signal, ())[:2] if unit != (point.unit or EXPECTED[signal].unit.strip("°"))]
    scales = [float(f"{point.scale * factor:.6g}") for factor in (0.1, 10, 0.01)] if signal in EXPECTED else []
    changes: list[dict[str, object]] = [{"unit": unit} for unit in units]
    changes += [{"scale": scale} for scale in scales]
    changes += [{"scale": scale, "unit": unit} for scale in scales[:2] for unit in units if unit in ("C", "F")]
    for change in changes:
        yield ", ".join(f"{key}: {value}" for key, value in change.items()), point.model_copy(update=change)
