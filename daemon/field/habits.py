"""What each quick inlet usually does, against which a stall or a slide stands out."""

import math

import numpy as np

from coolward.daemon.field.gateways import FLICKER_WEIGHT, FLICKERING
from coolward.plugins import Array, Mask

_STALLED_PAUSES, _STALLED_POLLS = 2, 30
_PAUSE_INTERVALS = 288  # in which a long pause is forgotten
_SLIDE_INTERVALS = 6  # a slower fall is taken for the air's own
_LOW_INTERVALS = 7 * 288  # in which an inlet's coolest place in the hall is forgotten
_UNDER_USUAL_K = 3.0
_LOAD_KEPT = 0.8  # a rack whose meter shows a larger fall has cause to cool


class Stalls:
    """Noise changes a reading again and again. When that stops, so may the sensor have."""

    def __init__(self, size: int, poll_s: float, interval_s: float) -> None:
        self._least_s, self._memory_s = _STALLED_POLLS * poll_s, _PAUSE_INTERVALS * interval_s
        self._pause_s, self._flicker, self._quiet_s = np.zeros((3, size))

    def follow(self, read: Mask, heard: Mask, reversed_: Mask, seconds: float) -> Mask:
        quiet_s = (self._quiet_s + seconds) * read
        self._pause_s = np.maximum(self._pause_s * math.exp(-seconds / self._memory_s), quiet_s * heard)
        self._flicker += heard * FLICKER_WEIGHT * (reversed_ - self._flicker)
        self._quiet_s = quiet_s * ~heard
        too_long_s = np.maximum(_STALLED_PAUSES * self._pause_s, self._least_s)
        return np.asarray((self._flicker > FLICKERING) & (self._quiet_s > too_long_s))


class Slides:
    """A probe that has dropped into the cold air cools over minutes, alone, to where its inlet has never been."""

    def __init__(self, size: int, interval_s: float, fall_k: float) -> None:
        self._interval_s, self._fall_k = interval_s, fall_k
        self.high_c, self._high_load, self._low_k = np.full((3, size), np.nan)

    def follow(self, read_c: Array, load: Array, seconds: float) -> Mask:
        """An inlet that is not read starts afresh."""
        read, intervals = ~np.isnan(read_c), seconds / self._interval_s
        kept = math.exp(-intervals / _SLIDE_INTERVALS)
        sunk_k = np.fmax(self.high_c - read_c, 0) * kept
        self.high_c, self._high_load = read_c + sunk_k, load + np.fmax(self._high_load - load, 0) * kept
        count = max(np.count_nonzero(read), 1)
        over_mean_k = read_c - read_c[read].sum() / count
        under_k = np.nan_to_num(self._low_k - over_mean_k)
        self._low_k = over_mean_k + under_k * np.where(under_k > 0, kept, math.exp(-intervals / _LOW_INTERVALS))
        # A policy may answer a falling reading with more air, so the others count as they were before they sank too.
        under_k += (sunk_k.sum() - sunk_k) / count
        alone = np.count_nonzero(sunk_k > sunk_k.max() - self._fall_k) == 1
        unloaded = load < _LOAD_KEPT * self._high_load
        return np.asarray((sunk_k >= max(sunk_k.max(), self._fall_k)) & (under_k >= _UNDER_USUAL_K) & ~unloaded & alone)
