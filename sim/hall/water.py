"""Chilled water: the units' coils and valves, and the plant that makes the water."""

import math

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.hall.floor import USUAL_KW_PER_M3S, Floor

AIR_SIDE_NTU = 1.6  # at full fan
FILM_EXPONENT = 0.7  # a coil's UA grows with this power of its airflow
WATER_RISE_K = 5.6  # across a coil at its rated capacity, with the valve open
DRIVE_LOSS = 0.02  # of a fan's full power, at any speed
OVERSIZE = 1.2  # the chiller's capacity over the peak load
PART_LOAD = (0.35, 0.47, 0.18)  # its share of full power: a quadratic in its share of full load
TOWER_KW_PER_KW = (0.02, 0.015)  # the condenser pump, by capacity, and the tower's fan, by heat
PUMP_KW_PER_KW = 0.02  # of capacity, with every valve open
HELD_HEAD = 0.4  # of the pump's head, the part that it holds at any flow
# What a kelvin of warmer water saves of a compressor's power: the span and the median, 2.7 %, of 34 published curves.
GAIN_PER_K = (0.001, 0.034, 0.041)  # a triangle's least, likeliest and most
LEAST_LIFT_C = (12.8, 16.0)  # those curves end at 12.8 °C. Somewhere past that, a chiller gains no more.
LOOP_KJ_K_PER_KW = 25.0  # of capacity: about 6 litres

# In cross flow, the water warms on its way: with x the air side's conductance over the water's heat flow,
# a coil takes (1 - exp(-x)) / x of what it would with endless water. The table inverts that.
_X = np.geomspace(1e3, 1e-3, 2000)
_SHARE = -np.expm1(-_X) / _X


class WaterCoils:
    def __init__(self, floor: Floor, rng: np.random.Generator) -> None:
        drawn_c = round(rng.uniform(7, 10), 1)
        self.fallback_c = floor.layout.levers.get("water_c") or floor.water_c or drawn_c
        self._full_air_kw_k = AIR_KJ_PER_M3K * floor.airflow_m3s
        self._full_water_kw_k = USUAL_KW_PER_M3S * floor.airflow_m3s / WATER_RISE_K
        self._fan_kw = floor.fan_kw
        self._fan_exponent = rng.uniform(2.7, 3)

    def fan_kw(self, fan_pct: Array) -> Array:
        return self._fan_kw * (DRIVE_LOSS * (fan_pct > 0) + (1 - DRIVE_LOSS) * (fan_pct / 100) ** self._fan_exponent)

    def air_side_kw_k(self, air_kw_k: Array) -> Array:
        """What a coil would take for each kelvin between its return air and the water, given endless water."""
        return -air_kw_k * np.expm1(-AIR_SIDE_NTU * (air_kw_k / self._full_air_kw_k) ** (FILM_EXPONENT - 1))

    def effectiveness(self, air_kw_k: Array) -> Array:
        """With the valve open."""
        return -self._full_water_kw_k * np.expm1(-self.air_side_kw_k(air_kw_k) / self._full_water_kw_k) / air_kw_k

    def valve_pct(self, air_kw_k: Array, heat_kw: Array, return_c: Array, water_c: float) -> Array:
        """The share of its full water flow with which each coil takes that heat."""
        air_side_kw_k = self.air_side_kw_k(air_kw_k)
        share = heat_kw / (air_side_kw_k * np.maximum(return_c - water_c, 1e-3))
        water_kw_k = air_side_kw_k * np.interp(share, _SHARE, 1 / _X, left=0)
        return np.minimum(100 * water_kw_k / self._full_water_kw_k, 100)


class Chiller:
    """With its tower and pumps. It has no weather, so only its load and its water matter."""

    def __init__(self, floor: Floor, rng: np.random.Generator, design_c: float) -> None:
        air_m3s = floor.airflow_m3s * floor.on_water
        self._flow_share = air_m3s / air_m3s.sum()
        served = air_m3s.sum() / floor.airflow_m3s.sum()
        self._capacity_kw = OVERSIZE * served * (floor.peak_kw.sum() + floor.fan_kw.sum())
        self.cop = rng.uniform(4.5, 6.5)
        self._gain_per_k, self._least_lift_c = rng.triangular(*GAIN_PER_K), rng.uniform(*LEAST_LIFT_C)
        self._lag_s, self._design_c = rng.uniform(120, 300), design_c
        self._loop_kj_k = LOOP_KJ_K_PER_KW * self._capacity_kw
        self.tripped = False

    def removed_kw(self, heat_kw: float, water_c: float, setpoint_c: float) -> float:
        """The units' heat, and what it takes to bring the loop to its setpoint."""
        wanted_kw = heat_kw + self._loop_kj_k * (water_c - setpoint_c) / self._lag_s
        return 0.0 if self.tripped else min(max(wanted_kw, 0), max(self._capacity_kw, heat_kw))

    def water_after(self, heat_kw: float, water_c: float, setpoint_c: float, seconds: float) -> float:
        return float(water_c + (heat_kw - self.removed_kw(heat_kw, water_c, setpoint_c)) * seconds / self._loop_kj_k)

    def _useful_c(self, water_c: float) -> float:
        """A soft minimum of the water and the warmest that still helps."""
        return self._least_lift_c - math.log1p(math.exp(self._least_lift_c - water_c))

    def power_kw(self, heat_kw: float, valve_pct: Array, water_c: float) -> float:
        load, flow = heat_kw / self._capacity_kw, self._flow_share @ valve_pct / 100
        compressor = ((PART_LOAD[0] * load + PART_LOAD[1]) * load + PART_LOAD[2]) / self.cop * (not self.tripped)
        compressor *= (1 - self._gain_per_k) ** (self._useful_c(water_c) - self._useful_c(self._design_c))
        tower = TOWER_KW_PER_KW[0] + TOWER_KW_PER_KW[1] * load
        pump = PUMP_KW_PER_KW * flow * (HELD_HEAD + (1 - HELD_HEAD) * flow**2)
        return float(self._capacity_kw * (compressor + tower + pump))
