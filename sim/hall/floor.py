"""What stands in a hall, and where."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Mask, PlantLayout
from coolward.plugins.physics import PAPER_COP, PAPER_FAN_KW, PAPER_FLOW_M3S

Indices = NDArray[np.intp]

RACK_RISE_K = 12.0  # from a rack's inlet to its exhaust, at peak load
FAN_KW_PER_M3S = PAPER_FAN_KW / PAPER_FLOW_M3S
RATED_RETURN_C = 30.0  # a unit's capacity is rated at this return temperature and full fan
USUAL_KW_PER_M3S = 13.0  # a chilled-water unit's rated capacity, for its airflow


@dataclass(frozen=True)
class Floor:
    """The racks of a row are listed in the order in which they stand, though rows may be interleaved."""

    layout: PlantLayout
    tile_xy_m: Array  # racks × 2
    unit_xy_m: Array  # units × 2
    capacity_kw: Array | None = None  # None: the usual capacity for each unit's airflow
    leak_pct: float | None = None  # supply air that misses the tiles; None: the seed decides
    cop: tuple[float, float, float] = PAPER_COP
    as_built: bool = False  # True: open aisles, even tiles and like racks, where otherwise the seed adds flaws
    server_fans: bool = False  # whether they speed up in warm air
    hunting: bool = False
    slab: bool = False  # whether the building stores heat
    water_c: float | None = None  # None: the seed decides

    @property
    def rows(self) -> Indices:
        return np.asarray(self.layout.rows, np.intp)

    @property
    def peak_kw(self) -> Array:
        return np.asarray(self.layout.peak_kw, float)

    @property
    def airflow_m3s(self) -> Array:
        return np.full(self.layout.cracs, self.layout.airflow_m3s, float)

    @property
    def fan_kw(self) -> Array:
        return np.full(self.layout.cracs, self.layout.fan_kw, float)

    @property
    def on_duty(self) -> Mask:
        """All but the units that stand by in a rotation's first turn."""
        standby = [
            unit for each in self.layout.groups if each.rotates_every_s for unit in each.units[each.min_running :]
        ]
        return ~np.isin(np.arange(self.layout.cracs), standby)

    @property
    def on_water(self) -> Mask:
        return np.array([kind == "chilled-water" for kind in self.layout.unit_cooling])


def places(rows: Indices) -> tuple[Indices, Indices]:
    """Each rack's place in its row, from 0, and that row's length."""
    lengths = np.bincount(rows)
    place = np.empty_like(rows)
    place[np.argsort(rows, kind="stable")] = np.arange(len(rows)) - np.repeat(lengths.cumsum() - lengths, lengths)
    return place, lengths[rows]


def distances_m(from_xy_m: Array, to_xy_m: Array) -> Array:
    return np.hypot(from_xy_m[:, :1] - to_xy_m[:, 0], from_xy_m[:, 1:] - to_xy_m[:, 1])
