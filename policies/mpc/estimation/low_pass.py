"""A second-order low-pass filter, which gives noisy signals a value and a rate."""

import math

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.tuning import TUNING


class LowPass:
    """All signals pass through the same two lags, so a linear equation between them still holds afterwards."""

    def __init__(self, **sizes: int) -> None:
        ends = np.cumsum(list(sizes.values()))
        self._places = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
        self._first, self._second = np.full((2, ends[-1]), np.nan)

    def add(self, seconds: float, **signals: Array) -> None:
        """A missing reading leaves a NaN, and the next one restarts its filter."""
        reading = np.concatenate([signals[name] for name in self._places])
        share = -math.expm1(-seconds / TUNING.filter_s)
        restart = np.isnan(self._second) | (seconds > TUNING.filter_gap_s)
        first = self._first + share * (reading - self._first)
        second = self._second + share * ((first + self._first) / 2 - self._second)
        self._first, self._second = np.where(restart, reading, first), np.where(restart, reading, second)

    def value(self, name: str) -> Array:
        return np.asarray(self._second[self._places[name]])

    def rate_per_s(self, name: str) -> Array:
        return np.asarray((self._first[self._places[name]] - self.value(name)) / TUNING.filter_s)
