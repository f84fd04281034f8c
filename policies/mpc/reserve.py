"""What would happen if one unit stopped and the others answered with all that they have."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask
from coolward.policies.mpc.estimate import Estimate

ALLOWABLE_C = 32.0  # ASHRAE's class A1
OVER_REDLINE_K = 2.0
_TIMES_S = np.array([0, 30, 60, 120, 240, 480, 960])  # after the answer
_PEAK_K = 0.3
_EXHAUST_K = 15.0  # a rack that gets no cold air breathes exhaust, about this much warmer


class Outage(NamedTuple):
    limit_c: Array  # the warmest that each rack may run, for its worst peak to stay under its ceiling
    unprotected: Mask  # the racks that would settle over their ceiling whatever was done


def outage(estimate: Estimate, all_cooling: Array, redline_c: Array, answer_s: float) -> Outage:
    units = estimate.units
    ceiling_c = np.maximum(redline_c + OVER_REDLINE_K, ALLOWABLE_C)
    now, full = estimate.drive(estimate.still), estimate.drive(all_cooling)
    others = np.maximum(1 - np.eye(units.count), 1e-3)  # a case for each unit's loss
    response = estimate.known.response.for_lost_units(now)
    before_c = response.settled_c(now)

    def rise_k(supply_c: Array, flow: Array) -> Array:
        rise_k = response.settled_c(now._replace(supply_c=supply_c, flow=flow * others)) - before_c
        # With no other unit running, nothing bounds the heat.
        return np.where((flow * others).sum(axis=1) > 0.01, np.minimum(rise_k, _EXHAUST_K), 100)

    unanswered_k = rise_k(now.supply_c, now.flow)
    fans_k, end_k = rise_k(now.supply_c, full.flow), rise_k(full.supply_c, full.flow)
    lag_s = response.lag_s[:, None]
    peak_k = level_k = -unanswered_k * np.expm1(-answer_s / lag_s)
    for start_s, end_s in pairwise(_TIMES_S):
        heading_k = end_k + (fans_k - end_k) * np.exp(-(start_s + end_s) / 2 / units.lag_s)
        level_k = heading_k + (level_k - heading_k) * np.exp((start_s - end_s) / lag_s)
        peak_k = np.maximum(peak_k, level_k)
    hopeless = end_k > (ceiling_c - estimate.heading_c)[:, None]
    # Where a rack ends up does not depend on where it began, so a reserve helps only against a peak on the way.
    passing = ~hopeless & (peak_k > end_k + _PEAK_K)
    return Outage(ceiling_c - (passing * peak_k).max(axis=1), np.asarray(hopeless.any(axis=1)))
