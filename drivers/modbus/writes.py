"""Writes that are sent once and read back."""

import asyncio
import math
from time import monotonic
from typing import NamedTuple

from coolward.drivers.common.numbers import nearest
from coolward.drivers.common.rota import WRITE
from coolward.drivers.modbus.bit_fields import BitField
from coolward.drivers.modbus.config import ModbusPoint
from coolward.drivers.modbus.registers import Image, encode
from coolward.drivers.modbus.unit import NO_FUNCTION, RefusedError, Unit, data_of
from coolward.drivers.modbus.wire import write_request
from coolward.plugins import DeviceError

_SHOWS_WITHIN_S = 30  # a gateway with a cache shows a write only once it has polled the unit again


class _Unshown(NamedTuple):
    before: int
    sent: int
    until: float


class Writer:
    """One for each unit of a line, whatever names the site file gives it, since its fields may share a register."""

    def __init__(self) -> None:
        self._single_writes = [6, 16]  # the one that the device last took comes first
        self._changing_a_field = asyncio.Lock()
        self._unshown: dict[int, dict[BitField, _Unshown]] = {}  # by address

    async def write(self, unit: Unit, point: ModbusPoint, raw: float) -> float:
        if not point.writable:
            raise DeviceError(f"{point.location} cannot be written")
        value = nearest(raw, point.held_as, point.location)
        if field := point.field:
            low, high = field.limits
            if not low <= value <= high:
                raise DeviceError(f"{raw:g} does not fit {point.location}")
            async with self._changing_a_field:
                return await self._write_field(unit, point, field, int(value))
        if unit.line.echo and unit.line.echo.present is None:
            await _read_back(unit, point)  # to learn whether the line echoes
        return await self._write(unit, point, value, encode(point, value))

    async def _write_field(self, unit: Unit, point: ModbusPoint, field: BitField, value: int) -> float:
        """The other fields go back as just read or, where a write of ours does not show yet, as we sent them."""
        register = int(await _read(unit, point.container))
        unshown = self._unshown.setdefault(point.address, {})
        before = field.value_in(register)
        unshown.pop(field, None)
        for other, write in list(unshown.items()):
            if other.value_in(register) == write.before and monotonic() < write.until:
                register = other.placed_in(register, write.sent)
            else:
                del unshown[other]
        shown = await self._write(unit, point, value, encode(point.container, field.placed_in(register, value)))
        if shown != value:
            unshown[field] = _Unshown(before, value, monotonic() + _SHOWS_WITHIN_S)
        return shown

    async def _write(self, unit: Unit, point: ModbusPoint, value: float, registers: list[int]) -> float:
        try:
            await self._send(unit, point, registers)
        except RefusedError:
            raise
        except DeviceError:
            if await _read_back(unit, point) != value:  # else only the acknowledgement was lost
                raise
            return float(value)
        return await _read_back(unit, point)

    async def _send(self, unit: Unit, point: ModbusPoint, registers: list[int]) -> None:
        async def send(function: int) -> None:
            data_of(await unit.ask(write_request(unit.device.unit_id, function, point.address, registers), WRITE))

        if point.table == "coil":
            return await send(5)
        if function := 16 if point.words > 1 else point.write_function:
            return await send(function)
        usual, other = self._single_writes
        try:
            await send(usual)
        except RefusedError as error:
            if error.code != NO_FUNCTION:
                raise
            await send(other)
            self._single_writes = [other, usual]


async def _read(unit: Unit, point: ModbusPoint) -> float:
    image = Image(unit.device.unit_id, [point])
    [block] = image.blocks
    image.store(block, await unit.fetch(block.request, WRITE))
    return float(image.decode()[0])


async def _read_back(unit: Unit, point: ModbusPoint) -> float:
    try:
        return await _read(unit, point)
    except DeviceError:
        return math.nan
