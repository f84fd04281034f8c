"""Each rack's inlet humidity over a time: its extremes, and how long it was outside the rack's limits."""

from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array


class Humidity(NamedTuple):
    """Each field has a value for every rack, or for one. The extremes are NaN where nothing was read."""

    lowest_pct: Array
    highest_pct: Array
    seen_s: Array
    outside_s: Array

    @classmethod
    def of(cls, inlet_pct: Array, range_pct: Array, seconds: float) -> Self:
        """One poll. A rack is outside its limits while any of its inlets is."""
        lowest_pct, highest_pct = np.fmin.reduce(inlet_pct, axis=1), np.fmax.reduce(inlet_pct, axis=1)
        outside = (lowest_pct < range_pct[0]) | (highest_pct > range_pct[1])
        return cls(lowest_pct, highest_pct, ~np.isnan(lowest_pct) * seconds, outside * seconds)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(*np.frombuffer(packed, "<f4").reshape(len(cls._fields), -1).astype(float))

    def pack(self) -> bytes | None:
        return np.array(self, "<f4").tobytes() if self.seen_s.any() else None

    def after(self, earlier: "Humidity | None") -> "Humidity":
        """The two times as one."""
        if earlier is None:
            return self
        return Humidity(
            np.fmin(earlier.lowest_pct, self.lowest_pct),
            np.fmax(earlier.highest_pct, self.highest_pct),
            earlier.seen_s + self.seen_s,
            earlier.outside_s + self.outside_s,
        )
