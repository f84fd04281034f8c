"""A plant whose physics is neither the zonal hall's nor mpc's model's. It has only `step`.

One plenum spreads the air, a tile's temperature follows the nearest jets, and a rack draws what its tile cannot give
from the hot aisle, whose heat then comes round again. Server fans speed up with heat, the steel holds heat for half an
hour, unit fans ramp, and the power follows other curves than the site's defaults.
"""

import numpy as np

from coolward.plugins import PlantLayout, PlantState, hookimpl

KJ_PER_M3K = 1.19


class PlenumRoom:
    def __init__(self, seed, size="24x4"):
        racks, units = map(int, size.split("x"))
        random = np.random.default_rng([seed, 77])
        place, unit_place = np.linspace(0, units, racks), np.arange(units) + random.uniform(0.2, 0.8, units)
        peak_kw = random.uniform(7, 12, racks)
        self.jets = np.exp(-(((place[:, None] - unit_place) / 0.8) ** 2)) + 0.01
        aisle = np.exp(-np.abs(place[:, None] - place) / 0.4)
        self._aisle = aisle / aisle.sum(axis=1, keepdims=True)
        self._tiles = peak_kw * random.uniform(0.85, 1.15, racks)
        self.height = np.array([0.3, 0.65, 1.0]) * random.uniform(0.8, 1.2, (racks, 1))
        self._lag_s = random.uniform(50, 110, (racks, 1))
        self._full_m3s = 1.9 * peak_kw.sum() / (KJ_PER_M3K * 13) / units
        self.layout = PlantLayout(
            cracs=units,
            inlets_per_rack=3,
            idle_kw=0.55 * peak_kw,
            peak_kw=peak_kw,
            redline_c=27,
            supply_range_c=(15, 27),
            fan_range_pct=(30, 100),
            airflow_m3s=self._full_m3s,
        )
        self._supply_c, self._fan = np.full(units, 18.0), np.ones(units)
        self._air_c, self._steel_c = np.full((2, racks, 3), 19.0)
        self._aisle_c = np.full(racks, 30.0)

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        steps = int(np.ceil(seconds / 15))
        for _ in range(steps):
            state = self._step(np.asarray(supply_c), np.asarray(fan_pct) / 100, np.asarray(rack_kw), seconds / steps)
        return state

    def _step(self, supply_c, fan, rack_kw, seconds):
        self._fan = self._fan + np.clip(fan - self._fan, -seconds / 120, seconds / 120)
        self._supply_c = self._supply_c + (supply_c - self._supply_c) * -np.expm1(-seconds / 100)
        flow_m3s = self._fan * self._full_m3s
        jets = self.jets * self._fan**2
        tile_c = jets @ self._supply_c / jets.sum(axis=1)
        push = self._tiles * (jets.sum(axis=1) / self.jets.sum(axis=1)) ** 0.2
        tile_m3s = flow_m3s.sum() * push / push.sum()

        inlet_c = 0.85 * self._air_c + 0.15 * self._steel_c
        heat_boost = 1 + 0.02 * np.maximum(inlet_c.mean(axis=1) - 25, 0)
        drawn_m3s = (0.25 * self.layout.peak_kw + 0.75 * rack_kw) / (KJ_PER_M3K * 13) * heat_boost
        exhaust_c = inlet_c.mean(axis=1) + rack_kw / (KJ_PER_M3K * drawn_m3s)
        self._aisle_c += (self._aisle @ exhaust_c - self._aisle_c) * -np.expm1(-seconds / 60)
        drawn_back = self.height * (0.03 + 0.5 / (1 + (1.35 * tile_m3s / drawn_m3s) ** 5))[:, None]
        mixed_c = tile_c[:, None] + drawn_back * (self._aisle_c - tile_c)[:, None]
        self._air_c += (mixed_c - self._air_c) * -np.expm1(-seconds / self._lag_s)
        self._steel_c += (self._air_c - self._steel_c) * -np.expm1(-seconds / 1800)

        near_c = self._aisle_c @ self.jets / self.jets.sum(axis=0)
        heat_kw = flow_m3s * np.maximum(near_c - self._supply_c, 0.1)
        heat_kw *= rack_kw.sum() / heat_kw.sum()
        fan_kw = 0.7 * self._full_m3s * self._fan**2.7
        return PlantState(
            inlet_c=0.85 * self._air_c + 0.15 * self._steel_c,
            supply_c=self._supply_c,
            return_c=self._supply_c + heat_kw / (KJ_PER_M3K * flow_m3s),
            cooling_kw=(heat_kw + fan_kw) / (0.42 * (self._supply_c + 265) / (48 - self._supply_c)) + fan_kw,
        )


@hookimpl
def coolward_plants():
    return {"plenum": PlenumRoom}
