"""One agent, and the only request that coolward ever sends it: a get."""

import math
import re
import struct
from collections.abc import Sequence
from contextlib import suppress

from pysnmp.error import PySnmpError
from pysnmp.proto.rfc1905 import errorStatus

from coolward.drivers.batches import RefusedError, TooMuchError
from coolward.drivers.datagrams import Channel, SilenceError, Turns
from coolward.drivers.snmp import ber
from coolward.drivers.snmp.community import Community
from coolward.drivers.snmp.config import SnmpDevice
from coolward.drivers.snmp.user import OutOfStepError, User
from coolward.plugins import DeviceError

_TOO_BIG, _NOT_AUTHORISED = 1, 16
_INTRODUCTIONS = 2  # an agent may tell its engine id first, and its clock only to a signed request

_WHOLE = {ber.INTEGER, 0x41, 0x42, 0x43, 0x46}  # also Counter32, Gauge32, TimeTicks and Counter64
_MISSING = {ber.NULL, 0x80, 0x81, 0x82}  # also noSuchObject, noSuchInstance and endOfMibView
_OPAQUE = 0x44
_OPAQUE_FLOATS = {(b"\x9f\x78\x04", 7): ">f", (b"\x9f\x79\x08", 11): ">d"}  # Net-SNMP's extension
_DECIMAL = re.compile(rb"\s*([-+]?\d{1,20}(?:\.\d+)?)[\s\0]*")


class Agent:
    def __init__(self, device: SnmpDevice, turns: Turns) -> None:
        self._device = device
        self._channel = Channel(device.host, device.port, device.timeout_s, turns)
        self._kind = User if device.version == "3" else Community
        self._security: User | Community | None = None
        self._turns = turns

    async def get(self, oids: Sequence[str]) -> list[float | str]:
        if self._security is None:
            await self._turns.take()
        # Forgotten after a failure, so that mended or renewed secrets need no restart.
        security, self._security = self._security or self._kind(self._device), None
        try:
            reply = await self._introduced_and_asked(security, tuple(oids))
        except SilenceError as error:
            raise SilenceError(f"{error}; {security.IF_SILENT}") from None
        if reply.status == _NOT_AUTHORISED:
            raise DeviceError("the agent does not let these credentials read")
        self._security = security
        if reply.status:
            refusal = TooMuchError if reply.status == _TOO_BIG else RefusedError
            raise refusal(f"the agent reports {errorStatus.namedValues.getName(reply.status) or 'an error'}")
        if [name for name, _ in reply.values] != [ber.encoded(oid) for oid in oids]:
            raise TooMuchError("the agent answers with something else than was asked for")
        return [number(value) for _, value in reply.values]

    async def close(self) -> None:
        await self._channel.close()

    async def _introduced_and_asked(self, security: User | Community, oids: tuple[str, ...]) -> ber.Reply:
        for _ in range(_INTRODUCTIONS):
            with suppress(OutOfStepError):
                return await self._ask(security, ber.get(oids))
        return await self._ask(security, ber.get(oids))

    async def _ask(self, security: User | Community, request: ber.Get) -> ber.Reply:
        def decode(datagram: bytes) -> ber.Reply | None:
            try:
                return security.unwrap(datagram, request)
            except (ValueError, PySnmpError):  # damaged, or wrongly signed
                return None

        return await self._channel.ask(lambda: security.wrap(request), decode)


def number(value: ber.Field) -> float | str:
    """The value, or why there is none."""
    tag, body = value
    if tag in _WHOLE and 0 < len(body) <= 9:
        return float(int(value))
    if tag in _MISSING:
        return "the agent has no such object"
    if tag == ber.TEXT:
        found = _DECIMAL.fullmatch(body)
        return float(found[1]) if found else f"it holds {body[:40].decode(errors='replace')!r}, not a number"
    layout = _OPAQUE_FLOATS.get((body[:3], len(body))) if tag == _OPAQUE else None
    real: float = struct.unpack(layout, body[3:])[0] if layout else math.nan
    return real if math.isfinite(real) else "it holds no finite number"
