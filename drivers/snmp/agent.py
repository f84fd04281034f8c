"""One agent, and the only requests that coolward ever sends it: a get and, to list its points, a get-bulk."""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pyasn1.type import univ
from pysnmp.proto.api import v2c

from coolward.drivers.common.batches import RefusedError, TooMuchError
from coolward.drivers.common.datagrams import Channel, Pacer, SilenceError
from coolward.drivers.snmp.client import Client, OutOfStepError
from coolward.drivers.snmp.config import SnmpDevice
from coolward.drivers.snmp.credentials import load_tables
from coolward.plugins import DeviceError

Value = float | bytes  # a number, or text

_TOO_BIG, _NOT_AUTHORISED = 1, 16
_OPAQUE_FLOATS = {(b"\x9f\x78\x04", 7): ">f", (b"\x9f\x79\x08", 11): ">d"}  # Net-SNMP's extension
_IF_SILENT = {
    "2c": "an agent also ignores a wrong community",
    "3": "an agent may also ignore a wrong privacy_password or `privacy`",
}


class Agent:
    def __init__(self, device: SnmpDevice, pacer: Pacer) -> None:
        self._device = device
        self._channel = Channel(device.host, device.port, device.timeout_s, pacer, any_port=True)
        self._pacer = pacer
        self._client: Client | None = None

    async def get(self, oids: Sequence[str]) -> list[Value | str]:
        values = await self._values(oids)
        if [str(oid) for oid, _ in values] != list(oids):
            raise TooMuchError("the agent answers with something else than was asked for")
        return [plain(value) for _, value in values]

    async def after(self, oid: str, count: int) -> list[tuple[tuple[int, ...], Value | str]]:
        """Up to `count` of the objects that follow an OID."""
        values = await self._values([oid], count)
        return [(tuple(oid), plain(value)) for oid, value in values if value.tagSet != v2c.EndOfMibView.tagSet]

    async def _values(self, oids: Sequence[str], following: int = 0) -> list[Any]:
        try:
            status, values = await self._ask(oids, following)
        except SilenceError as error:
            raise SilenceError(f"{error}; {_IF_SILENT[self._device.version]}") from None
        if status == _NOT_AUTHORISED:
            self._client = None
            raise DeviceError("the agent does not let these credentials read")
        if status:
            refusal = TooMuchError if status == _TOO_BIG else RefusedError
            raise refusal(f"the agent reports {status.prettyPrint()}")
        return values

    async def close(self) -> None:
        await self._channel.close()

    async def _ask(self, oids: Sequence[str], following: int) -> tuple[Any, list[Any]]:
        # Forgotten after a failure, so that mended or renewed secrets need no restart.
        client, self._client = self._client, None
        if client:
            with suppress(OutOfStepError):  # a replaced agent is met afresh, in the same poll
                reply, self._client = await client.get(oids, following), client
                return reply
        tables = await load_tables(self._device)
        await self._pacer.wait()
        client = Client(tables, self._channel)
        reply, self._client = await client.get(oids, following), client
        return reply


def plain(value: Any) -> Value | str:
    """The value or, as a string, why there is none."""
    if isinstance(value, univ.Integer):  # also counters, gauges and time ticks
        return float(value)
    if isinstance(value, univ.Null):  # also noSuchObject, noSuchInstance and endOfMibView
        return "the agent has no such object"
    if value.tagSet == v2c.OctetString.tagSet:
        return bytes(value)
    body = bytes(value) if isinstance(value, v2c.Opaque) else b""
    layout = _OPAQUE_FLOATS.get((body[:3], len(body)))
    real: float = struct.unpack(layout, body[3:])[0] if layout else math.nan
    return real if math.isfinite(real) else "it holds no finite number"
