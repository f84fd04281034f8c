"""Version 2c: a request travels with its community, in clear."""

from coolward.drivers.snmp import ber
from coolward.drivers.snmp.config import SnmpDevice
from coolward.drivers.snmp.credentials import read_secrets

_VERSION = 1  # as 2c is numbered on the wire


class Community:
    IF_SILENT = "an agent also ignores a wrong community"

    def __init__(self, device: SnmpDevice) -> None:
        [self._community] = read_secrets(device.credentials, "community")

    def wrap(self, request: ber.Get) -> bytes:
        return bytes(ber.pack(_VERSION, self._community, request.pdu))

    def unwrap(self, datagram: bytes, request: ber.Get) -> ber.Reply | None:
        _, _, pdu = ber.parts(datagram)
        reply = ber.reply(pdu)
        return reply if (reply.kind, reply.request_id) == (ber.RESPONSE, request.request_id) else None
