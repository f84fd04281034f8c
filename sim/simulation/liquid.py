"""The racks' liquid loop, as its CDUs show it. Its heat leaves by a cooler of its own, which is not scored."""

import numpy as np

from coolward.plugins import Array, Signal
from coolward.plugins.catalogue import Point

SUPPLY_C, RISE_AT_PEAK_K = 30.0, 10.0
PUMP_KW_PER_KW = 0.015  # of the peak heat
MOST_PCT = 95  # power supplies and memory always leave some heat to the air


def air_share(liquid_pct: Array) -> Array:
    return 1 - np.minimum(liquid_pct, MOST_PCT) / 100


def cdu_readings(cdus: int, heat_kw: float, peak_kw: float) -> dict[Point, Array]:
    each = {
        Signal.WATCHED_SUPPLY: SUPPLY_C,
        Signal.WATCHED_RETURN: SUPPLY_C + (RISE_AT_PEAK_K * heat_kw / peak_kw if peak_kw else 0),
        Signal.WATCHED_POWER: PUMP_KW_PER_KW * peak_kw / cdus,
        Signal.WATCHED_ALARM: 0.0,
    }
    return {signal: np.full(cdus, value) for signal, value in each.items()}
