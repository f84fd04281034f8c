"""Devices that answer wrongly, or not in time."""

from collections.abc import Sequence
from dataclasses import dataclass

from coolward.sim.nights.faults.base import RoomFault
from coolward.sim.nights.room import FaultyRoom, Script, Trouble


@dataclass(frozen=True)
class BusFault(RoomFault):
    devices: Sequence[str]


class Zeros(BusFault):
    @property
    def what(self) -> str:
        return f"zeros from {', '.join(self.devices)}"

    def play(self, room: FaultyRoom) -> Script:
        yield from room.suffer([Trouble.ZEROS], self.devices, self.end_s)


class Hang(BusFault):
    @property
    def what(self) -> str:
        return f"no reply from {', '.join(self.devices)}"

    def play(self, room: FaultyRoom) -> Script:
        yield from room.suffer([Trouble.HUNG], self.devices, self.end_s)


@dataclass(frozen=True)
class LateWrites(BusFault):
    """Writes time out, and are applied in order when the fault ends."""

    reads_fail: bool

    @property
    def what(self) -> str:
        return f"late writes{' and no reply' if self.reads_fail else ''} at {', '.join(self.devices)}"

    def play(self, room: FaultyRoom) -> Script:
        troubles = [Trouble.QUEUES_WRITES, *[Trouble.HUNG] * self.reads_fail]
        yield from room.suffer(troubles, self.devices, self.end_s)
        for device in self.devices:
            room.deliver_queued(device)
