"""More load. It is no fault, but many faults bite only then."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coolward.plugins import Array
from coolward.sim.nights.faults.base import RoomFault
from coolward.sim.nights.room import FaultyRoom, Script


@dataclass(frozen=True)
class LoadGain(RoomFault):
    words: str
    racks: Sequence[int]
    ramp_s: float

    @property
    def what(self) -> str:
        return f"{self.words} rises to its peak load in {self.ramp_s:g} s"

    def play(self, room: FaultyRoom) -> Script:
        peak_kw = np.array(room.plant.layout.peak_kw)
        gaining = np.isin(np.arange(len(peak_kw)), self.racks)

        def gain(rack_kw: Array, time_s: float) -> Array:
            share = min((time_s - self.start_s) / self.ramp_s, 1)
            return np.where(gaining, rack_kw + share * (peak_kw - rack_kw), rack_kw)

        room.gains.append(gain)
        yield self.end_s
        room.gains.remove(gain)
