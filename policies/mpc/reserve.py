"""What would happen if one unit stopped and the others answered with all that they have, and what that calls for."""

import math
from itertools import pairwise

import numpy as np

from coolward.plugins import Array, Mask, Site
from coolward.policies.mpc.estimate import Estimate

_ALLOWABLE_C = 32.0  # ASHRAE's class A1
_OVER_REDLINE_K = 2.0
_TIMES_S = (0, 30, 60, 120, 240, 480, 960)  # after the answer
_ROOM_LAGS = 1.5  # the whole room heats up more slowly than an inlet answers
_PEAK_K = 1.0  # a peak less than this above the end cannot be told from it
_MOST_STEP_K, _FOLLOWS_S = 2.0, 1200.0  # the estimate is rough, so the reserve follows it slowly


class Reserve:
    def __init__(self, site: Site, estimate: Estimate, answer_s: float) -> None:
        self._estimate, self._answer_s = estimate, answer_s
        self._ceiling_c = np.maximum(site.redline_c + _OVER_REDLINE_K, _ALLOWABLE_C)
        self._idle_c = site.redline_c + 1
        self.limit_c: Array = self._idle_c  # the warmest that each rack may run, to peak under its ceiling
        self.unprotected: Mask = np.zeros(len(site.racks), bool)  # it would settle over its ceiling whatever was done

    def review(self, all_cooling: Array, seconds: float) -> None:
        heading_c, ceiling_c = self._estimate.heading_c, self._ceiling_c[:, None]
        peak_k, end_k = self._losses_k(all_cooling)
        over_k = heading_c[:, None] + end_k - ceiling_c
        self.unprotected = over_k.max(axis=1) > 0
        # Where a rack settles does not depend on where it began, so a reserve helps only against a peak on the way,
        # and less and less the further over its ceiling the rack would end.
        excused_k = np.maximum(over_k + _PEAK_K, 0) + np.maximum(over_k, 0)
        limit_c = (ceiling_c + excused_k - peak_k).min(axis=1)
        limit_c = np.fmin(np.fmax(limit_c, heading_c - _MOST_STEP_K), self._idle_c)
        self.limit_c = self.limit_c - math.expm1(-seconds / _FOLLOWS_S) * (limit_c - self.limit_c)

    def _losses_k(self, all_cooling: Array) -> tuple[Array, Array]:
        """Racks × the unit lost: the highest that an inlet would rise, and where it would settle."""
        estimate = self._estimate
        response, units = estimate.known.response, estimate.units
        now, full = estimate.drive(estimate.still), estimate.drive(all_cooling)
        others = np.maximum(1 - np.eye(units.count), 1e-3)
        unanswered_k, _ = response.far_change_k(now, now.supply_c, now.flow * others)
        fans_k, _ = response.far_change_k(now, now.supply_c, full.flow * others)
        end_k, slow_k = response.far_change_k(now, full.supply_c, full.flow * others)
        lag_s = response.lag_s[:, None]
        peak_k = level_k = -unanswered_k * np.expm1(-self._answer_s / lag_s)
        for start_s, end_s in pairwise(_TIMES_S):
            middle_s = (start_s + end_s) / 2
            heading_k = end_k + (fans_k - end_k) * math.exp(-middle_s / units.lag_s)
            heading_k -= slow_k * math.expm1(-(self._answer_s + middle_s) / (_ROOM_LAGS * response.usual_lag_s))
            level_k = heading_k + (level_k - heading_k) * np.exp((start_s - end_s) / lag_s)
            peak_k = np.maximum(peak_k, level_k)
        return peak_k, end_k + slow_k
