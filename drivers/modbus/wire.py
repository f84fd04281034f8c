"""Requests, frames and connections: all that the driver takes from pymodbus, whose API moves with each release.

Its client is left out. It repeats writes, lets one dead unit stall a gateway and hands a late reply to the next
request, and it spends more time unpacking registers than the rest of a poll takes.
"""

import asyncio
import logging
import termios
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from pymodbus.framer.base import FramerRTU, FramerSocket
from pymodbus.pdu import data_message as pdu
from pymodbus.transport.serialtransport import create_serial_connection

from coolward.drivers.common.reasons import reason
from coolward.drivers.modbus.config import BIT_TABLES, ModbusDevice, Table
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


class Request(NamedTuple):
    """A body, like a reply's, is the unit id, the function code and the data."""

    unit_id: int
    body: bytes
    reply_head: bytes  # how the right reply starts: with its byte count, or with the echo of a write
    reply_size: int
    unlike: Callable[[], "Request"] | None = None  # makes a read whose reply cannot be taken for this read's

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
        self, device: ModbusDevice, on_reply: Callable[[int, bytes], None], on_lost: Callable[[str], None]
    ) -> None:
        self._device, self._on_reply, self._on_lost = device, on_reply, on_lost
        self._rtu = device.rtu
        self._framer = (FramerRTU if device.rtu else FramerSocket)(False, None)
        self._transport: asyncio.Transport | None = None
        self._inbox = bytearray(1024)  # or asyncio would allocate 256 KiB for each reply
        self.partial = b""  # the start of a frame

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
            raise DeviceError(f"cannot connect to {device.where}: {reason(error)}") from error

    def send(self, transaction: int, body: bytes) -> None:
        if self._transport:
            self.partial = b""
            self._transport.write(self._framer.intern_encode(body, transaction))

    def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.abort()

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._inbox

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(self._inbox[:nbytes])

    def data_received(self, data: bytes | bytearray) -> None:
        rest, replies = self.partial + data, []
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
        self.partial = rest[-self._framer.MAX_SIZE :]
        for transaction, body in replies:
            self._on_reply(transaction, body)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._transport:
            self._on_lost(f"lost {self._device.where}: {reason(exc) if exc else 'it closed the connection'}")
