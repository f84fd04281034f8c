"""The inlets of one device, taken together: a gateway that has hung goes on answering with its last values."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Mask, Site

MANY_INLETS = 4  # devices with fewer are judged as one
STOPPED_PAUSES = 4  # a gateway that flickers has stopped when it pauses this many times longer than it ever does
FLICKERING, FLICKER_WEIGHT = 0.4, 0.1  # the share of its changes that undo the one before, as noise does
_ALIKE_K, _MOSTLY = 0.5, 0.75  # a wrong offset moves a gateway's inlets alike, and air never does
_FORGETS_S = 7 * 86_400.0


class Moves(NamedTuple):
    """How much the setpoints have warmed the hall since the last poll."""

    supply_k: float
    least_k: float  # with what the fans add at least…
    most_k: float  # …and at most


def group_inlets(devices: list[str | None]) -> NDArray[np.intp]:
    """Numbers the gateways, given each inlet's device."""
    _, numbers, counts = np.unique(np.array(devices, str), return_inverse=True, return_counts=True)
    return np.unique(np.where(counts[numbers] >= MANY_INLETS, numbers, -1), return_inverse=True)[1]


class Gateways:
    def __init__(self, of_inlet: NDArray[np.intp], stated_period_s: Array, site: Site) -> None:
        self._of_inlet, self._count = of_inlet, int(of_inlet.max()) + 1
        self._least_s = site.limits.stale_after_s
        self._pause_s, self._still_s, self._flicker, self._least_k, self._most_k = np.zeros((5, self._count))
        self._stated_s = np.zeros(self._count)
        np.maximum.at(self._stated_s, of_inlet, stated_period_s)
        self._stopped = np.zeros(self._count, bool)

    def follow(self, heard: Mask, quiet_s: Array, reversed_: Mask, read: Mask, moves: Moves, seconds: float) -> None:
        """`heard` have just changed or reported, and `quiet_s` is how long ago each last did."""
        alive = self._tally(heard) > 0
        self._still_s += seconds
        # A pause that passed for a stop teaches only so much, or each stop would hide the next.
        pause_s = np.where(self._stopped, 2 * self._pause_s, self._still_s)
        self._pause_s = np.maximum(self._pause_s * math.exp(-seconds / _FORGETS_S), pause_s * alive)
        self._flicker += alive * FLICKER_WEIGHT * ((self._tally(reversed_) > 0) - self._flicker)
        still = ~alive & (self._tally(read) > 0)
        self._still_s *= still
        self._least_k, self._most_k = (self._least_k + moves.least_k) * still, (self._most_k + moves.most_k) * still
        self._stopped = still
        if still.any():
            too_long_s = np.maximum(STOPPED_PAUSES * np.maximum(self._pause_s, self._stated_s), self._least_s)
            # Many of its inlets were changing until it stopped. A few that come to rest prove nothing.
            lively = self._tally(read & (quiet_s <= (self._still_s + too_long_s / 2)[self._of_inlet]))
            self._stopped = (self._still_s > too_long_s) & (self._flicker > FLICKERING) & (lively >= MANY_INLETS)

    def habits(self) -> Array:
        """For each inlet, its gateway's longest usual pause, and how much that flickers."""
        return np.column_stack([self._pause_s, self._flicker])[self._of_inlet]

    def recall(self, habits: Array) -> None:
        np.maximum.at(self._pause_s, self._of_inlet, habits[:, 0])
        np.maximum.at(self._flicker, self._of_inlet, habits[:, 1])

    @property
    def unseen_k(self) -> float:
        return max(float(self._most_k.max()), 0)

    def troubled(self, shift_k: float) -> bool:
        return bool(self._stopped.any() or np.abs(self._least_k).max() >= shift_k)

    def offset(self, step_k: Array, fall_k: float) -> Mask:
        """The inlets of each gateway that has just fallen as one by `fall_k` or more, while the others have not."""
        read, offset = ~np.isnan(step_k), np.zeros(len(step_k), bool)
        for gateway in np.flatnonzero(self._tally(step_k <= fall_k) >= MANY_INLETS):
            own = read & (self._of_inlet == gateway)
            alike = np.mean(np.abs(step_k[own] - np.median(step_k[own])) < _ALIKE_K) >= _MOSTLY
            if alike and (read & ~own).any() and np.median(step_k[read & ~own]) > -_ALIKE_K:
                offset |= own
        return offset

    def unanswered_k(self) -> Array:
        """For each inlet, how far our moves should have shifted it since anything on its gateway changed."""
        return np.abs(self._least_k)[self._of_inlet]

    def least(self, values: Array, inlets: Mask) -> Array:
        """For each inlet, the least value among these inlets of its gateway."""
        least = np.full(self._count, np.inf)
        np.minimum.at(least, self._of_inlet[inlets], values[inlets])
        return least[self._of_inlet]

    def still_s(self) -> Array:
        return self._still_s[self._of_inlet]

    def stopped(self) -> Mask:
        return self._stopped[self._of_inlet]

    def _tally(self, inlets: Mask) -> NDArray[np.intp]:
        return np.bincount(self._of_inlet[inlets], minlength=self._count)
