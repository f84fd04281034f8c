"""What EnergyPlus's plant draws once it has settled, as a smooth function that a search can follow.

EnergyPlus cannot be asked where it would settle, and its solvers are too rough to show a slope. So a second copy
is held in a spread of our hall's steady states, at every second kelvin of wet bulb and every kelvin of water, and a
polynomial is fitted to each.
"""

import itertools
import math

import numpy as np

from coolward.plugins import Array, PlantState
from coolward.sim.energyplus.plant import CoolingPlant, duty_of, fan_kw
from coolward.sim.hall.room import Hall

_WET_BULB_EVERY_K, _WATER_EVERY_K = 2.0, 1.0
_CASES = 40
_SETTLING_STEPS = 15


class Survey:
    def __init__(self, hall: Hall, economiser: bool) -> None:
        self._hall, self._floor, layout = hall, hall.floor, hall.layout
        self._plant = CoolingPlant(hall.floor, "mild", economiser, fixed_weather=True)
        self._fits: dict[tuple[float, float, bool], Array] = {}
        self._cases: list[tuple[Array, Array, Array]] = []
        random = np.random.default_rng(0)
        for load in np.linspace(0, 1, _CASES):
            supply_c = np.full(layout.cracs, random.uniform(*layout.supply_range_c))
            fan_pct = np.full(layout.cracs, random.uniform(*layout.fan_range_pct))
            self._cases.append((supply_c, fan_pct, (1 - load) * np.array(layout.idle_kw) + load * self._floor.peak_kw))

    def cooling_kw(self, state: PlantState, wet_bulb_c: float, economising: bool) -> float:
        assert state.water_c is not None
        corners = itertools.product(_between(wet_bulb_c, _WET_BULB_EVERY_K), _between(state.water_c, _WATER_EVERY_K))
        fit = sum(air * water * self._fit(air_c, water_c, economising) for (air_c, air), (water_c, water) in corners)
        return float(fit @ self._terms(state))

    def _terms(self, state: PlantState) -> Array:
        """Our hall's own valves stand for the water's flow."""
        assert state.valve_pct is not None
        duty, flow = duty_of(self._floor, state), state.valve_pct.mean() / 100
        fans_kw = fan_kw(self._floor, duty.air_m3s).sum()
        load = (duty.heat_kw.sum() + fans_kw) / self._floor.peak_kw.sum()
        return np.array([1, load, load**2, flow, flow**2, fans_kw])

    def _fit(self, wet_bulb_c: float, water_c: float, economising: bool) -> Array:
        if (key := (wet_bulb_c, water_c, economising)) not in self._fits:
            self._plant.wet_bulb_c = wet_bulb_c
            states = [self._hall.steady(*case, water_c=water_c) for case in self._cases]
            # The first is held twice, since the tower's water is slower to follow the weather.
            _, *settled_kw = (self._settled_kw(state, water_c, economising) for state in (states[0], *states))
            self._fits[key] = np.linalg.lstsq([self._terms(state) for state in states], settled_kw)[0].astype(float)
        return self._fits[key]

    def _settled_kw(self, state: PlantState, water_c: float, economising: bool) -> float:
        duty = duty_of(self._floor, state)
        return [self._plant.step(duty, water_c, economising) for _ in range(_SETTLING_STEPS)][-1].cooling_kw


def _between(value: float, every: float) -> list[tuple[float, float]]:
    """The surveyed values on either side, with their weights."""
    below = every * math.floor(value / every)
    share = (value - below) / every
    return [(below, 1 - share), (below + every, share)] if share else [(below, 1)]
