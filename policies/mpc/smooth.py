"""A filter that gives noisy signals a value and a rate."""

import math

import numpy as np

from coolward.plugins import Array

_SMOOTH_S = 70.0
_LONGEST_GAP_S = 200.0


class Smooth:
    """Two lags in a row. A linear equation between signals still holds once all of them have been through it."""

    def __init__(self, **sizes: int) -> None:
        ends = np.cumsum(list(sizes.values()))
        self._places = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
        self._first, self._second = np.full((2, ends[-1]), np.nan)

    def add(self, seconds: float, **signals: Array) -> None:
        """A missing reading leaves a NaN, and the next one starts afresh."""
        reading = np.concatenate([signals[name] for name in self._places])
        share = -math.expm1(-seconds / _SMOOTH_S)
        afresh = np.isnan(self._second) | (seconds > _LONGEST_GAP_S)
        first = self._first + share * (reading - self._first)
        second = self._second + share * ((first + self._first) / 2 - self._second)
        self._first, self._second = np.where(afresh, reading, first), np.where(afresh, reading, second)

    def value(self, name: str) -> Array:
        return np.asarray(self._second[self._places[name]])

    def rate_per_s(self, name: str) -> Array:
        return np.asarray((self._first[self._places[name]] - self.value(name)) / _SMOOTH_S)
