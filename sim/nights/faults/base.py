"""The two sorts of fault: those of the room, which its twin has too, and those that need a daemon."""

import math
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from coolward.sim.nights.gateway import Gateway
from coolward.sim.nights.room import FaultyRoom, Script

GatewayScript = AsyncGenerator[float, None]  # like `Script`


@dataclass(frozen=True)
class Fault(ABC):
    start_s: float  # from the end of the warm-up
    end_s: float  # the same as `start_s` for a single act; infinite if it lasts to the end

    @property
    @abstractmethod
    def what(self) -> str: ...

    def __str__(self) -> str:
        start, end = self.start_s, self.end_s
        until = "" if end == start else " on" if math.isinf(end) else f" to {clock_time(end)}"
        return f"{clock_time(start)}{until}: {self.what}"


class RoomFault(Fault):
    @abstractmethod
    def play(self, room: FaultyRoom) -> Script: ...


class GatewayFault(Fault):
    @abstractmethod
    def play(self, gateway: Gateway) -> GatewayScript: ...


def called(owner: int, name: str = "") -> str:
    return f"the {name}" if name else f"unit {owner + 1}"


def clock_time(time_s: float) -> str:
    minutes, seconds = divmod(round(abs(time_s)), 60)
    return f"{'-' if time_s < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
