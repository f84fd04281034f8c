"""The warmest that each rack may run: a margin under its redline, and a reserve against the loss of a unit."""

import math

import numpy as np

from coolward.plugins import Array, Mask, Site, Snapshot
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.outlook.loss import Course
from coolward.policies.mpc.tuning import TUNING


class RackLimits:
    def __init__(self, site: Site, state: State) -> None:
        self._site, self._state = site, state
        self._dead_time_s = max(TUNING.recheck_s, site.poll_interval_s) + TUNING.actuation_s  # after a disturbance
        self._fixed_fans = not any(crac.fan for crac in site.cracs)
        self._ceiling_c = site.allowable_c[:, None]
        self._reserve_c = self._no_reserve_c = site.redline_c + 1  # from here, a rack would peak under its ceiling
        self._touched_k, self._was_hot = np.zeros(len(site.racks)), True
        self.limit_c: Array = site.redline_c - site.limits.margin_c
        self.normal_c: Array = self.limit_c  # without the reserve
        self.reserved: Mask = np.zeros(len(site.racks), bool)  # their limit is the reserve's

    def note_touches(self, snapshot: Snapshot, seconds: float) -> None:
        """The first rack to reach its redline had too small a margin, whatever the cause."""
        hot = snapshot.rack_c >= self._site.redline_c
        touched = hot & (not self._was_hot) & (not self._state.units.failing)
        self._touched_k = self._touched_k * math.exp(-seconds / TUNING.touch_memory_s) + TUNING.touch_k * touched
        self._was_hot = bool(hot.any())

    def update(self, snapshot: Snapshot, after_loss: Course, seconds: float) -> Mask:
        """Returns the racks that no reserve would keep under their ceiling."""
        steady_c = self._state.steady_c
        peak_k, over_k = after_loss.peak_c - steady_c[:, None], after_loss.settled_c - self._ceiling_c
        peak_k += np.minimum(TUNING.reserve_allowance * peak_k, after_loss.peak_c - after_loss.settled_c)
        # Starting cooler lowers an overshoot but not the steady state. So the reserve is relaxed for a rack that
        # would settle near or over its ceiling.
        relaxed_k = np.maximum(over_k + TUNING.min_peak_k, 0) + np.maximum(over_k, 0)
        wanted_c = (self._ceiling_c + relaxed_k - peak_k).min(axis=1)
        wanted_c = np.fmin(np.fmax(wanted_c, steady_c - TUNING.max_reserve_k), self._no_reserve_c)
        share = -math.expm1(-seconds / TUNING.reserve_memory_s)
        self._reserve_c = self._reserve_c + share * (wanted_c - self._reserve_c)
        self.normal_c = np.fmin(
            self._site.redline_c - self._margin_k(snapshot), self._top_count_c(snapshot) + self._state.unsensed_k()
        )
        self.limit_c, self.reserved = np.fmin(self.normal_c, self._reserve_c), self._reserve_c < self.normal_c
        return np.asarray(over_k.max(axis=1) > 0)

    def _top_count_c(self, snapshot: Snapshot) -> Array:
        """For a coarse sensor, the last reading that the guard leaves alone. The next may be the redline itself."""
        count_k = np.where(self._state.observer.coarse_k, self._state.observer.coarse_k, np.nan)
        counts = np.floor((self._site.redline_c - self._site.limits.margin_c - snapshot.rack_c) / count_k)
        return np.asarray(snapshot.rack_c + counts * count_k)

    def _margin_k(self, snapshot: Snapshot) -> Array:
        observer, identifier = self._state.observer, self._state.identifier
        base_k = np.maximum(self._site.limits.margin_c, TUNING.noise_margin_sds * observer.noise_k - TUNING.clearance_k)
        # Only part of a disturbance reaches the inlet within the dead time.
        dead_time_s = self._dead_time_s + TUNING.unmetered_delay_s * (not self._state.load.metered)
        dead_time_s += self._state.units.lag_s * self._fixed_fans  # only colder air can answer, and that takes longer
        reached = -np.expm1(-dead_time_s / identifier.model.lag_s)
        disturbance_k = np.hypot(TUNING.clearance_k, TUNING.disturbance_sds * observer.prediction_error_k * reached)
        # The daemon has already added an allowance to a slow sensor's reading, for the same two risks.
        allowance_k = np.nan_to_num(snapshot.rack_c - snapshot.hottest_inlet_c) * (observer.report_every_s > 0)
        usual_k = np.maximum(base_k + disturbance_k - allowance_k, self._site.limits.margin_c + TUNING.clearance_k)
        # A rack that has cooled for no known reason may have a failing sensor.
        normal_drift_k = TUNING.drift_residuals * np.median(np.nan_to_num(identifier.residual_k)) + observer.coarse_k
        drift_k = TUNING.drift_gain * np.maximum(-observer.drift_k - normal_drift_k, 0)
        touched_k = np.minimum(self._touched_k, TUNING.max_touch_k)
        return np.asarray(usual_k + TUNING.uncertainty_k * identifier.uncertainty + drift_k + touched_k)
