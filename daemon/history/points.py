"""Packs a poll's or a proposal's many values into one field, and names them again."""

import json
import sqlite3
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Kind, Setpoints, Signal, Site, Snapshot
from coolward.plugins.catalogue import POINTS, Point

RECORDED = [point for point in POINTS if point.spec.field]
# Version 1 stored no names with a layout. Its rows hold these points, in this order.
_UNNAMED: list[Point] = [
    *(Signal.INLET, Signal.INLET_HUMIDITY, Signal.RACK_POWER, Signal.SUPPLY, Signal.RETURN, Signal.RETURN_HUMIDITY),
    *(Signal.CRAC_POWER, Signal.RUNNING, Signal.ALARM, Kind.TEMPERATURE, Kind.FAN, Kind.HUMIDITY),
]


def names_of(site: Site, points: Sequence[Point] = RECORDED) -> dict[str, list[str]]:
    """The name of each value in a row, by the kind of row."""
    inlets = [f"{rack.name} inlet {inlet + 1}" for rack in site.racks for inlet in range(rack.inlets)]

    def names(point: Point, by_inlet: bool = True) -> list[str]:
        owners = inlets if by_inlet and point.spec.per_inlet else [each.name for each in site.owners_of(point)]
        return [name_of(owner, point) for owner in owners]

    return {
        "readings": [name for point in points for name in names(point)],
        "proposals": [name for point in points if isinstance(point, Kind) for name in names(point)],
        "series": [name for point in points for name in names(point, by_inlet=False)],
    }


def name_of(owner: str, point: Point) -> str:
    field = str(point.spec.field).replace("inlet_humidity", "humidity")
    return f"{owner} {'setpoint ' if isinstance(point, Kind) else ''}{field}"


def stored_names(db: sqlite3.Connection, layout: int) -> dict[str, list[str]]:
    _, site, *names = db.execute("SELECT * FROM layouts WHERE id = ?", [layout]).fetchone()
    return json.loads(names[0]) if any(names) else names_of(Site.model_validate_json(site), _UNNAMED)


def pack_reading(site: Site, snapshot: Snapshot) -> bytes:
    def values(point: Point) -> Array | None:
        return snapshot.setpoints.of(point) if isinstance(point, Kind) else snapshot.of(point)

    return _pack(site, {point: values(point) for point in RECORDED})


def pack_proposal(site: Site, setpoints: Setpoints) -> bytes:
    return _pack(site, {kind: setpoints.of(kind) for kind in RECORDED if isinstance(kind, Kind)})


def unpack(points: bytes) -> NDArray[np.float32]:
    return np.frombuffer(zlib.decompress(points), "<f4")


def _pack(site: Site, values: dict[Point, Array | None]) -> bytes:
    arrays = []
    for point, array in values.items():
        owners = len(site.owners_of(point))
        full = np.full(site.has_inlet.shape if point.spec.per_inlet else owners, np.nan) if array is None else array
        arrays.append(full.reshape(site.has_inlet.shape)[site.has_inlet] if point.spec.per_inlet else full)
    # Sensors repeat a few hundred values, so even the quickest level saves two thirds.
    return zlib.compress(np.concatenate(arrays).astype("<f4").tobytes(), 1)
