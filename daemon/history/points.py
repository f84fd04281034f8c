"""Packs a poll's or a proposal's many values into one field, and names them again."""

import zlib

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Setpoints, Site, Snapshot

_SETPOINTS = ("supply_c", "fan_pct", "humidity_pct")
_OF_A_CRAC = ("supply_c", "return_c", "return_humidity_pct", "crac_kw", "running", "alarmed")


def pack_reading(site: Site, snapshot: Snapshot) -> bytes:
    return _pack(
        snapshot.inlet_c[site.has_inlet],
        snapshot.inlet_humidity_pct[site.has_inlet],
        snapshot.rack_kw,
        *(getattr(snapshot, name) for name in _OF_A_CRAC),
        *_setpoints(site, snapshot.setpoints),
    )


def reading_names(site: Site) -> list[str]:
    inlets = [f"{rack.name} inlet {inlet + 1}" for rack in site.racks for inlet in range(rack.inlets)]
    return [
        *(f"{inlet} {name}" for name in ("inlet_c", "humidity_pct") for inlet in inlets),
        *(f"{rack.name} rack_kw" for rack in site.racks),
        *(f"{crac.name} {name}" for name in _OF_A_CRAC for crac in site.cracs),
        *proposal_names(site),
    ]


def pack_proposal(site: Site, setpoints: Setpoints) -> bytes:
    return _pack(*_setpoints(site, setpoints))


def proposal_names(site: Site) -> list[str]:
    return [f"{crac.name} setpoint {name}" for name in _SETPOINTS for crac in site.cracs]


def unpack(points: bytes) -> NDArray[np.float32]:
    return np.frombuffer(zlib.decompress(points), "<f4")


def _setpoints(site: Site, setpoints: Setpoints) -> list[Array]:
    absent = np.full(len(site.cracs), np.nan)
    return [absent if (values := getattr(setpoints, name)) is None else values for name in _SETPOINTS]


def _pack(*arrays: Array) -> bytes:
    # Sensors repeat a few hundred values, so even the quickest level saves two thirds.
    return zlib.compress(np.concatenate(arrays).astype("<f4").tobytes(), 1)
