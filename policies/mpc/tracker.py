"""Follows each rack between decisions: where it is, where it is heading, and how much it tends to surprise.

The heading is the model's settled inlet plus a measured correction, so that a wrong model costs energy and not safety.
"""

import math

import numpy as np

from coolward.plugins import Array

_RACK_S = 130.0  # how fast one noisy sensor corrects its own rack
_SURE_S = 25.0  # and how fast an error is taken up that is too large, or too widely shared, to be noise
_NOISE_SDS, _FIRST_NOISE_K, _NOISE_S = 3, 0.1, 3600.0
_SURPRISE_S = 7200.0
_FIRST_SURPRISE_K = 0.5
_MOST_SDS = 4
_DRIFT_S = 12 * 3600.0


class Tracker:
    def __init__(self, racks: int) -> None:
        self.inlet_c: Array = np.full(racks, np.nan)  # without the sensors' noise; NaN until a rack is first read
        self.correction_k: Array = np.zeros(racks)
        self.noise_k: Array = np.full(racks, _FIRST_NOISE_K)
        self._noisy_k = np.zeros(racks)
        self.drift_k: Array = np.zeros(racks)  # what the last hours' corrections add up to, beside the other racks'
        self.surprise_k: Array = np.full(racks, _FIRST_SURPRISE_K)  # root mean square

    def follow(self, read_c: Array, modelled_c: Array, by_load_k: Array, lag_s: Array, seconds: float) -> None:
        """`by_load_k` is how load that no meter shows would appear. A rack that is not read follows the model."""
        kept = np.exp(-seconds / lag_s)
        heading_c = modelled_c + self.correction_k
        expected_c = heading_c + kept * (self.inlet_c - heading_c)
        error_k = read_c - expected_c
        read = np.isfinite(error_k)
        error_k[~read] = 0
        pattern = by_load_k * read
        common_k = pattern * (pattern @ error_k / (pattern @ pattern + 1e-9))
        most_k = _NOISE_SDS * np.maximum(self.noise_k, _FIRST_NOISE_K)
        noisy_k = (error_k - common_k).clip(-most_k, most_k)
        # Noise changes from one reading to the next, as a wrong model does not.
        jitter_k2, self._noisy_k = (noisy_k - self._noisy_k) ** 2 / 2, noisy_k
        self.noise_k = np.sqrt(self.noise_k**2 - math.expm1(-seconds / _NOISE_S) * (jitter_k2 - self.noise_k**2))
        for part_k, response_s in ((noisy_k, _RACK_S), (error_k - noisy_k, _SURE_S)):
            # The gains that put both of the observer's poles at `response_s`.
            pole = math.exp(-seconds / response_s)
            expected_c += np.maximum(1 - pole**2 / np.maximum(kept, 1e-9), 0) * part_k
            self.correction_k += np.minimum((1 - pole) ** 2 / (1 - kept), 1 / (1 - kept) - pole) * part_k
        new = np.isnan(self.inlet_c) & np.isfinite(read_c)
        self.correction_k[new] = (read_c - modelled_c)[new]
        self.inlet_c = np.where(new, read_c, expected_c)

    def note_surprise(self, surprise_k: Array, seconds: float) -> None:
        """One fault must not set the margin for hours, so a surprise counts for only so much more than the usual."""
        usual_k = np.maximum(self.surprise_k, _FIRST_SURPRISE_K / 2)
        square = np.minimum(np.abs(np.nan_to_num(surprise_k)), _MOST_SDS * usual_k) ** 2
        share = -math.expm1(-seconds / _SURPRISE_S)
        self.surprise_k = np.sqrt(self.surprise_k**2 + share * (square - self.surprise_k**2))

    def note_drift(self, corrected_k: Array, seconds: float) -> None:
        self.drift_k = self.drift_k * math.exp(-seconds / _DRIFT_S) + corrected_k - np.median(corrected_k)
