"""The room's sensors as a read-only SNMP v2c agent: one column of whole numbers."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator
from typing import Any, cast

from pyasn1.codec.ber import decoder, encoder
from pyasn1.error import PyAsn1Error
from pysnmp.proto.api import v2c

from coolward.drivers.serve.room import HOST, Served, ServedRoom

_COLUMN: tuple[int, ...] = (1, 3, 6, 1, 4, 1, 32473, 1)  # RFC 5612 keeps this enterprise number for examples
_COMMUNITY, _CREDENTIALS = "public", "sim-serve-snmp.credentials"
_SCALES = {"C": 0.1, "%": 0.1, "kW": 0.001, "": 1}


class _Agent(asyncio.DatagramProtocol):
    def __init__(self, room: ServedRoom) -> None:
        self._room = room
        self._sensors = {(*_COLUMN, index): index for index, value in enumerate(room.values) if not value.knob}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, sender: Any) -> None:
        with contextlib.suppress(PyAsn1Error):
            message = decoder.decode(data, v2c.Message())[0]
            request = v2c.apiMessage.get_pdu(message)
            if isinstance(request, v2c.GetRequestPDU) and bytes(message["community"]) == _COMMUNITY.encode():
                reply = v2c.apiMessage.get_response(message)
                answers = [(oid, self._value(tuple(oid))) for oid, _ in v2c.apiPDU.get_varbinds(request)]
                v2c.apiPDU.set_varbinds(v2c.apiMessage.get_pdu(reply), answers)
                self._transport.sendto(encoder.encode(reply), sender)

    def _value(self, oid: tuple[int, ...]) -> Any:
        """A sensor that has dropped out is missing from the column."""
        if (index := self._sensors.get(oid)) is None or math.isnan(number := self._room.read()[index]):
            return v2c.NoSuchInstance("")
        return v2c.Integer(round(number / _SCALES[self._room.values[index].unit]))


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: _Agent(room), (HOST, port))
    with contextlib.closing(transport):
        device = {"driver": "snmp", "host": HOST, "port": port, "version": "2c", "credentials": _CREDENTIALS}
        points = [
            None if value.knob else {"oid": ".".join(map(str, (*_COLUMN, index))), "scale": _SCALES[value.unit]}
            for index, value in enumerate(room.values)
        ]
        yield Served(device, points, {_CREDENTIALS: f"community: {_COMMUNITY}\n"})
