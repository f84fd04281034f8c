"""Sensors that fall silent or lie."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from coolward.plugins import Array, Signal
from coolward.plugins.catalogue import Point
from coolward.sim.nights.faults.base import RoomFault
from coolward.sim.nights.room import FaultyRoom, Script

Lie = Callable[[Array], Array | float]  # from what the sensors would have read


@dataclass(frozen=True)
class Target:
    """Which sensors fail."""

    words: str
    owners: Sequence[int] | None  # None: the rack that is truly hottest when the fault begins
    signals: Sequence[Point] = (Signal.INLET,)
    only_hottest: bool = False  # of that rack's inlets
    only_inlet: int | None = None

    def places(self, room: FaultyRoom) -> list[int]:
        """In the room's readings."""
        inlet_c, shapes = room.state.inlet_c[room.sensed], room.sensors.shapes
        owners = [int(inlet_c.max(axis=1).argmax())] if self.owners is None else self.owners
        only = int(inlet_c[owners[0]].argmax()) if self.only_hottest else self.only_inlet
        return [
            room.sensors.index(signal, owner, inlet)
            for signal in self.signals
            if signal in shapes
            for owner in owners
            for inlet in range((*shapes[signal], 1)[1])
            if only in (None, inlet)
        ]


@dataclass(frozen=True)
class SensorFault(RoomFault):
    target: Target

    @abstractmethod
    def lie(self, room: FaultyRoom, last_read: Array) -> Lie: ...

    def play(self, room: FaultyRoom) -> Script:
        places = np.array(self.target.places(room))
        lie = self.lie(room, room.readings()[places])

        def spoil(readings: Array) -> None:
            readings[places] = lie(readings[places])

        room.spoilers.append(spoil)
        yield self.end_s
        room.spoilers.remove(spoil)


class Dead(SensorFault):
    @property
    def what(self) -> str:
        return f"no reading from {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        return lambda _: np.nan


class Frozen(SensorFault):
    @property
    def what(self) -> str:
        return f"frozen readings from {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        return lambda _: last_read


@dataclass(frozen=True)
class Pinned(SensorFault):
    """Failed high or low."""

    value: float

    @property
    def what(self) -> str:
        return f"a reading of {self.value:g} from {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        return lambda _: self.value


@dataclass(frozen=True)
class ReadsLow(SensorFault):
    by_k: float

    @property
    def what(self) -> str:
        return f"readings {self.by_k:g} K low from {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        return lambda read_c: (read_c - self.by_k).round(1)


@dataclass(frozen=True)
class Drifting(SensorFault):
    k_per_h: float

    @property
    def what(self) -> str:
        return f"a drift of {self.k_per_h:+g} K an hour in {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        return lambda read_c: (read_c + self.k_per_h * (room.time_s - self.start_s) / 3600).round(1)


@dataclass(frozen=True)
class Slow(SensorFault):
    """Each sensor reports in its own turn, as wireless ones do."""

    every_s: float

    @property
    def what(self) -> str:
        return f"reports every {self.every_s / 60:g} minutes from {self.target.words}"

    def lie(self, room: FaultyRoom, last_read: Array) -> Lie:
        turns = np.random.default_rng(int(self.start_s)).random(len(last_read))
        due_s = self.start_s + self.every_s * turns

        def last_report(read: Array) -> Array:
            due = due_s <= room.time_s
            last_read[due] = read[due]
            due_s[due] += self.every_s * (1 + (room.time_s - due_s[due]) // self.every_s)
            return last_read

        return last_report
