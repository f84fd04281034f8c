"""A connection that several units share: one transaction at a time, and which request a reply answers.

Units often die together, as when a cable is cut. So once one has timed out, each of the others is first probed: sent a
read that waits only a little longer than that unit usually takes. One that misses its probe counts as silent, and gets
its full timeout after the live ones have been served.
"""

import asyncio
import math
from collections.abc import Awaitable
from contextlib import suppress
from time import monotonic

from coolward.drivers.common.rota import WRITE, Rota
from coolward.drivers.modbus.config import ModbusDevice
from coolward.drivers.modbus.echo import Echo
from coolward.drivers.modbus.exchanges import Exchange, UnitState
from coolward.drivers.modbus.wire import EXCEPTION, Connection, Request
from coolward.plugins import DeviceError

_GATEWAY_FAULTS = {0x0A: "the gateway has no path to it", 0x0B: "it does not answer the gateway"}
_ANY_UNIT = (0, 255)  # a Modbus TCP device that is no gateway may answer as either
_HANG_UP_S = 0.05  # after its last reply, a device that hangs up has usually done so
_CLOSED = "the link is closed"


class LostError(DeviceError):
    """The connection broke under a request."""


class _MissedProbeError(DeviceError):
    pass


class Line:
    def __init__(self, device: ModbusDevice) -> None:
        self.device = device
        self.links = 0
        self.echo = Echo() if device.rtu else None
        self._rota = Rota()
        self._units: dict[int, UnitState] = {}
        self._connection: Connection | None = None
        self._current: Exchange | None = None
        self._watch: asyncio.TimerHandle | None = None
        self._watch_at = math.inf
        self._transaction = 0
        self._numbered = False  # whether replies carry their request's transaction id
        self._failed_to_connect = -math.inf, ""  # when, and why
        self._trusted_replies: float = 1  # how many a connection is known to last for
        self._hangs_up = False  # whether the device has closed one after that many

    def join(self, unit_id: int) -> None:
        self._units.setdefault(unit_id, UnitState())
        self._rota.stations = len(self._units)
        self.links += 1

    def leave(self) -> None:
        self.links -= 1
        if not self.links:
            self._drop(_CLOSED)
            self._watch_until(math.inf)

    def ask(self, device: ModbusDevice, request: Request, turn: float, last_try: bool = False) -> Awaitable[bytes]:
        """The reply, which may be a refusal. The request is sent once."""
        unit, connection = self._units[request.unit_id], self._connection
        prompt = not (unit.unanswered or unit.suspect or self.echo or device.pause_s)
        if prompt and connection and connection.replies < self._trusted_replies and self._rota.take(unit):
            return self._send(connection, device, request)  # the usual case, which sets a poll's cost
        return self._ask_in_turn(unit, device, request, turn, last_try)

    async def _ask_in_turn(
        self, unit: UnitState, device: ModbusDevice, request: Request, turn: float, last_try: bool
    ) -> bytes:
        while True:
            asked_at = monotonic()
            await self._rota.wait(unit, turn)
            try:
                connection = await self._ready(device, asked_at, last_try or turn == WRITE)
            except BaseException:
                self._rota.release()
                raise
            if unit.suspect and unit.last_read and not unit.unanswered:
                read = request if request.is_read else unit.last_read
                with suppress(_MissedProbeError, LostError):
                    reply = await self._send(connection, device, read, probe=True)
                    if read is request:
                        return reply
            elif unit.may_answer_late(request) and request.unlike and not self._numbered:
                # Without transaction ids, a late reply would pass for this one. Once the unit has answered a read of
                # another size, the late reply has come or never will.
                await self._send(connection, device, request.unlike(), marker=True)
            else:
                return await self._send(connection, device, request)

    async def _ready(self, device: ModbusDevice, asked_at: float, must_arrive: bool) -> Connection:
        """A read may try a connection that the device is about to close, which shows whether it still does."""
        if must_arrive and self._connection and self._connection.replies >= self._trusted_replies:
            await asyncio.sleep(self._connection.heard_at + _HANG_UP_S - monotonic())
            if self._hangs_up:
                self._drop(_CLOSED)
        if self._connection:
            await self._connection.fall_quiet(device)
        if not self._connection:
            self._connection = connection = await self._connect(device, asked_at)
            await connection.fall_quiet(device)
        if not self._connection:
            raise LostError(f"lost {device.where}: it closed the connection")
        return self._connection

    async def _connect(self, device: ModbusDevice, asked_at: float) -> Connection:
        """Those who wait for an attempt share its failure, so that a dead gateway costs them one timeout in all."""
        failed_at, why = self._failed_to_connect
        if failed_at > asked_at or not self.links:
            raise DeviceError(why if self.links else _CLOSED)
        connection = Connection(device, self.echo, self._hear, self._lose)
        try:
            await connection.open()
            if not self.links:
                raise DeviceError(_CLOSED)
        except BaseException as error:
            connection.close()
            if isinstance(error, DeviceError):
                self._failed_to_connect = monotonic(), str(error)
            raise
        return connection

    def _send(
        self, connection: Connection, device: ModbusDevice, request: Request, marker: bool = False, probe: bool = False
    ) -> asyncio.Future[bytes]:
        """The line stays taken until the reply or the timeout, even if the asker gives up."""
        self._transaction = self._transaction % 0xFFFF + 1
        now, unit = monotonic(), self._units[request.unit_id]
        timeout_s = unit.probe_s(device.timeout_s) if probe else device.timeout_s
        deadline = now + timeout_s + request.wire_bits / device.baud
        reply = asyncio.get_running_loop().create_future()
        self._current = Exchange(device, request, reply, self._transaction, now, deadline, marker, probe)
        unit.unanswered.append(self._current)
        unit.suspect = False
        if deadline < self._watch_at:
            self._watch_until(deadline)
        connection.send(self._transaction, request)
        return reply

    def _watch_until(self, deadline: float) -> None:
        """One timer for the line: one for each request is a large part of a poll's cost."""
        if self._watch:
            self._watch.cancel()
        self._watch, self._watch_at = None, deadline
        if deadline < math.inf:
            self._watch = asyncio.get_running_loop().call_later(deadline - monotonic(), self._time_out)

    def _hear(self, transaction: int, reply: bytes) -> None:
        self._numbered, current = transaction != 0, self._current
        if self._connection and self._connection.replies > self._trusted_replies:
            self._trusted_replies = math.inf
        if current and transaction == current.transaction and reply[0] in _ANY_UNIT:
            reply = current.request.body[:1] + reply[1:]
        unit = self._units.get(reply[0])
        answered = unit.answered_by(transaction, reply) if unit else None
        if unit and answered and answered.probe and answered is not current and not _gateway_fault(reply):
            self._rota.note_answer(unit)  # it was only slow
        if not current or not (answered or transaction in (0, current.transaction)):
            return
        if not unit or reply[0] != current.request.unit_id:
            current.stranger = current.stranger if answered else reply[0]
        elif not answered:
            self._finish(current, DeviceError(f"{current} sent a reply that does not fit the request"))
        elif answered is current or current.marker:
            self._take_reply(unit, current, reply)

    def _take_reply(self, unit: UnitState, exchange: Exchange, reply: bytes) -> None:
        if self.echo:
            self.echo.note_reply()
        if fault := _gateway_fault(reply):
            self._fall_silent(exchange, fault)
        else:
            unit.note_reply(exchange)
            self._rota.note_answer(unit)
            self._finish(exchange, reply)

    def _time_out(self) -> None:
        current = self._current
        if current and current.deadline > monotonic():
            self._watch_until(current.deadline)
            return
        self._watch_until(math.inf)
        if not current:
            return
        why = f"no reply in {current.device.timeout_s:g} s"
        if current.probe:
            why = "no reply, as from another unit on its line"
        elif not self._units[current.request.unit_id].silences:
            for unit in self._units.values():
                unit.suspect = unit.last_read is not None and not (unit.silences or unit.unanswered)
        if current.stranger is not None:
            why += f", but unit {current.stranger} answered; if that is this device, give it as `unit_id`"
        self._fall_silent(current, why)
        if not self.device.serial:
            self._drop(why)  # it may be half open or out of step, and a gateway must not keep a queue of probes

    def _fall_silent(self, exchange: Exchange, why: str) -> None:
        why = f"{exchange}: {why}"
        self._rota.note_silence(self._units[exchange.request.unit_id], why, exchange.device.timeout_s)
        self._finish(exchange, _MissedProbeError(why) if exchange.probe else DeviceError(why))

    def _finish(self, exchange: Exchange, outcome: bytes | DeviceError) -> None:
        self._current = None
        if exchange.reply.cancelled():
            pass
        elif isinstance(outcome, bytes):
            exchange.reply.set_result(outcome)
        else:
            exchange.reply.set_exception(outcome)
        self._rota.release()

    def _lose(self, why: str) -> None:
        if self._connection and self._connection.replies and not self.device.serial:
            self._trusted_replies, self._hangs_up = self._connection.replies, True
        self._drop(why)

    def _drop(self, why: str) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        if self._current:
            self._finish(self._current, LostError(why))


def _gateway_fault(reply: bytes) -> str | None:
    return _GATEWAY_FAULTS.get(reply[2]) if reply[1] & EXCEPTION else None
