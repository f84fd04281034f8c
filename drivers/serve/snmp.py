"""The room's sensors as a read-only SNMP v2c agent: a table with a column of names and one of whole numbers."""

import asyncio
import bisect
import contextlib
import math
from collections.abc import AsyncIterator
from typing import Any, cast

from pyasn1.codec.ber import decoder, encoder
from pyasn1.error import PyAsn1Error
from pysnmp.proto.api import v2c

from coolward.drivers.serve.room import HOST, Served, ServedRoom

_ENTRY: tuple[int, ...] = (1, 3, 6, 1, 4, 1, 32473, 1, 1)  # RFC 5612 keeps this enterprise number for examples
_NAMES, _READINGS = (*_ENTRY, 2), (*_ENTRY, 3)
_MOST_FOLLOWING = 25
_COMMUNITY, _CREDENTIALS = "public", "sim-serve-snmp.credentials"
_SCALES = {"C": 0.1, "%": 0.1, "kW": 0.001, "Pa": 0.1, "": 1}


class _Agent(asyncio.DatagramProtocol):
    def __init__(self, room: ServedRoom) -> None:
        self._room = room
        sensors = [index for index, value in enumerate(room.values) if not value.knob]
        self._objects = {(*column, index + 1): index for column in (_NAMES, _READINGS) for index in sensors}
        self._in_order = list(self._objects)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, sender: Any) -> None:
        with contextlib.suppress(PyAsn1Error):
            message = decoder.decode(data, v2c.Message())[0]
            request = v2c.apiMessage.get_pdu(message)
            if bytes(message["community"]) == _COMMUNITY.encode() and (answers := self._answers(request)):
                reply = v2c.apiMessage.get_response(message)
                v2c.apiPDU.set_varbinds(v2c.apiMessage.get_pdu(reply), answers)
                self._transport.sendto(encoder.encode(reply), sender)

    def _answers(self, request: Any) -> list[tuple[Any, Any]]:
        """To a get, or to a get-next or get-bulk of one OID."""
        oids = [tuple(oid) for oid, _ in v2c.apiPDU.get_varbinds(request)]
        if isinstance(request, v2c.GetRequestPDU):
            return [(oid, self._value(oid)) for oid in oids]
        is_bulk = isinstance(request, v2c.GetBulkRequestPDU)
        if len(oids) != 1 or not (is_bulk or isinstance(request, v2c.GetNextRequestPDU)):
            return []
        count = min(int(request["max-repetitions"]), _MOST_FOLLOWING) if is_bulk else 1
        first = bisect.bisect(self._in_order, oids[0])
        following = [(oid, self._value(oid)) for oid in self._in_order[first : first + count]]
        return following or [(oids[0], v2c.EndOfMibView(""))]

    def _value(self, oid: tuple[int, ...]) -> Any:
        """A sensor that has dropped out is missing from the column."""
        if (index := self._objects.get(oid)) is not None and oid[:-1] == _NAMES:
            return v2c.OctetString(self._room.values[index].label.name.encode())
        if index is None or math.isnan(number := self._room.read()[index]):
            return v2c.NoSuchInstance("")
        return v2c.Integer(round(number / _SCALES[self._room.values[index].unit]))


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: _Agent(room), (HOST, port))
    with contextlib.closing(transport):
        device = {"driver": "snmp", "host": HOST, "port": port, "version": "2c", "credentials": _CREDENTIALS}
        points = [
            None if value.knob else {"oid": ".".join(map(str, (*_READINGS, index + 1))), "scale": _SCALES[value.unit]}
            for index, value in enumerate(room.values)
        ]
        yield Served(device, points, {_CREDENTIALS: f"community: {_COMMUNITY}\n"})
