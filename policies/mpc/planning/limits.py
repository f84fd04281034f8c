"""The warmest that each rack may run: a margin under its redline, and a reserve against the loss of a unit."""

import math
from itertools import pairwise

import numpy as np

from coolward.plugins import Array, Mask, Site, Snapshot
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.tuning import TUNING

_TIMES_S = (0, 30, 60, 120, 240, 480, 960)  # the steps in which the loss of a unit is simulated


class RackLimits:
    def __init__(self, site: Site, state: State) -> None:
        self._site, self._state = site, state
        self._dead_time_s = max(TUNING.recheck_s, site.poll_interval_s) + TUNING.actuation_s  # after a disturbance
        self._ceiling_c = site.allowable_c[:, None]
        self._reserve_c = self._no_reserve_c = site.redline_c + 1  # from here, a rack would peak under its ceiling
        self._touched_k, self._was_hot = np.zeros(len(site.racks)), True
        self.limit_c: Array = site.redline_c - site.limits.margin_c
        self.reserved: Mask = np.zeros(len(site.racks), bool)  # their limit is the reserve's

    def note_touches(self, snapshot: Snapshot, seconds: float) -> None:
        """The first rack to reach its redline had too small a margin, whatever the cause."""
        hot = snapshot.rack_c >= self._site.redline_c
        touched = hot & (not self._was_hot) & (not self._state.units.failing)
        self._touched_k = self._touched_k * math.exp(-seconds / TUNING.touch_memory_s) + TUNING.touch_k * touched
        self._was_hot = bool(hot.any())

    def update(self, snapshot: Snapshot, full_cooling: Array, seconds: float) -> Mask:
        """Returns the racks that no reserve would keep under their ceiling."""
        steady_c = self._state.steady_c
        peak_k, end_k = self._rises_k(full_cooling)
        over_k = steady_c[:, None] + end_k - self._ceiling_c
        # Starting cooler lowers an overshoot but not the steady state. So the reserve is relaxed for a rack that
        # would settle near or over its ceiling.
        relaxed_k = np.maximum(over_k + TUNING.min_peak_k, 0) + np.maximum(over_k, 0)
        wanted_c = (self._ceiling_c + relaxed_k - peak_k).min(axis=1)
        wanted_c = np.fmin(np.fmax(wanted_c, steady_c - TUNING.max_reserve_k), self._no_reserve_c)
        share = -math.expm1(-seconds / TUNING.reserve_memory_s)
        self._reserve_c = self._reserve_c + share * (wanted_c - self._reserve_c)
        normal_c = np.fmin(self._site.redline_c - self._margin_k(), self._top_count_c(snapshot))
        self.limit_c, self.reserved = np.fmin(normal_c, self._reserve_c), self._reserve_c < normal_c
        return np.asarray(over_k.max(axis=1) > 0)

    def _top_count_c(self, snapshot: Snapshot) -> Array:
        """For a coarse sensor, the last reading that the guard leaves alone. The next may be the redline itself."""
        count_k = np.where(self._state.observer.coarse_k, self._state.observer.coarse_k, np.nan)
        counts = np.floor((self._site.redline_c - self._site.limits.margin_c - snapshot.rack_c) / count_k)
        return np.asarray(snapshot.rack_c + counts * count_k)

    def _margin_k(self) -> Array:
        observer, identifier = self._state.observer, self._state.identifier
        base_k = np.maximum(self._site.limits.margin_c, TUNING.noise_margin_sds * observer.noise_k - TUNING.clearance_k)
        # Only part of a disturbance reaches the inlet within the dead time.
        dead_time_s = self._dead_time_s + TUNING.unmetered_delay_s * (not self._state.load.metered)
        reached = -np.expm1(-dead_time_s / identifier.model.lag_s)
        disturbance_k = np.hypot(TUNING.clearance_k, TUNING.disturbance_sds * observer.prediction_error_k * reached)
        # A rack that has cooled for no known reason may have a failing sensor.
        normal_drift_k = TUNING.drift_residuals * np.median(np.nan_to_num(identifier.residual_k))
        drift_k = TUNING.drift_gain * np.maximum(-observer.drift_k - normal_drift_k, 0)
        touched_k = np.minimum(self._touched_k, TUNING.max_touch_k)
        return np.asarray(base_k + disturbance_k + TUNING.uncertainty_k * identifier.uncertainty + drift_k + touched_k)

    def _rises_k(self, full_cooling: Array) -> tuple[Array, Array]:
        """Racks × the unit lost: an inlet's peak and final rise, if the others go to full cooling."""
        state, model, units = self._state, self._state.identifier.model, self._state.units
        now, full = state.inputs(state.no_move), state.inputs(full_cooling)
        others = np.maximum(1 - np.eye(units.count), 1e-3)
        open_loop_k, _ = model.extrapolate_k(now, now.supply_c, now.flow * others)
        full_fans_k, _ = model.extrapolate_k(now, now.supply_c, full.flow * others)
        end_k, slow_k = model.extrapolate_k(now, full.supply_c, full.flow * others)
        lag_s = model.lag_s[:, None]
        peak_k = level_k = -open_loop_k * np.expm1(-self._dead_time_s / lag_s)
        for start_s, end_s in pairwise(_TIMES_S):
            middle_s = (start_s + end_s) / 2
            target_k = end_k + (full_fans_k - end_k) * math.exp(-middle_s / units.lag_s)
            target_k -= slow_k * math.expm1(-(self._dead_time_s + middle_s) / (TUNING.room_lags * model.mean_lag_s))
            level_k = target_k + (level_k - target_k) * np.exp((start_s - end_s) / lag_s)
            peak_k = np.maximum(peak_k, level_k)
        return peak_k, end_k + slow_k
