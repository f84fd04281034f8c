"""What a room's inlets do in a chiller trip, and while it recovers."""

import math

import numpy as np

from coolward.plugins import Array


class Trip:
    def __init__(self) -> None:
        self.under_way = False
        self.hottest_c: Array = np.array(-math.inf)  # of each inlet
        self.ride_through_s: float | None = None  # until an inlet passed its allowable temperature, if one did
        self._began_s = math.nan

    def begin(self, time_s: float) -> None:
        self.under_way, self._began_s = True, time_s

    def note(self, inlet_c: Array, allowable_c: Array, time_s: float) -> None:
        self.hottest_c = np.maximum(self.hottest_c, inlet_c)
        if self.ride_through_s is None and (inlet_c > allowable_c).any():
            self.ride_through_s = time_s - self._began_s
