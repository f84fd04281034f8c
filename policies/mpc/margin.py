"""How far under its redline each rack is kept."""

import math

import numpy as np

from coolward.plugins import Array, Site, Snapshot
from coolward.policies.mpc.estimate import Estimate

_CLEAR_K = 0.08  # beyond the site's own margin, inside which the guard lets nothing warm
_NOISE_SDS = 3.5  # one noisy reading at the redline makes the guard cool every unit
_SURPRISE_SDS = 3.0
_UNMETERED_S = 30.0  # the further time that load takes to show in the inlets
_DOUBT_K = 0.7
_DRIFT_ERRORS, _DRIFT_WEIGHT = 2.0, 1.5  # the fit takes part of a drift for the room's own doing, and so hides it
_TOUCH_K, _MOST_TOUCHED_K, _TOUCH_S = 0.25, 1.5, 86_400.0


class Margin:
    def __init__(self, site: Site, estimate: Estimate, answer_s: float) -> None:
        self._site, self._estimate, self._answer_s = site, estimate, answer_s
        self._touched_k = np.zeros(len(site.racks))
        self._was_hot = True

    def read(self, snapshot: Snapshot, seconds: float) -> None:
        """The rack that is first to touch its redline has shown that its margin was too small, whatever the cause."""
        hot = snapshot.rack_c >= self._site.redline_c
        touched = hot & (not self._was_hot) & (not self._estimate.units.failing)
        self._touched_k = self._touched_k * math.exp(-seconds / _TOUCH_S) + _TOUCH_K * touched
        self._was_hot = bool(hot.any())

    def kelvins(self) -> Array:
        tracker, known = self._estimate.tracker, self._estimate.known
        # A surprise has reached part of its size by the time that more cooling answers it.
        answer_s = self._answer_s + _UNMETERED_S * (not self._estimate.load.metered)
        exposed_k = _SURPRISE_SDS * tracker.surprise_k * -np.expm1(-answer_s / known.response.lag_s)
        steady_k = np.maximum(self._site.limits.margin_c, _NOISE_SDS * tracker.noise_k - _CLEAR_K)
        # A rack that has cooled for no known reason may have a failing sensor, and is believed only slowly.
        usual_k = _DRIFT_ERRORS * np.median(np.nan_to_num(known.error_k))
        drift_k = _DRIFT_WEIGHT * np.maximum(-tracker.drift_k - usual_k, 0)
        touched_k = np.minimum(self._touched_k, _MOST_TOUCHED_K)
        return np.asarray(steady_k + np.hypot(_CLEAR_K, exposed_k) + _DOUBT_K * known.doubt + drift_k + touched_k)
