"""The room as one BACnet/IP device: sensors as inputs, and setpoints as analog values with a priority array."""

import contextlib
import math
import socket
from collections.abc import AsyncIterator
from typing import Any

from bacpypes3.app import Application
from bacpypes3.basetypes import BinaryPV, Reliability
from bacpypes3.ipv4.link import NormalLinkLayer
from bacpypes3.local.analog import AnalogInputObject, AnalogValueObject, AnalogValueObjectCmd
from bacpypes3.local.binary import BinaryInputObject
from bacpypes3.local.device import DeviceObject
from bacpypes3.pdu import IPv4Address
from bacpypes3.primitivedata import Real

from coolward.drivers.serve.room import HOST, Served, ServedRoom, Value

_UNITS = {"C": "degrees-celsius", "%": "percent", "kW": "kilowatts"}


class _Device(Application):  # type: ignore[misc]
    """Brings an object up to date whenever a request names it."""

    room: ServedRoom

    def get_object_id(self, identifier: Any) -> Any:
        found = super().get_object_id(identifier)
        if isinstance(found, AnalogValueObjectCmd):
            # Past the priority array, since another protocol may have moved the setpoint.
            AnalogValueObject.__setattr__(found, "presentValue", Real(float(self.room.read()[identifier[1]])))
        elif isinstance(found, AnalogInputObject | BinaryInputObject):
            number = float(self.room.read()[identifier[1]])
            found.reliability = Reliability.noSensor if math.isnan(number) else Reliability.noFaultDetected
            if not math.isnan(number):
                found.presentValue = Real(number) if isinstance(found, AnalogInputObject) else BinaryPV(int(number))
        return found

    async def do_WritePropertyRequest(self, request: Any) -> None:
        await super().do_WritePropertyRequest(request)
        if isinstance(found := super().get_object_id(request.objectIdentifier), AnalogValueObjectCmd):
            self.room.write(request.objectIdentifier[1], round(found.presentValue, 3))


def _object(index: int, value: Value, number: float) -> Any:
    """Its instance is its place among the room's values."""
    keys = {"objectName": value.name, "statusFlags": [0, 0, 0, 0]}
    if not value.unit:
        return BinaryInputObject(objectIdentifier=("binary-input", index), presentValue=0, **keys)
    kind, name = (AnalogValueObjectCmd, "analog-value") if value.knob else (AnalogInputObject, "analog-input")
    return kind(objectIdentifier=(name, index), presentValue=number, units=_UNITS[value.unit], **keys)


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    objects = [_object(index, value, float(room.read()[index])) for index, value in enumerate(room.values)]
    itself = DeviceObject(objectIdentifier=("device", 1), objectName=f"coolward: {room.simulation.site.name}")
    device = _Device.from_object_list([itself, *objects])
    device.room = room
    # A socket of our own, since the library's may broadcast. A network of one address has no broadcasts to hear.
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((HOST, port))
        address = IPv4Address(f"{HOST}/32:{port}")
        link = NormalLinkLayer(address, bind_socket=listener)
        device.nsap.bind(link, address=address)
        try:
            points = [{"object": str(each.objectIdentifier).replace(",", ":")} for each in objects]
            yield Served({"driver": "bacnet", "host": HOST, "port": port}, points)
        finally:
            link.close()
