"""What EnergyPlus's water side draws once it has settled, as a smooth function that a search can follow.

EnergyPlus cannot be asked where it would settle, and its solvers are too rough to show a slope. So a second copy
is held in a spread of our hall's steady states, at every second kelvin of wet bulb, and a polynomial is fitted to each.
"""

import math

import numpy as np

from coolward.plugins import Array, PlantState
from coolward.sim.energyplus.plant import CoolingPlant, Duty, duty_of, fan_kw
from coolward.sim.hall.room import Hall

_EVERY_K = 2.0
_CASES = 40
_SETTLING_STEPS = 15


class Survey:
    def __init__(self, hall: Hall) -> None:
        self._floor = floor = hall.floor
        self._plant = CoolingPlant(floor, "mild", fixed_weather=True)
        self._fits: dict[int, Array] = {}
        self._cases: list[tuple[Duty, Array]] = []
        random, layout = np.random.default_rng(0), floor.layout
        for load in np.linspace(0, 1, _CASES):
            supply_c = np.full(layout.cracs, random.uniform(*layout.supply_range_c))
            fan_pct = np.full(layout.cracs, random.uniform(*layout.fan_range_pct))
            state = hall.steady(supply_c, fan_pct, (1 - load) * np.array(layout.idle_kw) + load * floor.peak_kw)
            duty = duty_of(state, hall.air_m3s(fan_pct))
            self._cases.append((duty, self._terms(duty, state)))

    def cooling_kw(self, duty: Duty, state: PlantState, wet_bulb_c: float) -> float:
        below = math.floor(place := wet_bulb_c / _EVERY_K)
        fit = self._fit(below) + (place - below) * (self._fit(below + 1) - self._fit(below))
        return float(fit @ self._terms(duty, state) + fan_kw(self._floor, duty.air_m3s).sum())

    def _terms(self, duty: Duty, state: PlantState) -> Array:
        """Our hall's own valves stand for the water's flow."""
        assert state.valve_pct is not None
        load = (duty.heat_kw + fan_kw(self._floor, duty.air_m3s)).sum() / self._floor.peak_kw.sum()
        return np.array([1, load, load**2, state.valve_pct.mean() / 100])

    def _fit(self, number: int) -> Array:
        if number not in self._fits:
            self._plant.wet_bulb_c = number * _EVERY_K
            self._settled_kw(self._cases[0][0])  # the tower's water is slower to follow the weather
            water_side_kw = [self._settled_kw(duty) for duty, _ in self._cases]
            self._fits[number] = np.linalg.lstsq([terms for _, terms in self._cases], water_side_kw)[0].astype(float)
        return self._fits[number]

    def _settled_kw(self, duty: Duty) -> float:
        return [self._plant.step(duty) for _ in range(_SETTLING_STEPS)][-1].water_side_kw
