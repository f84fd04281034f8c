"""A connection that several units share: whose turn it is, and which request a reply answers.

Requests go out one at a time, writes first. One that takes far longer than its unit usually does gives way to the
other units, and goes on waiting beside them. A unit that has fallen silent is asked last, and less and less often.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass, field
from time import monotonic

from coolward.drivers.modbus.config import ModbusDevice
from coolward.drivers.modbus.wire import EXCEPTION, Connection, Request
from coolward.plugins import DeviceError

_LONGEST_REST_S = 15  # so that a unit is read within 30 s of its return
_LATEST_REPLY_S = 20  # past its timeout
_DEAF_S = 15  # a connection that has heard nothing for this long is reopened, even with requests under way
_PATIENCE_TCP_S, _PATIENCE_RTU_S = 0.05, 0.25  # the least; on RTU, a request that talks over a reply spoils both
_PATIENCE_WRITE_S = 0.5  # before a poll talks over it: a controller may store the value before it answers
_GATEWAY_FAULTS = {0x0A: "the gateway has no path to it", 0x0B: "it does not answer the gateway"}
_BITS_PER_BYTE = 11
_FIRST, _SECOND = -2, -1  # the turns of a write and of one to a silent unit; a poll's turn is the time that it asked


class LostError(DeviceError):
    """The connection broke under a request."""


@dataclass(slots=True, eq=False)
class _Exchange:
    device: ModbusDevice
    request: Request
    reply: asyncio.Future[bytes]
    turn: float  # the lowest goes first
    probe: bool  # a poll of a silent unit
    marker: bool  # any reply from its unit will do
    transaction: int = 0
    sent_at: float = 0
    deadline: float = 0


@dataclass(slots=True)
class _Unit:
    unanswered: list[_Exchange] = field(default_factory=list)  # oldest first; a gateway can deliver after a reconnect
    slowest_s: float = 0.08
    silences: int = 0
    rests_until: float = 0
    why_silent: str = ""

    def may_answer_late(self, request: Request) -> bool:
        """Whether a reply that would fit `request` is still owed to an earlier one."""
        long_ago = monotonic() - _LATEST_REPLY_S
        self.unanswered = [old for old in self.unanswered if old.sent_at + old.device.timeout_s > long_ago]
        return any(old.request.reply_head == request.reply_head and old.reply.done() for old in self.unanswered)


class Line:
    def __init__(self, device: ModbusDevice) -> None:
        self.device = device
        self.links = 0
        self._byte_s = _BITS_PER_BYTE / device.baud if device.serial else 0
        self._units: dict[int, _Unit] = defaultdict(_Unit)
        self._waiting: list[_Exchange] = []
        self._flying: dict[int, _Exchange] = {}  # by unit id
        self._connection: Connection | None = None
        self._opening: asyncio.Task[None] | None = None
        self._wake: asyncio.TimerHandle | None = None
        self._watch: asyncio.TimerHandle | None = None
        self._watch_at = math.inf
        self._transaction = 0
        self._numbered = False  # whether replies carry their request's transaction id
        self._heard_at = 0.0

    def ask(self, device: ModbusDevice, request: Request, urgent: bool = False) -> Awaitable[bytes]:
        """The reply, which may be a refusal. The request is sent once."""
        unit = self._units[request.unit_id]
        if unit.silences and not urgent and monotonic() < unit.rests_until:
            raise DeviceError(unit.why_silent)
        if unit.unanswered:
            return self._ask_in_step(unit, device, request, urgent)
        return self._queue(device, request, urgent)

    def close(self) -> None:
        if self._opening:
            self._opening.cancel()
        self._fail_waiting("the link is closed")
        self._drop("the link is closed")
        self._watch_until(math.inf)

    async def _ask_in_step(self, unit: _Unit, device: ModbusDevice, request: Request, urgent: bool) -> bytes:
        """Without transaction ids, a late reply would pass for this one. A unit answers in order, so once it has
        answered a read of another size, the late reply has come or never will."""
        while unit.may_answer_late(request) and request.unlike and not self._numbered:
            await self._queue(device, request.unlike(), urgent, marker=True)
        return await self._queue(device, request, urgent)

    def _queue(
        self, device: ModbusDevice, request: Request, urgent: bool, marker: bool = False
    ) -> asyncio.Future[bytes]:
        loop = asyncio.get_running_loop()
        silent = self._units[request.unit_id].silences > 0
        # A probe is put back by a time, not to the very end, where a busy line would starve it.
        turn = (_SECOND if silent else _FIRST) if urgent else monotonic() + silent * device.timeout_s
        exchange = _Exchange(device, request, loop.create_future(), turn, silent and not urgent, marker)
        if self._connection and not (self._waiting or self._flying or silent or device.pause_s or self._byte_s):
            self._send(self._connection, exchange)  # the usual case, which decides what a poll costs
            return exchange.reply
        self._waiting.append(exchange)
        if exchange.probe:
            loop.call_soon(self._advance)  # after the neighbours that are polled in the same instant
        else:
            self._advance()
        return exchange.reply

    def _advance(self) -> None:
        """Send the next request, or arrange to when its time comes."""
        if self._wake:
            self._wake.cancel()
        self._wake = None
        self._waiting = [exchange for exchange in self._waiting if not exchange.reply.done()]
        flying = self._flying
        ready = [e for e in self._waiting if e.request.unit_id not in flying and not (e.probe and flying)]
        if not ready or self._opening:
            return
        loop = asyncio.get_running_loop()
        if not self._connection:
            self._opening = loop.create_task(self._open())
            return
        exchange = min(ready, key=lambda waiting: waiting.turn)
        due = self._heard_at + max(exchange.device.pause_s, 3.5 * self._byte_s)
        if flying:
            if self._connection.partial:  # a reply is on its way in; its end or its timeout leads back here
                return
            due = max(due, *(self._gives_way_at(other, to=exchange) for other in flying.values()))
        if due > monotonic():
            self._wake = loop.call_later(due - monotonic(), self._advance)
            return
        self._waiting.remove(exchange)
        self._send(self._connection, exchange)
        if self._waiting:
            self._advance()

    def _gives_way_at(self, exchange: _Exchange, to: _Exchange) -> float:
        least_s = _PATIENCE_RTU_S if self.device.rtu else _PATIENCE_TCP_S
        if exchange.turn == _FIRST and to.turn > _SECOND:
            least_s = _PATIENCE_WRITE_S
        patience_s = max(least_s, 3 * self._units[exchange.request.unit_id].slowest_s, exchange.device.pause_s)
        return exchange.sent_at + patience_s + self._wire_s(exchange.request)

    def _wire_s(self, request: Request) -> float:
        return (len(request.body) + request.reply_size + 4) * self._byte_s

    def _send(self, connection: Connection, exchange: _Exchange) -> None:
        request = exchange.request
        self._flying[request.unit_id] = exchange
        self._units[request.unit_id].unanswered.append(exchange)
        self._transaction = exchange.transaction = self._transaction % 0xFFFF + 1
        exchange.sent_at = monotonic()
        exchange.deadline = exchange.sent_at + exchange.device.timeout_s + (self._byte_s and self._wire_s(request))
        if exchange.deadline < self._watch_at:
            self._watch_until(exchange.deadline)
        connection.send(exchange.transaction, request.body)

    def _watch_until(self, deadline: float) -> None:
        """One timer for the line: one for each request is a large part of a poll's cost."""
        if self._watch:
            self._watch.cancel()
        self._watch, self._watch_at = None, deadline
        if deadline < math.inf:
            self._watch = asyncio.get_running_loop().call_later(deadline - monotonic(), self._time_out)

    async def _open(self) -> None:
        connection = Connection(self.device, self._hear, self._drop)
        try:
            await connection.open()
            self._connection, self._heard_at = connection, monotonic()
        except DeviceError as error:
            self._fail_waiting(str(error))
        finally:
            self._opening = None
            if not self._connection:
                connection.close()
        self._advance()

    def _hear(self, transaction: int, reply: bytes) -> None:
        self._heard_at = now = monotonic()
        self._numbered = transaction != 0
        unit, current = self._units[reply[0]], self._flying.get(reply[0])
        answered = None
        for index, exchange in enumerate(unit.unanswered):
            if transaction in (0, exchange.transaction) and exchange.request.fits(reply):
                answered = exchange
                del unit.unanswered[: index + 1]
                break
        if current and answered and (answered is current or current.marker):
            if reply[1] & EXCEPTION and reply[2] in _GATEWAY_FAULTS:
                self._fall_silent(current, _GATEWAY_FAULTS[reply[2]])
            else:
                unit.silences, unit.slowest_s = 0, max(now - current.sent_at, 0.9 * unit.slowest_s)
                self._finish(current, reply)
        elif current and not answered and transaction in (0, current.transaction):
            self._finish(current, DeviceError(f"{_name(current)} sent a reply that does not fit the request"))
        if self._waiting:  # after the asker has had the chance to queue its next request
            asyncio.get_running_loop().call_soon(self._advance)

    def _time_out(self) -> None:
        overdue = [exchange for exchange in self._flying.values() if exchange.deadline <= monotonic()]
        for exchange in overdue:
            self._fall_silent(exchange, f"no reply in {exchange.device.timeout_s:g} s")
        self._watch_until(min((exchange.deadline for exchange in self._flying.values()), default=math.inf))
        deaf = monotonic() > self._heard_at + _DEAF_S
        if overdue and self._connection and (not self._flying or self._connection.partial or deaf):
            if self.device.serial:
                self._connection.partial = b""
            else:
                self._drop(f"{self.device.where} stopped answering")  # it may be half open, or out of step
        self._advance()

    def _fall_silent(self, exchange: _Exchange, why: str) -> None:
        unit = self._units[exchange.request.unit_id]
        unit.silences, unit.slowest_s, unit.why_silent = unit.silences + 1, 0, f"{_name(exchange)}: {why}"
        rest_s = min(exchange.device.timeout_s * (unit.silences - 1), _LONGEST_REST_S)
        unit.rests_until = monotonic() + rest_s if self.links > 1 else 0
        self._finish(exchange, DeviceError(unit.why_silent))

    def _finish(self, exchange: _Exchange, outcome: bytes | DeviceError) -> None:
        del self._flying[exchange.request.unit_id]
        if exchange.reply.done():
            return
        if isinstance(outcome, bytes):
            exchange.reply.set_result(outcome)
        else:
            exchange.reply.set_exception(outcome)

    def _drop(self, why: str) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        for exchange in list(self._flying.values()):
            self._finish(exchange, LostError(why))
        self._advance()

    def _fail_waiting(self, why: str) -> None:
        for exchange in self._waiting:
            if not exchange.reply.done():
                exchange.reply.set_exception(DeviceError(why))


def _name(exchange: _Exchange) -> str:
    return f"unit {exchange.request.unit_id} at {exchange.device.where}"
