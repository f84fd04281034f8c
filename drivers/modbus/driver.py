"""The Modbus driver."""

from collections import defaultdict
from collections.abc import Sequence
from time import monotonic

from coolward.drivers.modbus.config import ModbusDevice, ModbusPoint
from coolward.drivers.modbus.line import Line
from coolward.drivers.modbus.reads import Reader, ScalingReader
from coolward.drivers.modbus.unit import Unit
from coolward.drivers.modbus.writes import Writer
from coolward.plugins import CoolwardError, Reading

_PORT_KEYS = ("baud", "parity", "stop_bits")


class ModbusLink:
    def __init__(self, unit: Unit, writer: Writer, points: Sequence[ModbusPoint]) -> None:
        self._unit, self._writer = unit, writer
        self._reader = (ScalingReader if any(point.scale_is for point in points) else Reader)(unit, points)

    @property
    def sharers(self) -> int:
        return self._unit.line.links

    async def read(self) -> Reading:
        return await self._reader.read(monotonic())

    async def write(self, point: ModbusPoint, raw: float) -> float:
        return await self._writer.write(self._unit, point, raw)

    async def close(self) -> None:
        self._unit.close()


class ModbusDriver:
    """Modbus TCP, RTU on a serial port, and RTU over TCP. Devices at one address share a connection."""

    Device = ModbusDevice
    Point = ModbusPoint

    def __init__(self) -> None:
        self._lines: dict[object, Line] = {}
        self._writers: dict[object, Writer] = defaultdict(Writer)

    def link(self, device: ModbusDevice, points: Sequence[ModbusPoint]) -> ModbusLink:
        place = device.serial.resolve() if device.serial else (device.host, device.port)
        line = self._lines.get(place)
        if not line or not line.links:
            line = self._lines[place] = Line(device)
        if any(getattr(device, key) != getattr(line.device, key) for key in (_PORT_KEYS if device.serial else ["rtu"])):
            same = "baud, parity and stop_bits" if device.serial else "framing"
            raise CoolwardError(f"The devices at {device.where} share a line. Give them the same {same}.")
        return ModbusLink(Unit(line, device), self._writers[place, device.unit_id], points)
