"""An observer of each rack's inlet and of the model's bias there, so that a wrong model costs energy and not safety."""

import math

import numpy as np

from coolward.plugins import Array, Mask, Snapshot
from coolward.policies.mpc.tuning import TUNING


class InletObserver:
    def __init__(self, racks: int) -> None:
        self.inlet_c: Array = np.full(racks, np.nan)  # without the sensors' noise; NaN until a rack is first read
        self.bias_k: Array = np.zeros(racks)  # the true steady state less the model's
        self.drift_k: Array = np.zeros(racks)  # the recent change in the bias, relative to the other racks'
        self.noise_k: Array = np.full(racks, TUNING.initial_noise_k)
        self.prediction_error_k: Array = np.full(racks, TUNING.initial_prediction_error_k)  # root mean square
        self.report_every_s: Array = np.zeros(racks)  # 0 for a quick sensor
        self.coarse_k: Array = np.zeros(racks)  # the count of a sensor that shows whole or half degrees, or else 0
        self._held_c: Array = np.full(racks, np.nan)
        self._held_s: Array = np.zeros(racks)
        self._small_k: Array = np.zeros(racks)  # the part of the last innovation that may have been noise

    def update(self, snapshot: Snapshot, modelled_c: Array, by_load_k: Array, lag_s: Array, seconds: float) -> None:
        """`by_load_k` is each rack's gain from unmetered load. A rack with no new reading follows the model."""
        read_c, steady_c = snapshot.rack_c, modelled_c + self.bias_k
        expected_c = steady_c + np.exp(-seconds / lag_s) * (self.inlet_c - steady_c)
        innovation_k = read_c - expected_c
        fresh, since_s = self._take_reports(snapshot, seconds)
        read = np.isfinite(innovation_k) & fresh
        innovation_k[~read] = 0
        # A coarse reading says only that the inlet is within half a count of it.
        innovation_k -= innovation_k.clip(-self.coarse_k / 2, self.coarse_k / 2)
        pattern = by_load_k * read
        from_load_k = pattern * (pattern @ innovation_k / (pattern @ pattern + 1e-9))
        max_noise_k = TUNING.noise_sds * np.maximum(self.noise_k, TUNING.initial_noise_k)
        small_k = (innovation_k - from_load_k).clip(-max_noise_k, max_noise_k)
        # Noise is measured by the change between successive innovations, which a model error does not affect.
        variance, self._small_k = (small_k - self._small_k) ** 2 / 2, np.where(fresh, small_k, self._small_k)
        share = -np.expm1(-since_s / TUNING.noise_memory_s) * fresh
        self.noise_k = np.sqrt(self.noise_k**2 + share * (variance - self.noise_k**2))
        decay = np.exp(-since_s / lag_s)
        for part_k, pole_s in ((small_k, TUNING.slow_pole_s), (innovation_k - small_k, TUNING.fast_pole_s)):
            pole = np.exp(-since_s / pole_s)  # these gains place both of the observer's poles here
            expected_c += np.maximum(1 - pole**2 / np.maximum(decay, 1e-9), 0) * part_k
            self.bias_k += np.minimum((1 - pole) ** 2 / (1 - decay), 1 / (1 - decay) - pole) * part_k
        new = np.isnan(self.inlet_c) & np.isfinite(read_c)
        self.bias_k[new] = (read_c - modelled_c)[new]
        self.inlet_c = np.where(new, read_c, expected_c)

    def _take_reports(self, snapshot: Snapshot, seconds: float) -> tuple[Mask, Array]:
        """The racks with a new reading, and the time since their last. A held reading counts once, when it arrives."""
        if snapshot.report_every_s is not None and snapshot.count_k is not None:
            self.report_every_s = snapshot.report_every_s
            self.coarse_k = snapshot.count_k * (snapshot.count_k >= TUNING.coarse_k)
        since_s = self._held_s + seconds
        fresh = (snapshot.rack_c != self._held_c) | (since_s >= self.report_every_s)
        self._held_c, self._held_s = snapshot.rack_c, since_s * ~fresh
        return fresh, since_s

    def note_prediction_error(self, error_k: Array, seconds: float) -> None:
        max_k = TUNING.prediction_error_sds * np.maximum(self.prediction_error_k, TUNING.initial_prediction_error_k / 2)
        square = np.minimum(np.abs(np.nan_to_num(error_k)), max_k) ** 2
        share = -math.expm1(-seconds / TUNING.prediction_memory_s)
        self.prediction_error_k = np.sqrt(self.prediction_error_k**2 + share * (square - self.prediction_error_k**2))

    def note_drift(self, change_k: Array, seconds: float) -> None:
        self.drift_k = self.drift_k * math.exp(-seconds / TUNING.drift_memory_s) + change_k - np.median(change_k)
