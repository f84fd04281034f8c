"""The changes to a point that would make its reading look as it should."""

from collections.abc import Iterator

from coolward.plugins import PointConfig
from coolward.plugins.catalogue import Point


def usual_value(signal: Point, point: PointConfig, raw: float) -> float | None:
    value = raw * point.gain + point.zero
    low, high = signal.spec.usual or (0, 1)
    return value if raw not in point.invalid and low <= value <= high else None


def rescalings(signal: Point, point: PointConfig) -> Iterator[tuple[str, PointConfig]]:
    """Another unit, then a scale that is ten or a hundred times out, then both."""
    quantity = signal.spec.quantity
    units = [unit for unit in quantity.units[:2] if unit != (point.unit or quantity.symbol.strip("°"))]
    scales = [float(f"{point.scale * factor:.6g}") for factor in (0.1, 10, 0.01)] if signal.spec.usual else []
    changes: list[dict[str, object]] = [{"unit": unit} for unit in units]
    changes += [{"scale": scale} for scale in scales]
    changes += [{"scale": scale, "unit": unit} for scale in scales[:2] for unit in units if unit in ("C", "F")]
    for change in changes:
        yield ", ".join(f"{key}: {value}" for key, value in change.items()), point.model_copy(update=change)
