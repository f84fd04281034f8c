"""The Modbus driver: block reads that learn their way round holes, and writes that are sent once and read back."""

import math
from collections.abc import Sequence

import numpy as np

from coolward.drivers.modbus.config import ModbusDevice, ModbusPoint
from coolward.drivers.modbus.line import Line, LostError
from coolward.drivers.modbus.registers import Block, Image, encode
from coolward.drivers.modbus.wire import EXCEPTION, Request, write_request
from coolward.drivers.numbers import nearest
from coolward.plugins import CoolwardError, DeviceError, Reading

_NO_FUNCTION, _NO_ADDRESS, _BAD_VALUE, _FAILURE = 1, 2, 3, 4
_REFUSALS = {
    _NO_FUNCTION: "the device lacks this function",
    _NO_ADDRESS: "the device has no such address",
    _BAD_VALUE: "the device refuses the value or the size",
    _FAILURE: "the device reports a failure",
    6: "the device is busy",
}
_LINE_KEYS = ("rtu", "baud", "parity", "stop_bits")


class RefusedError(DeviceError):
    """An exception reply: the device is there, and did nothing."""

    def __init__(self, code: int) -> None:
        super().__init__(f"{_REFUSALS.get(code, 'the device refuses')} (Modbus exception {code})")
        self.code = code


class ModbusLink:
    def __init__(self, line: Line, device: ModbusDevice, points: Sequence[ModbusPoint]) -> None:
        self._line, self._device = line, device
        self._image = Image(device.unit_id, points, device.max_block, device.max_gap)
        self._blocks = list(self._image.blocks)
        self._failing: set[Block] = set()
        self._single_writes = [6, 16]  # the one that the device last took comes first
        self._closed = False
        line.links += 1

    async def read(self) -> Reading:
        faults: dict[int, str] = {}
        blocks, done = self._blocks, 0
        while done < len(blocks):
            block = blocks[done]
            try:
                self._image.store(block, await self._fetch(block))
                self._failing.discard(block)
            except DeviceError as error:
                code = error.code if isinstance(error, RefusedError) else None
                if code in (_NO_ADDRESS, _BAD_VALUE) and (halves := block.halves()):
                    blocks[done : done + 1] = halves
                    continue
                if code not in (_NO_FUNCTION, _NO_ADDRESS, _BAD_VALUE, _FAILURE):
                    faults |= self._give_up(done, error)
                    break
                faults |= {span.point: str(error) for span in block.spans}
            done += 1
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

    def _give_up(self, done: int, error: DeviceError) -> dict[int, str]:
        """A block that goes unanswered fails the poll. It is then read last, so that next time it fails alone."""
        block = self._blocks.pop(done)
        self._blocks.append(block)
        if not done or block not in self._failing:
            self._failing.add(block)
            raise error
        return {span.point: str(error) for unread in self._blocks[done:] for span in unread.spans}

    async def _send(self, point: ModbusPoint, registers: list[int]) -> None:
        def request(function: int) -> Request:
            return write_request(self._device.unit_id, function, point.address, registers)

        if function := 5 if point.table == "coil" else 16 if point.words > 1 else point.write_function:
            await self._ask(request(function), urgent=True)
            return
        usual, other = self._single_writes
        try:
            await self._ask(request(usual), urgent=True)
        except RefusedError as error:
            if error.code != _NO_FUNCTION:
                raise
            await self._ask(request(other), urgent=True)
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
            return (await self._ask(block.request, urgent))[3:]
        except LostError:  # devices close connections that they find idle, and a read is safe to repeat
            return (await self._ask(block.request, urgent))[3:]

    async def _ask(self, request: Request, urgent: bool) -> bytes:
        if self._closed:
            raise DeviceError("the link is closed")
        reply = await self._line.ask(self._device, request, urgent)
        if reply[1] & EXCEPTION:
            raise RefusedError(reply[2])
        return reply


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
