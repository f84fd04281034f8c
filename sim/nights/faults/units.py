"""Cooling units that stop, forget, or do other than they are told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coolward.plugins import Kind
from coolward.sim.nights.faults.base import RoomFault, called
from coolward.sim.nights.room import FaultyRoom, Script, Trouble


@dataclass(frozen=True)
class Stop(RoomFault):
    unit: int
    with_card: bool

    @property
    def what(self) -> str:
        return f"unit {self.unit + 1} stops{', with its network card' if self.with_card else ''}"

    def play(self, room: FaultyRoom) -> Script:
        yield from room.suffer([Trouble.STOPPED, *[Trouble.UNREACHABLE] * self.with_card], [self.unit], self.end_s)


@dataclass(frozen=True)
class WillNotStart(RoomFault):
    """It strikes the first of `units` that is stopped by then, or else the first."""

    units: Sequence[int]
    what = "a stopped unit will not start"

    def play(self, room: FaultyRoom) -> Script:
        yield from room.suffer([Trouble.SEIZED], [min(self.units, key=lambda unit: room.running[unit])], self.end_s)


@dataclass(frozen=True)
class PowerCycle(RoomFault):
    unit: int
    factory: Mapping[Kind, float]

    @property
    def what(self) -> str:
        values = "/".join(f"{value:g}" for value in self.factory.values())
        return f"unit {self.unit + 1} loses power, and comes back at {values}"

    def play(self, room: FaultyRoom) -> Script:
        for kind, value in self.factory.items():
            room.reset(self.unit, kind, value)
        yield from room.suffer([Trouble.STOPPED, Trouble.UNREACHABLE], [self.unit], self.end_s)


@dataclass(frozen=True)
class IgnoresWrites(RoomFault):
    unit: int

    @property
    def what(self) -> str:
        return f"unit {self.unit + 1} acknowledges writes, and applies none"

    def play(self, room: FaultyRoom) -> Script:
        yield from room.suffer([Trouble.IGNORES_WRITES], [self.unit], self.end_s)


@dataclass(frozen=True)
class Clamps(RoomFault):
    unit: int
    kind: Kind
    low: float
    high: float
    name: str = ""  # of a group or the water

    @property
    def what(self) -> str:
        return f"{called(self.unit, self.name)} clamps {self.kind} writes to between {self.low:g} and {self.high:g}"

    def play(self, room: FaultyRoom) -> Script:
        room.clamps[self.unit, self.kind] = self.low, self.high
        yield self.end_s
        room.clamps.pop((self.unit, self.kind), None)
