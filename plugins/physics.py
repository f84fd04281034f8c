"""What cooling costs and when air condenses: the figures that plants, policies and reports agree on."""

import numpy as np

from coolward.plugins.base import Array

AIR_KJ_PER_M3K = 1.1859  # 1.18 kg/m³ × 1.005 kJ/(kg K)
DEW_CLEARANCE_K = 2.0  # how far above the dew point the guard keeps supply air
PAPER_COP = (0.0068, 0.0008, 0.458)  # a T² + b T + c of the supply in °C: equation 8 of the DQN paper
DX_COP = (0.0, 0.0175, 3.185)  # 3.5 at 18 °C and 0.5 % better a kelvin, the median of EnergyPlus's DX curves
PAPER_FAN_KW = 7.5
PAPER_FLOW_M3S = 9.0

_MAGNUS_B, _MAGNUS_C = 17.625, 243.04  # Alduchov and Eskridge's constants, over water


def cop(supply_c: Array, curve: tuple[float, float, float] = PAPER_COP) -> Array:
    return (curve[0] * supply_c + curve[1]) * supply_c + curve[2]


def cooling_power_kw(
    heat_kw: Array,
    supply_c: Array,
    fan_pct: Array,
    fan_kw: Array | float = PAPER_FAN_KW,
    curve: tuple[float, float, float] = PAPER_COP,
) -> Array:
    """Each unit's electrical power. It removes its fan's heat too, and earns nothing for negative heat."""
    fan = fan_kw * (fan_pct / 100) ** 3
    return (np.maximum(heat_kw, 0) + fan) / cop(supply_c, curve) + fan


def dew_point_c(air_c: Array, humidity_pct: Array) -> Array:
    gamma = np.log(humidity_pct / 100) + _MAGNUS_B * air_c / (_MAGNUS_C + air_c)
    return _MAGNUS_C * gamma / (_MAGNUS_B - gamma)


def relative_humidity_pct(air_c: Array, dew_c: Array | float) -> Array:
    return 100 * np.exp(_MAGNUS_B * (dew_c / (_MAGNUS_C + dew_c) - air_c / (_MAGNUS_C + air_c)))
