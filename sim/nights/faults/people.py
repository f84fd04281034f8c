"""What people and the BMS do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from coolward.plugins import Kind
from coolward.sim.nights.faults.base import GatewayFault, GatewayScript, RoomFault, called
from coolward.sim.nights.gateway import Gateway
from coolward.sim.nights.room import FaultyRoom, Script, Trouble


@dataclass(frozen=True)
class PanelChange(RoomFault):
    unit: int
    kind: Kind
    value: float
    name: str = ""  # of a group or the water

    @property
    def what(self) -> str:
        return f"someone sets the {self.kind} of {called(self.unit, self.name)} to {self.value:g} at its panel"

    def play(self, room: FaultyRoom) -> Script:
        room.choose(self.unit, self.kind, self.value)
        yield math.inf


@dataclass(frozen=True)
class BmsRewrites(RoomFault):
    units: Sequence[int]
    kind: Kind
    value: float
    every_s: float
    name: str = ""

    @property
    def what(self) -> str:
        units = ", ".join(called(unit, self.name) for unit in self.units)
        return f"the BMS sets the {self.kind} of {units} to {self.value:g} every {self.every_s:g} s"

    def play(self, room: FaultyRoom) -> Script:
        while room.time_s < self.end_s:
            for unit in self.units:
                if not room.has(Trouble.UNREACHABLE, unit):
                    room.choose(unit, self.kind, self.value)
            yield room.time_s + self.every_s


@dataclass(frozen=True)
class Hold(GatewayFault):
    unit: int
    timed: bool  # False: it lasts until `resume`
    name: str = ""

    @property
    def what(self) -> str:
        return f"{called(self.unit, self.name)} is on hold{', with a set end' if self.timed else ' until resumed'}"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.hold(self.unit, (self.end_s - self.start_s) / 3600 if self.timed else None)
        yield math.inf if self.timed else self.end_s
        await gateway.resume(self.unit)


class HandBack(GatewayFault):
    what = "an operator hands every unit back"

    async def play(self, gateway: Gateway) -> GatewayScript:
        await gateway.set_mode("shadow")
        yield self.end_s
        await gateway.set_mode("control")
