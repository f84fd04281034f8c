"""Active learning: every unit is drawn away from its best setting at once, each in a random pattern of its own.

The pull is only a term in the cost, so every limit of an ordinary decision still holds.
"""

import numpy as np

from coolward.plugins import Array

_PULL = 1.0, 7.0  # K and percent
_SWITCH, _SWITCH_S = 0.35, 300.0  # the chance that a pull reverses in this time, in which a room can answer it
_EXTRA_MARGIN_K = 0.6, 1.8
_FADE = 0.2  # the last part of the lesson, in which the hall settles at its best


class Lesson:
    def __init__(self, hours: float, units: int) -> None:
        self.seconds, self._done_s = hours * 3600, 0.0
        self._random = np.random.default_rng(0)
        self._size = np.repeat(_PULL, units)
        self._signs = self._random.choice([-1.0, 1.0], 2 * units + 1)

    @property
    def share_done(self) -> float:
        return min(self._done_s / self.seconds, 1) if self.seconds else 1

    @property
    def active(self) -> bool:
        return self.share_done < 1

    @property
    def pull(self) -> Array:
        return np.asarray(self._strength * self._size * self._signs[:-1])

    @property
    def margin_k(self) -> float:
        """It changes too, which moves all the units together."""
        return self._strength * _EXTRA_MARGIN_K[int(self._signs[-1] > 0)]

    @property
    def _strength(self) -> float:
        return float(np.clip(2 * (1 - self.share_done) / _FADE - 1, 0, 1))

    def advance(self, seconds: float) -> None:
        self._done_s += seconds
        self._signs[self._random.random(len(self._signs)) < _SWITCH * min(seconds / _SWITCH_S, 1)] *= -1
