"""The room as Modbus TCP unit 1: sensors in input registers, setpoints in holding registers."""

import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from typing import Any

import numpy as np
from pymodbus import DataType, ExcCodes, SimData, SimDevice
from pymodbus.server import ModbusTcpServer

from coolward.drivers.serve.room import HOST, Served, ServedRoom
from coolward.plugins import CoolwardError

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)

_NO_READING = 32767
_READ_INPUT = 4
_BIT_FUNCTIONS = (1, 2, 5, 15)


class _Registers:
    """The input registers hold the int16 values and then the float32 ones, which are the meters."""

    def __init__(self, room: ServedRoom) -> None:
        self._room = room
        values = room.values
        self._setpoints = [index for index, value in enumerate(values) if value.knob]
        self._meters = [index for index, value in enumerate(values) if value.unit == "kW"]
        self._sensors = [index for index, value in enumerate(values) if not value.knob and value.unit != "kW"]
        self._scale = np.array([1 if not v.unit or (v.knob and v.unit == "%") else 0.1 for v in values])
        self.holding, self.input = len(self._setpoints), len(self._sensors) + 2 * len(self._meters)

    def points(self) -> list[dict[str, Any]]:
        points: dict[int, dict[str, Any]] = {}
        for table, indexes in (("holding", self._setpoints), ("input", self._sensors)):
            for address, index in enumerate(indexes):
                scale = {"scale": 0.1} if self._scale[index] != 1 else {}
                points[index] = {table: address, "type": "int16", **scale}
                if self._room.values[index].signal == "inlet":  # the sensors that a scenario can drop
                    points[index]["invalid"] = [_NO_READING]
        for number, index in enumerate(self._meters):
            points[index] = {"input": len(self._sensors) + 2 * number, "type": "float32"}
        return [points[index] for index in sorted(points)]

    async def answer(
        self, function: int, _start: int, address: int, _count: int, registers: list[int], written: Sequence[int] | None
    ) -> ExcCodes | None:
        if function in _BIT_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        if written:
            if address + len(written) > self.holding:
                return ExcCodes.ILLEGAL_ADDRESS
            counts = np.array(written, np.uint16).view(np.int16)
            for index, count in zip(self._setpoints[address:], counts, strict=False):
                self._room.write(index, round(float(count * self._scale[index]), 1))
        elif function == _READ_INPUT:
            meters = self._room.read()[self._meters].astype(">f4").view(">u2")
            registers[: self.input] = self._counts(self._sensors) + meters.tolist()
        else:
            registers[: self.holding] = self._counts(self._setpoints)
        return None

    def _counts(self, indexes: list[int]) -> list[int]:
        counts = np.nan_to_num(self._room.read()[indexes] / self._scale[indexes], nan=_NO_READING)
        return list(counts.round().clip(-32768, _NO_READING).astype(np.int16).view(np.uint16).tolist())


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    registers = _Registers(room)
    if registers.input > 0x10000:
        raise CoolwardError(f"The room needs {registers.input} Modbus registers, of 65536. Serve a smaller one.")
    bits = [SimData(0, datatype=DataType.BITS)]
    holding, inputs = (
        [SimData(0, count, datatype=DataType.REGISTERS)] for count in (registers.holding, registers.input)
    )
    server = ModbusTcpServer(SimDevice(1, (bits, bits, holding, inputs), action=registers.answer), address=(HOST, port))
    await server.serve_forever(background=True)
    try:
        yield Served({"driver": "modbus", "host": HOST, "port": port, "unit_id": 1}, registers.points())
    finally:
        await server.shutdown()
