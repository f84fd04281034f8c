"""Whether the chiller has been lost, by the water that it gives. That shows minutes before any unit's air does."""

import math
from typing import NamedTuple

import numpy as np

from coolward.daemon.guard.unit_air import LAGGING_K, LEVEL_INTERVALS, RECOVERED_K
from coolward.plugins import Kind, Signal, Site, Snapshot

OFFSET_K = 2.0  # the most that is put down to the sensor, or to where it is fitted
LAG_INTERVALS = 12  # the time constant with which a sound plant comes down to its setpoint, at the slowest


class Water(NamedTuple):
    expected_c: float = math.nan  # the warmest that it should be by now
    level_c: float = math.nan  # where it has lately been at its coldest, or its setpoint if that is warmer
    too_warm: bool = False


def follow(site: Site, before: Water, snapshot: Snapshot, seconds: float) -> Water:
    """A quick rise counts at once. Water that merely stays warm gets the time that a slow chiller needs."""
    supplies_c, setpoints_c = snapshot.of(Signal.WATER_SUPPLY), snapshot.of(Kind.WATER)
    if supplies_c is None or setpoints_c is None or math.isnan(supplies_c[0] + setpoints_c[0]):
        return before._replace(too_warm=False)
    supply_c, setpoint_c, intervals = float(supplies_c[0]), float(setpoints_c[0]), seconds / site.control_interval_s
    lag_k = max((supply_c if math.isnan(before.expected_c) else before.expected_c) - setpoint_c, 0)
    expected_c = setpoint_c + lag_k * math.exp(-intervals / LAG_INTERVALS)
    kept = 1 if before.too_warm else math.exp(-intervals / LEVEL_INTERVALS)
    level_c = float(np.clip(supply_c - np.fmax(supply_c - before.level_c, 0) * kept, setpoint_c, expected_c + OFFSET_K))
    return Water(expected_c, level_c, supply_c - level_c > (RECOVERED_K if before.too_warm else LAGGING_K))
