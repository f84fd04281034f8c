"""Requests to one unit of a line."""

from collections.abc import Awaitable

from coolward.drivers.modbus.config import ModbusDevice
from coolward.drivers.modbus.line import Line, LostError
from coolward.drivers.modbus.wire import EXCEPTION, Request
from coolward.plugins import DeviceError

NO_FUNCTION, FAILURE = 1, 4  # exception codes up to 4 are about the request; the rest, about the device or its gateway
_REFUSALS = {
    1: "the device lacks this function",
    2: "the device has no such address",
    3: "the device refuses the value or the size",
    4: "the device reports a failure",
    6: "the device is busy",
}


class RefusedError(DeviceError):
    """An exception reply: the device is there, and did nothing."""

    def __init__(self, code: int) -> None:
        super().__init__(f"{_REFUSALS.get(code, 'the device refuses')} (Modbus exception {code})")
        self.code = code


class Unit:
    def __init__(self, line: Line, device: ModbusDevice) -> None:
        self.line, self.device = line, device
        self._closed = False
        line.join(device.unit_id)

    def ask(self, request: Request, turn: float, last_try: bool = False) -> Awaitable[bytes]:
        if self._closed:
            raise DeviceError("the link is closed")
        return self.line.ask(self.device, request, turn, last_try)

    async def fetch(self, read: Request, turn: float) -> bytes:
        try:
            return data_of(await self.ask(read, turn))
        except LostError:  # devices close connections that they find idle, and a read is safe to repeat
            return data_of(await self.ask(read, turn, last_try=True))

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.line.leave()


def data_of(reply: bytes) -> bytes:
    if reply[1] & EXCEPTION:
        raise RefusedError(reply[2])
    return reply[3:]
