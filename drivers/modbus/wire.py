"""Requests, frames and connections: all that the driver takes from pymodbus, whose API moves with each release.

Its client is left out. It repeats writes, lets one dead unit stall a gateway and hands a late reply to the next
request, and it spends more time unpacking registers than the rest of a poll takes.
"""

import asyncio
import errno
import logging
import termios
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple, cast

from pymodbus.framer.base import FramerRTU, FramerSocket
from pymodbus.pdu import data_message as pdu
from pymodbus.transport.serialtransport import create_serial_connection

from coolward.drivers.common.reasons import reason
from coolward.drivers.modbus.config import BIT_TABLES, ModbusDevice, Table
from coolward.drivers.modbus.echo import Echo
from coolward.plugins import DeviceError

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it logs each byte of line noise

_READS: dict[Table, type[pdu.PDUreadCoils | pdu.PDUreadHoldingRegisters]] = {
    "coil": pdu.PDUreadCoils,
    "discrete": pdu.PDUreadDiscreteInputs,
    "holding": pdu.PDUreadHoldingRegisters,
    "input": pdu.PDUreadInputRegisters,
}
_REGISTER_WRITES = {6: pdu.PDUwriteSingleRegister, 16: pdu.PDUwriteMultipleRegisters}
EXCEPTION = 0x80  # added to the function code of a refusal

_BITS_PER_BYTE, _LONGEST_FRAME, _CHECKSUM = 11, 256, 2
_GAP_BYTES, _LEAST_GAP_S = 3.5, 0.00175  # between two RTU frames, by the standard
_BURST_BYTES, _BURST_S = 32, 0.05  # an adapter hands a frame over in bursts, with at most this between them
_TURNAROUND_NOISE = b"\x00\xff"  # what a line with no bias resistors shows as a sender lets go of it
_SERIAL_CURES = {
    errno.EACCES: "add the user to the port's group, usually dialout",
    errno.EPERM: "the service may not open this kind of device; install the unit of `coolward sample unit` again",
    errno.EAGAIN: "another program, or a running coolward, has the port",
}


class Request(NamedTuple):
    """A body, like a reply's, is the unit id, the function code and the data."""

    unit_id: int
    body: bytes
    reply_head: bytes  # how the right reply starts: with its byte count, or with the echo of a write
    reply_size: int
    unlike: Callable[[], "Request"] | None = None  # makes a read whose reply cannot be taken for this read's

    @property
    def is_read(self) -> bool:
        return self.unlike is not None

    @property
    def wire_bits(self) -> int:
        """Of the request and its reply, on a serial line."""
        return (len(self.body) + self.reply_size + 2 * _CHECKSUM) * _BITS_PER_BYTE

    def fits(self, reply: bytes) -> bool:
        if len(reply) == self.reply_size and reply.startswith(self.reply_head):
            return True
        return len(reply) == 3 and reply[1] == self.body[1] | EXCEPTION


def read_request(unit_id: int, table: Table, address: int, count: int) -> Request:
    body = _READS[table](True, unit_id, address=address, count=count).to_bytes()
    size = (count + 7) // 8 if table in BIT_TABLES else 2 * count
    shortest = 8 if table in BIT_TABLES else 1
    other_count = 1 if count > shortest else shortest + 1
    head = body[:2] + bytes([size])
    return Request(unit_id, body, head, 3 + size, lambda: read_request(unit_id, table, address, other_count))


def write_request(unit_id: int, function: int, address: int, registers: Sequence[int]) -> Request:
    if function == 5:
        body = pdu.PDUwriteSingleCoil(True, unit_id, address=address, bits=[any(registers)]).to_bytes()
    else:
        body = _REGISTER_WRITES[function](True, unit_id, address=address, registers=registers).to_bytes()
    return Request(unit_id, body, body[:6], 6)


class Connection(asyncio.BufferedProtocol):
    """A socket or serial port. It reports each reply with its transaction id, which is 0 if it has none."""

    def __init__(
        self,
        device: ModbusDevice,
        echo: Echo | None,
        on_reply: Callable[[int, bytes], None],
        on_lost: Callable[[str], None],
    ) -> None:
        self._device, self._on_reply, self._on_lost = device, on_reply, on_lost
        self._rtu, self._echo = device.rtu, echo
        self._framer = (FramerRTU if device.rtu else FramerSocket)(False, None)
        self._transport: asyncio.Transport | None = None
        self._inbox = bytearray(1024)  # or asyncio would allocate 256 KiB for each reply
        self._partial = b""  # the start of a frame
        self._noise = b""
        self.heard_at = 0.0  # its last byte, of a reply or not
        self.replies = 0

    async def open(self) -> None:
        device, loop = self._device, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(device.timeout_s):
                if device.serial:
                    parity = device.parity[0].upper()
                    self._transport, _ = await create_serial_connection(
                        loop, lambda: self, str(device.serial), device.baud, 8, parity, device.stop_bits
                    )
                    await asyncio.sleep(0)  # the port starts to listen in the loop's next turn
                else:
                    self._transport, _ = await loop.create_connection(lambda: self, cast(str, device.host), device.port)
        except (OSError, ValueError, termios.error) as error:
            cure = _SERIAL_CURES.get(getattr(error, "errno", 0)) if device.serial else None
            raise DeviceError(
                f"cannot connect to {device.where}: {reason(error)}" + (f"; {cure}" if cure else "")
            ) from error
        self.heard_at = monotonic()

    async def fall_quiet(self, device: ModbusDevice) -> None:
        """Waits for the gap between frames, and for the end of a late reply. Endless noise is talked over."""
        byte_s = _BITS_PER_BYTE / device.baud
        gap_s = max(device.pause_s, max(_GAP_BYTES * byte_s, _LEAST_GAP_S) if self._rtu else 0)
        mid_frame_s = max(gap_s, _BURST_S + _BURST_BYTES * byte_s if self._rtu else 0)
        latest = monotonic() + _LONGEST_FRAME * byte_s + mid_frame_s
        while True:
            quiet_at = self.heard_at + (mid_frame_s if len(self._partial) > _CHECKSUM else gap_s)
            if (wait_s := min(quiet_at, latest) - monotonic()) <= 0:
                return
            await asyncio.sleep(wait_s)

    def send(self, transaction: int, request: Request) -> None:
        if self._transport:
            frame, self._partial = self._framer.intern_encode(request.body, transaction), b""
            if self._echo:
                self._noise = _TURNAROUND_NOISE.replace(frame[:1], b"")
                self._echo.expect(frame, same_as_reply=request.body == request.reply_head)
            self._transport.write(frame)

    def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.abort()

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._inbox

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(self._inbox[:nbytes])

    def data_received(self, data: bytes | bytearray) -> None:
        rest, replies, self.heard_at = self._partial + data, [], monotonic()
        if self._echo:
            rest = self._echo.remove_from(rest).lstrip(self._noise)
            if self._echo.may_be_arriving(rest):
                self._partial = rest
                return
        while rest:
            used, _, transaction, body = self._framer.intern_decode(rest)
            if not used:
                break
            if body:
                replies.append((transaction, body))
            elif not self._rtu:  # a stream has no way back to the start of a frame
                self._on_lost(f"{self._device.where} sent something other than Modbus TCP")
                return
            rest = rest[used:]
        self._partial = rest[-self._framer.MAX_SIZE :]
        self.replies += len(replies)
        for transaction, body in replies:
            self._on_reply(transaction, body)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._transport:
            self._on_lost(f"lost {self._device.where}: {reason(exc) if exc else 'it closed the connection'}")
