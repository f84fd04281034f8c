"""pysnmp's engine and command generator for one agent. They do all the coding, discovery and security.

pysnmp's own socket is left out. It hears any host, times out by the wall clock, and decodes every waiting reply in one
pass of the event loop.
"""

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pysnmp.carrier.asyncio.dgram.udp import DOMAIN_NAME, UdpTransportAddress
from pysnmp.carrier.base import AbstractTransport, AbstractTransportDispatcher
from pysnmp.entity.rfc3413.cmdgen import BulkCommandGeneratorSingleRun, GetCommandGenerator
from pysnmp.proto.api import v2c

from coolward.drivers.common.batches import RefusedError
from coolward.drivers.common.datagrams import Channel
from coolward.drivers.snmp.credentials import TARGET, new_engine
from coolward.plugins import DeviceError

_MOST_MESSAGES = 8  # for one get; pysnmp gives up on discovery after five
_OUT_OF_STEP = "the agent keeps changing its engine id or its clock"
_REPORTS = {
    "UnsupportedSecurityLevel": "does not give this user both authentication and privacy",
    "UnknownUserName": "does not know this user",
    "WrongDigest": "rejects auth_password, or uses another `auth`",
    "DecryptionError": "rejects privacy_password, or uses another `privacy`",
}


class OutOfStepError(DeviceError):
    """The agent is no longer the one that this client has met."""


class _Outbox(AbstractTransport):  # type: ignore[misc]
    ADDRESS_TYPE = UdpTransportAddress

    def send_message(self, message: bytes, address: Any) -> None:
        self.message, self.address = message, address


class Client:
    """After an error it still waits for its reply, so make a new one."""

    def __init__(self, tables: Any, channel: Channel) -> None:
        self._channel = channel
        self._engine = new_engine(tables)
        self._outbox = _Outbox()
        self._engine.register_transport_dispatcher(AbstractTransportDispatcher())
        self._engine.transport_dispatcher.register_transport(DOMAIN_NAME, self._outbox)
        self._outcome: tuple[Any, ...] = ()

    async def get(self, oids: Sequence[str], following: int = 0) -> tuple[Any, list[Any]]:
        """The reply's error status, and its OIDs with their values: those asked for, or so many `following`."""
        self._outcome = ()
        await self._channel.ask(lambda: self._begin(oids, following), self._receive)
        for _ in range(_MOST_MESSAGES):
            if self._outcome:
                break
            await self._channel.ask(lambda: self._outbox.message, self._receive)
        else:
            raise DeviceError("the agent never finishes its introduction")
        report, status, _, values, _ = self._outcome
        if (name := type(report).__name__) in ("UnknownEngineID", "NotInTimeWindow"):
            raise OutOfStepError(_OUT_OF_STEP)
        if report:
            raise DeviceError(f"the agent {_REPORTS.get(name, 'refuses the request')}")
        return status, list(values)

    def _begin(self, oids: Sequence[str], following: int) -> bytes:
        def done(_engine: Any, _handle: Any, *outcome: Any) -> None:
            self._outcome = outcome

        wanted = [(oid, v2c.null) for oid in oids]
        if following:
            BulkCommandGeneratorSingleRun().send_varbinds(self._engine, TARGET, None, b"", 0, following, wanted, done)
        else:
            GetCommandGenerator().send_varbinds(self._engine, TARGET, None, b"", wanted, done)
        return self._outbox.message

    def _receive(self, datagram: bytes) -> bool | None:
        """True once the engine has an outcome, or the next message of its discovery to send."""
        sent, before = self._outbox.message, self._dropped()
        with suppress(Exception):  # pyasn1 has no one error for a damaged message
            self._engine.message_dispatcher.receive_message(self._engine, DOMAIN_NAME, self._outbox.address, datagram)
        undecoded, from_a_stranger = map(operator.ne, before, self._dropped())
        if undecoded:  # one value outside its type's range is enough
            raise RefusedError("the agent's reply cannot be decoded")
        if from_a_stranger:
            raise OutOfStepError(_OUT_OF_STEP)
        return True if self._outcome or self._outbox.message is not sent else None

    def _dropped(self) -> tuple[int, int]:
        """Counts of the replies that pysnmp drops in silence: undecodable, and from an engine id that has no keys."""
        find = self._engine.get_mib_builder().import_symbols
        [unparsed] = find("__SNMPv2-MIB", "snmpInASNParseErrs")
        undecrypted, unknown_user = find(
            "__SNMP-USER-BASED-SM-MIB", "usmStatsDecryptionErrors", "usmStatsUnknownUserNames"
        )
        return int(unparsed.syntax) + int(undecrypted.syntax), int(unknown_user.syntax)
