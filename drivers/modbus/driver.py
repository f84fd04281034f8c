"""The Modbus driver: block reads that learn their way round holes, and writes that are sent once and read back."""

import math
from collections.abc import Awaitable, Sequence

import numpy as np

from coolward.drivers.common.numbers import nearest
from coolward.drivers.modbus.config import ModbusDevice, ModbusPoint
from coolward.drivers.modbus.line import Line, LostError
from coolward.drivers.modbus.registers import Block, Image, encode
from coolward.drivers.modbus.wire import EXCEPTION, Request, write_request
from coolward.plugins import CoolwardError, DeviceError, Reading

_NO_FUNCTION, _FAILURE = 1, 4  # the codes up to 4 are about the request; the rest, about the device or its gateway
_REFUSALS = {
    1: "the device lacks this function",
    2: "the device has no such address",
    3: "the device refuses the value or the size",
    4: "the device reports a failure",
    6: "the device is busy",
}
_LINE_KEYS = ("rtu", "baud", "parity", "stop_bits")


class RefusedError(DeviceError):
    """An exception reply: the device is there, and did nothing."""

    def __init__(self, code: int) -> None:
        super().__init__(f"{_REFUSALS.get(code, 'the device refuses')} (Modbus exception {code})")
        self.code = code


class ModbusLink:
    _image: Image
    _blocks: list[Block]  # in the order of reading, and split where the device has refused one
    _failing: set[Block]  # those that went unanswered when they were last asked for

    def __init__(self, line: Line, device: ModbusDevice, points: Sequence[ModbusPoint]) -> None:
        self._line, self._device, self._points = line, device, points
        self._plan(device.widest_gap)
        self._gaps_proven = not any(block.crosses_gap for block in self._blocks)
        self._single_writes = [6, 16]  # the one that the device last took comes first
        self._closed = False
        line.links += 1

    async def read(self) -> Reading:
        if self._failing and not self._gaps_proven:
            await self._try_gaps()
        faults = await self._read_blocks()
        raw = self._image.decode()
        if faults or not np.isfinite(raw).all():
            if len(faults) == len(raw):  # a device that is starting up refuses all, which says nothing of its holes
                self._blocks, self._failing = list(self._image.blocks), set()
            faults = dict.fromkeys(np.flatnonzero(~np.isfinite(raw)).tolist(), "not a finite number") | faults
            raw[list(faults)] = np.nan
        return Reading(raw, faults)

    async def write(self, point: ModbusPoint, raw: float) -> float:
        if not point.writable:
            raise DeviceError(f"{point.location} cannot be written")
        value = nearest(raw, point.held_as, point.location)
        try:
            await self._send(point, encode(point, value))
        except RefusedError:
            raise
        except DeviceError:
            if await self._read_back(point) != value:  # else only the acknowledgement was lost
                raise
            return float(value)
        return await self._read_back(point)

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._line.links -= 1
            if not self._line.links:
                self._line.close()

    def _plan(self, max_gap: int) -> None:
        self._image = Image(self._device.unit_id, self._points, self._device.max_block, max_gap)
        self._blocks = list(self._image.blocks)
        self._failing = set()

    async def _try_gaps(self) -> None:
        """Some devices fall silent at an address that they lack. They answer for one point, and not across a gap."""
        if wide := next((block for block in self._blocks if block.crosses_gap and block in self._failing), None):
            [lone] = Image(self._device.unit_id, [self._points[wide.spans[0].point]]).blocks
            await self._ask(lone.request, urgent=False)
            try:
                await self._ask(wide.request, urgent=False)
            except DeviceError:
                self._plan(max_gap=0)
            self._gaps_proven = True

    async def _read_blocks(self) -> dict[int, str]:
        faults: dict[int, str] = {}
        blocks, done = self._blocks, 0
        while done < len(blocks):
            block = blocks[done]
            try:
                self._image.store(block, await self._fetch(block))
                self._failing.discard(block)
            except DeviceError as error:
                if not isinstance(error, RefusedError) or error.code > _FAILURE:
                    return faults | self._give_up(done, error)
                if error.code != _NO_FUNCTION and (halves := block.halves()):
                    blocks[done : done + 1] = halves
                    continue
                faults |= {span.point: str(error) for span in block.spans}
            done += 1
        return faults

    def _give_up(self, done: int, error: DeviceError) -> dict[int, str]:
        """A block that goes unanswered fails the poll. It is then read last, so that next time it fails alone."""
        block = self._blocks.pop(done)
        self._blocks.append(block)
        if not done or block not in self._failing:
            self._failing.add(block)
            raise error
        return {span.point: str(error) for unread in self._blocks[done:] for span in unread.spans}

    async def _send(self, point: ModbusPoint, registers: list[int]) -> None:
        async def send(function: int) -> None:
            _data(await self._ask(write_request(self._device.unit_id, function, point.address, registers), urgent=True))

        if function := 5 if point.table == "coil" else 16 if point.words > 1 else point.write_function:
            await send(function)
            return
        usual, other = self._single_writes
        try:
            await send(usual)
        except RefusedError as error:
            if error.code != _NO_FUNCTION:
                raise
            await send(other)
            self._single_writes = [other, usual]

    async def _read_back(self, point: ModbusPoint) -> float:
        image = Image(self._device.unit_id, [point])
        [block] = image.blocks
        try:
            image.store(block, await self._fetch(block, urgent=True))
        except DeviceError:
            return math.nan
        return float(image.decode()[0])

    async def _fetch(self, block: Block, urgent: bool = False) -> bytes:
        try:
            return _data(await self._ask(block.request, urgent))
        except LostError:  # devices close connections that they find idle, and a read is safe to repeat
            return _data(await self._ask(block.request, urgent))

    def _ask(self, request: Request, urgent: bool) -> Awaitable[bytes]:
        if self._closed:
            raise DeviceError("the link is closed")
        return self._line.ask(self._device, request, urgent)


def _data(reply: bytes) -> bytes:
    if reply[1] & EXCEPTION:
        raise RefusedError(reply[2])
    return reply[3:]


class ModbusDriver:
    """Modbus TCP, RTU on a serial port, and RTU over TCP. Devices at one address share a connection."""

    Device = ModbusDevice
    Point = ModbusPoint

    def __init__(self) -> None:
        self._lines: dict[object, Line] = {}

    def link(self, device: ModbusDevice, points: Sequence[ModbusPoint]) -> ModbusLink:
        place = device.serial.resolve() if device.serial else (device.host, device.port)
        line = self._lines.get(place)
        if not line or not line.links:
            line = self._lines[place] = Line(device)
        if any(getattr(device, key) != getattr(line.device, key) for key in _LINE_KEYS):
            raise CoolwardError(
                f"The devices at {device.where} share a line. Give them the same framing, baud, parity and stop_bits."
            )
        return ModbusLink(line, device, points)
