"""The plant's own controller for its water-side economiser."""

import math

_ON_UNDER_K, _OFF_OVER_K = 1.0, 2.0  # the wet bulb, over the chilled water
_HOLD_S = 1200  # as in Guideline 36
_APPROACH_K, _LEAST_C = 0.5, 4.0  # the tower aims this far under the chilled water, and keeps clear of freezing


class Economiser:
    def __init__(self) -> None:
        self.on, self._since_s = False, math.inf

    def would_run(self, water_c: float, wet_bulb_c: float) -> bool:
        return wet_bulb_c < water_c + (_OFF_OVER_K if self.on else _ON_UNDER_K)

    def follow(self, water_c: float, wet_bulb_c: float, seconds: float) -> bool:
        self._since_s += seconds
        if self._since_s >= _HOLD_S and self.would_run(water_c, wet_bulb_c) != self.on:
            self.on, self._since_s = not self.on, 0
        return self.on


def coldest_useful_c(water_c: float) -> float:
    """Of the tower's water, while the economiser runs."""
    return max(water_c - _APPROACH_K, _LEAST_C)
