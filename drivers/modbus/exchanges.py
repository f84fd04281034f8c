"""What a line remembers of each unit: the replies that it still owes, and how fast it answers."""

import asyncio
from dataclasses import dataclass, field
from time import monotonic

from coolward.drivers.common.rota import Station
from coolward.drivers.modbus.config import ModbusDevice
from coolward.drivers.modbus.wire import Request

_LATEST_REPLY_S = 20  # past its timeout
_PROBE_REPLY_TIMES = 3  # a probe waits this many times as long as the unit's slowest recent reply took
_LEAST_PROBE = 0.05  # of the timeout
_FADING = 0.99  # of the slowest reply's time, at each later reply


@dataclass(slots=True, eq=False)
class Exchange:
    device: ModbusDevice
    request: Request
    reply: asyncio.Future[bytes]
    transaction: int
    sent_at: float
    deadline: float
    marker: bool  # any reply from its unit will do
    probe: bool  # if it gets no reply, that fails no poll and no write
    stranger: int | None = None  # another unit, which answered in its place

    def __str__(self) -> str:
        return f"unit {self.request.unit_id} at {self.device.where}"


@dataclass(slots=True, eq=False)
class UnitState(Station):
    unanswered: list[Exchange] = field(default_factory=list)  # oldest first; a gateway can deliver after a reconnect
    last_read: Request | None = None  # that it answered
    slowest_s: float = 0
    suspect: bool = False  # a neighbour has just died, and this unit has not been asked since

    def note_reply(self, exchange: Exchange) -> None:
        self.slowest_s = max(monotonic() - exchange.sent_at, _FADING * self.slowest_s)
        if exchange.request.is_read:
            self.last_read = exchange.request

    def probe_s(self, timeout_s: float) -> float:
        return min(max(_PROBE_REPLY_TIMES * self.slowest_s, _LEAST_PROBE * timeout_s), timeout_s)

    def may_answer_late(self, request: Request) -> bool:
        """Whether a reply that would fit `request` is still owed to an earlier one."""
        long_ago = monotonic() - _LATEST_REPLY_S
        self.unanswered = [old for old in self.unanswered if old.deadline > long_ago]
        return any(old.request.reply_head == request.reply_head for old in self.unanswered)

    def answered_by(self, transaction: int, reply: bytes) -> Exchange | None:
        """A unit answers in order, so nothing older is owed any more."""
        for index, exchange in enumerate(self.unanswered):
            if transaction in (0, exchange.transaction) and exchange.request.fits(reply):
                del self.unanswered[: index + 1]
                return exchange
        return None
