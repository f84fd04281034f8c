"""The hall's water balance. Its air passes the units every minute or two, so it is all about equally damp."""

import math

import numpy as np
import psychrolib

from coolward.plugins import Array
from coolward.plugins.physics import relative_humidity_pct

psychrolib.SetUnitSystem(psychrolib.SI)

PRESSURE_PA = 101_325.0
AIR_KG_M3 = 1.18
AIR_M3_PER_RACK = 40.0  # with what cardboard and walls soak up
OUTSIDE_M3S_PER_RACK = 0.002
STEAM_KJ_KG = 2700.0  # an electrode humidifier's electricity
CONDENSING_KJ_KG = 2450.0

USUAL_PCT = 45.0
REFERENCE_C = 22.0  # a setpoint is the relative humidity at this temperature, so warm return air starts no humidifier
MOST_DEW_C = 14.0  # no unit humidifies beyond this dew point
PULL = 0.08  # one pass through a unit brings the air this much of the way to its setpoint


def target_kg_kg(humidity_pct: Array) -> Array:
    """The humidity ratio that each setpoint asks for."""
    ratios = [
        psychrolib.GetHumRatioFromRelHum(REFERENCE_C, pct / 100, PRESSURE_PA) for pct in humidity_pct.clip(0, 100)
    ]
    return np.array(ratios).clip(max=psychrolib.GetHumRatioFromTDewPoint(MOST_DEW_C, PRESSURE_PA))


def humidity_pct(air_c: Array, water_kg_kg: Array | float, hall_kg_kg: float) -> Array:
    """For air that is near the hall's humidity ratio, to which its vapour pressure is then proportional."""
    per_kg_kg: float = psychrolib.GetRelHumFromHumRatio(REFERENCE_C, hall_kg_kg, PRESSURE_PA) / hall_kg_kg
    return np.minimum(relative_humidity_pct(air_c, REFERENCE_C) * (per_kg_kg * water_kg_kg), 100)


def power_kw(added_kg_s: Array, cop: Array) -> Array:
    return np.maximum(STEAM_KJ_KG * added_kg_s, -CONDENSING_KJ_KG * added_kg_s / cop)


class Moisture:
    def __init__(self, racks: int, outside_dew_c: float) -> None:
        self.air_kg = AIR_KG_M3 * AIR_M3_PER_RACK * racks
        self.outside_kg_s = AIR_KG_M3 * OUTSIDE_M3S_PER_RACK * racks
        self.outside_kg_kg: float = psychrolib.GetHumRatioFromTDewPoint(outside_dew_c, PRESSURE_PA)

    def after(self, water_kg_kg: float, treated_kg_s: Array, targets_kg_kg: Array, seconds: float) -> float:
        """`treated_kg_s` is the air that each unit brings to its target."""
        all_kg_s = treated_kg_s.sum() + self.outside_kg_s
        settled = (treated_kg_s @ targets_kg_kg + self.outside_kg_s * self.outside_kg_kg) / all_kg_s
        return float(settled + (water_kg_kg - settled) * math.exp(-seconds * all_kg_s / self.air_kg))
