"""Which units run: those that are told to, and whose turn it is, once they have had time to start."""

import math
from collections import defaultdict

import numpy as np

from coolward.plugins import Array, Mask, PlantLayout

OVERLAP_S = 300  # in a rotation, the BMS starts the one unit this long before it stops the other
DAY_S = 86_400


class Duty:
    def __init__(self, layout: PlantLayout) -> None:
        self._layout = layout
        self._rotas = [group for group in layout.groups if group.rotates_every_s]
        self._called_at = np.full(layout.cracs, -math.inf)  # since when each has been wanted; inf while it is not
        self._starts_at: dict[int, list[float]] = defaultdict(list)
        self.on: Mask = np.ones(layout.cracs, bool)

    def wanted(self, run: Array | None, failed: Mask, time_s: float) -> Mask:
        """The BMS passes over a unit that has failed."""
        wanted = np.ones(self._layout.cracs, bool) if run is None else run != 0
        for group in self._rotas:
            assert group.rotates_every_s
            wanted[list(group.units)] = False
            for at_s in (time_s, time_s - OVERLAP_S):
                in_turn = np.roll(group.units, round(at_s / group.rotates_every_s))
                wanted[in_turn[np.argsort(failed[in_turn], kind="stable")][: group.min_running]] = True
        return wanted

    def lasting(self, run: Array | None, failed: Mask, time_s: float) -> Mask:
        """Without a unit that the BMS is about to stop."""
        return self.wanted(run, failed, time_s) & self.wanted(run, failed, time_s + OVERLAP_S) & ~failed

    def follow(self, run: Array | None, failed: Mask, seized: Mask, from_s: float, to_s: float) -> None:
        """`seized` units keep running if they are, and do not start."""
        wanted = self.wanted(run, failed | (seized & ~self.on), to_s)
        self._called_at = np.where(wanted & (self.on | ~seized), np.minimum(self._called_at, from_s), math.inf)
        on = to_s - self._called_at >= self._layout.start_delay_s
        for unit in np.flatnonzero(on & ~self.on).tolist():
            self._starts_at[unit].append(to_s)
        self.on = on

    @property
    def most_starts_a_day(self) -> int:
        """Of any one unit, in any 24 hours."""
        counts = (
            np.searchsorted(at_s, np.add(at_s, DAY_S)) - np.arange(len(at_s)) for at_s in self._starts_at.values()
        )
        return int(max((each.max() for each in counts), default=0))
