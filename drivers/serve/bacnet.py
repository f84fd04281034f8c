"""The room as one BACnet/IP device: sensors as inputs, and setpoints and commands with a priority array."""

import contextlib
import math
import socket
from collections.abc import AsyncIterator
from typing import Any

from bacpypes3.app import Application
from bacpypes3.basetypes import BinaryPV, PropertyIdentifier, Reliability
from bacpypes3.errors import PropertyError
from bacpypes3.ipv4.link import NormalLinkLayer
from bacpypes3.local.analog import AnalogInputObject, AnalogValueObject, AnalogValueObjectCmd
from bacpypes3.local.binary import BinaryInputObject, BinaryOutputObject
from bacpypes3.local.device import DeviceObject
from bacpypes3.local.multistate import MultiStateInputObject
from bacpypes3.local.object import Object as LocalObject
from bacpypes3.pdu import IPv4Address
from bacpypes3.primitivedata import Real, Unsigned

from coolward.drivers.serve.naming import Label
from coolward.drivers.serve.room import HOST, Served, ServedRoom

_UNITS = {
    "C": "degrees-celsius",
    "F": "degrees-fahrenheit",
    "%": "percent",
    "%RH": "percent-relative-humidity",
    "kW": "kilowatts",
    "W": "watts",
    "Pa": "pascals",
    "A": "amperes",
    "h": "hours",
}


class _DeviceObject(DeviceObject):  # type: ignore[misc]
    """The library would build the whole object list anew for each item that is read."""

    _object_list: Any = None

    async def read_property(self, attr: Any, index: int | None = None) -> Any:
        if attr != PropertyIdentifier.objectList or index is None:
            return await super().read_property(attr, index)
        self._object_list = listed = self._object_list or self.objectList
        if index > len(listed):
            raise PropertyError("invalidArrayIndex")
        return listed[index - 1] if index else Unsigned(len(listed))


class _Device(Application):  # type: ignore[misc]
    """Brings an object up to date whenever a request names it."""

    room: ServedRoom

    def get_object_id(self, identifier: Any) -> Any:
        found = super().get_object_id(identifier)
        if found is None or found is self.device_object or identifier[1] >= len(self.room.values):
            return found
        number = self.room.values[identifier[1]].label.raw(float(self.room.read()[identifier[1]]))
        if isinstance(found, AnalogValueObjectCmd):
            # Past the priority array, since another protocol may have moved the setpoint.
            AnalogValueObject.__setattr__(found, "presentValue", Real(number))
        elif isinstance(found, BinaryOutputObject):
            LocalObject.__setattr__(found, "presentValue", BinaryPV(int(number)))
        else:
            found.reliability = Reliability.noSensor if math.isnan(number) else Reliability.noFaultDetected
            if not math.isnan(number):
                state = BinaryPV if isinstance(found, BinaryInputObject) else int
                found.presentValue = Real(number) if isinstance(found, AnalogInputObject) else state(int(number))
        return found

    async def do_WritePropertyRequest(self, request: Any) -> None:
        await super().do_WritePropertyRequest(request)
        found = super().get_object_id(request.objectIdentifier)
        if isinstance(found, AnalogValueObjectCmd | BinaryOutputObject):
            index = request.objectIdentifier[1]
            self.room.write(index, round(self.room.values[index].label.value(float(found.presentValue)), 3))


def _object(room: ServedRoom, index: int, label: Label, number: float) -> Any:
    """Its instance is its place among the room's values, and then its other points."""
    keys = {"objectName": label.name, "description": label.description, "statusFlags": [0, 0, 0, 0]}
    if label.states:
        states = {"numberOfStates": len(label.states), "stateText": list(label.states)}
        return MultiStateInputObject(objectIdentifier=("multi-state-input", index), presentValue=1, **states, **keys)
    is_setpoint = index < len(room.values) and room.values[index].knob
    if is_setpoint and not label.unit:
        return BinaryOutputObject(objectIdentifier=("binary-output", index), presentValue=BinaryPV(int(number)), **keys)
    if not label.unit:
        return BinaryInputObject(objectIdentifier=("binary-input", index), presentValue=0, **keys)
    units = _UNITS.get(label.unit, "no-units") if room.states_units else "no-units"
    kind, name = (AnalogValueObjectCmd, "analog-value") if is_setpoint else (AnalogInputObject, "analog-input")
    return kind(objectIdentifier=(name, index), presentValue=number, units=units, **keys)


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    live = [
        (value.label, value.label.raw(number)) for value, number in zip(room.values, room.read().tolist(), strict=True)
    ]
    objects = [_object(room, index, *each) for index, each in enumerate(live + room.others)]
    itself = _DeviceObject(objectIdentifier=("device", 1), objectName=f"coolward: {room.simulation.site.name}")
    device = _Device.from_object_list([itself, *objects])
    device.room = room
    # A socket of our own, since the library's may broadcast. A network of one address has no broadcasts to hear.
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((HOST, port))
        address = IPv4Address(f"{HOST}/32:{port}")
        link = NormalLinkLayer(address, bind_socket=listener)
        device.nsap.bind(link, address=address)
        try:
            points = [
                {"object": str(each.objectIdentifier).replace(",", ":")} | label.keys(with_unit=not room.states_units)
                for each, (label, _) in zip(objects, live, strict=False)
            ]
            yield Served({"driver": "bacnet", "host": HOST, "port": port}, points)
        finally:
            link.close()
