"""Where the air goes, for given fan speeds and loads. All that a unit blows comes back to it."""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.hall.floor import RACK_RISE_K, Floor, distances_m, places

ZONE_RACKS = 8  # the most neighbours in a row that share their cold air and their warm air
REACH_M = 2.5  # beyond this, a unit's share of a tile's air falls with the cube of the distance
PLENUM_EVENNESS = 0.7  # how far pressure makes up for a slow unit: 0 not at all, 1 almost wholly
AISLE_SHARING = 0.5  # of a tile's air, the part that any rack of its zone can draw
MIXING_M3S = 0.3  # warm air that a rack's place trades with other zones
MIXING_M = 3.0
LEAST_DRAW = 0.2  # of a rack's peak airflow, with no load
OWN_EXHAUST = 0.15  # of the warm air at an inlet, the part that comes straight from the same rack

# From the CFD data: a row's end rack, the next one and the rest; and how warm air leans from the floor to the top.
SHELTER = (0.8, 1.9, 3.4)
LEAN = (-0.8, 0.2, 0.6)


class Flows(NamedTuple):
    """What the fans alone decide. Heat flows are in kW/K: an airflow times the air's heat capacity."""

    unit_kw_k: Array
    tile_m3s: Array
    tile_mix: Array  # racks × units: where each tile's air comes from
    zone_kw_k: Array  # zones × units
    return_mix: Array  # units × zones: where each unit's return air comes from
    exchange_kw_k: Array  # zones × zones: times the zones' temperatures, the heat that the air carries out of each


class Intake(NamedTuple):
    """An inlet is its tile's air, plus `warm_share` of the way to its zone's, plus `exhaust_k`."""

    warm_share: Array  # racks × inlets
    exhaust_k: Array
    zone_kw: Array


class Air:
    def __init__(self, floor: Floor, rng: np.random.Generator) -> None:
        place, length = places(floor.rows)
        stretch = place * -(-length // ZONE_RACKS) // length
        self.zone = np.unique(floor.rows * len(place) + stretch, return_inverse=True)[1]
        self.zone_racks = np.bincount(self.zone)
        self._by_zone = np.argsort(self.zone, kind="stable")
        self._zone_starts = self.zone_racks.cumsum() - self.zone_racks

        flaws = 0.0 if floor.as_built else 1.0
        self._idle_m3s = LEAST_DRAW * floor.peak_kw / (AIR_KJ_PER_M3K * RACK_RISE_K)
        self._kept = 1 - (rng.uniform(8, 20) if floor.leak_pct is None else floor.leak_pct) / 100
        containment = 1 + flaws * rng.uniform(0, 0.5)
        from_end = np.minimum(np.minimum(place, length - 1 - place), len(SHELTER) - 1)
        self._shelter = np.take(SHELTER, from_end) * containment * rng.lognormal(0, flaws * 0.15, len(place))

        # Busy racks get more open tiles, though never quite enough, and some rows lie behind cables in the plenum.
        row_luck = rng.lognormal(0, flaws * 0.08, floor.rows.max() + 1)[floor.rows]
        openness = floor.peak_kw ** (flaws * 0.7) * row_luck * rng.lognormal(0, flaws * 0.1, len(place))
        self._tile_share = openness / openness.sum()
        self._reach = self._balanced_reach(floor)
        self._mixing_kw_k = self._mixing(floor)

        inlets = floor.layout.inlets_per_rack
        lean = np.interp((np.arange(inlets) + 0.5) / inlets, (1 / 6, 3 / 6, 5 / 6), LEAN)
        self._lean = lean - lean.mean()

    def flows(self, unit_m3s: Array) -> Flows:
        unaided_m3s = self._reach @ unit_m3s
        pull = (self._tile_share * unit_m3s.sum() / unaided_m3s) ** PLENUM_EVENNESS
        flow_m3s = self._reach * (unit_m3s / (pull @ self._reach))
        flow_m3s *= pull[:, None]
        rack_m3s = flow_m3s.sum(axis=1)
        zone_kw_k = AIR_KJ_PER_M3K * np.add.reduceat(flow_m3s[self._by_zone], self._zone_starts)
        unit_kw_k = AIR_KJ_PER_M3K * unit_m3s
        return Flows(
            unit_kw_k=unit_kw_k,
            tile_m3s=self._kept * rack_m3s,
            tile_mix=np.divide(flow_m3s, rack_m3s[:, None], out=flow_m3s),
            zone_kw_k=zone_kw_k,
            return_mix=(zone_kw_k / unit_kw_k).T,
            exchange_kw_k=self._mixing_kw_k + np.diag(zone_kw_k.sum(axis=1)),
        )

    def intake(self, flows: Flows, rack_kw: Array, servers: tuple[Array, Array] | None = None) -> Intake:
        """`servers` is what warm air does to their fans: each rack's multiple of its airflow, and its added power."""
        draw_m3s = self._idle_m3s + (1 - LEAST_DRAW) / (AIR_KJ_PER_M3K * RACK_RISE_K) * rack_kw
        if servers:
            draw_m3s, rack_kw = draw_m3s * servers[0], rack_kw + servers[1]
        zone_need = np.bincount(self.zone, draw_m3s) / np.bincount(self.zone, flows.tile_m3s)
        need = 1 / ((1 - AISLE_SHARING) * flows.tile_m3s / draw_m3s + AISLE_SHARING / zone_need[self.zone])
        # A soft minimum of 1 and 1 / need: no rack takes more cold air than there is, and an exposed one far less.
        cold = (1 + need**self._shelter) ** (-1 / self._shelter)
        warm = 1 - cold
        own = OWN_EXHAUST * warm
        rise_k = rack_kw / (AIR_KJ_PER_M3K * draw_m3s)
        by_height = 1 + cold[:, None] * self._lean
        return Intake(
            warm_share=((warm - own) / (1 - own))[:, None] * by_height,
            exhaust_k=(own * rise_k / (1 - own))[:, None] * by_height,
            zone_kw=np.bincount(self.zone, rack_kw).astype(float),
        )

    def inlet_c(self, flows: Flows, intake: Intake, supply_c: Array, zone_c: Array) -> Array:
        tile_c = flows.tile_mix @ supply_c
        return tile_c[:, None] + intake.warm_share * (zone_c[self.zone] - tile_c)[:, None] + intake.exhaust_k

    def _balanced_reach(self, floor: Floor) -> Array:
        """The share of each unit's air that each tile gets, scaled until full fan gives every tile its due."""
        reach: Array = (distances_m(floor.tile_xy_m, floor.unit_xy_m) ** 2 + REACH_M**2) ** -1.5
        unit_share = floor.airflow_m3s / floor.airflow_m3s.sum()
        for _ in range(20):
            reach *= (self._tile_share / (reach @ unit_share))[:, None]
            reach /= reach.sum(axis=0)
        return reach

    def _mixing(self, floor: Floor) -> Array:
        centres = np.add.reduceat(floor.tile_xy_m[self._by_zone], self._zone_starts) / self.zone_racks[:, None]
        nearness = np.exp(-distances_m(centres, centres) / MIXING_M)
        trade: Array = nearness * (self.zone_racks / nearness.sum(axis=1))[:, None]
        trade = AIR_KJ_PER_M3K * MIXING_M3S * (trade + trade.T) / 2
        given_up: Array = np.diag(trade.sum(axis=1))
        return given_up - trade
