"""Version 3: the user-based security of RFC 3414, always with authentication and privacy.

pysnmp's engine is left out. One for each agent stalls the loop as it loads MIBs, and a shared one mixes up agents that
have the same user name or a cloned engine id.
"""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pysnmp.entity import config
from pysnmp.proto.rfc1902 import OctetString
from pysnmp.proto.secmod.rfc3414.service import SnmpUSMSecurityModel

from coolward.drivers.snmp import ber
from coolward.drivers.snmp.config import Auth, Privacy, SnmpDevice
from coolward.drivers.snmp.credentials import read_secrets
from coolward.plugins import DeviceError

_AUTH: dict[Auth, Any] = {
    "MD5": config.USM_AUTH_HMAC96_MD5,
    "SHA": config.USM_AUTH_HMAC96_SHA,
    "SHA-224": config.USM_AUTH_HMAC128_SHA224,
    "SHA-256": config.USM_AUTH_HMAC192_SHA256,
    "SHA-384": config.USM_AUTH_HMAC256_SHA384,
    "SHA-512": config.USM_AUTH_HMAC384_SHA512,
}
_PRIVACY: dict[Privacy, Any] = {
    "DES": config.USM_PRIV_CBC56_DES,
    "AES": config.USM_PRIV_CFB128_AES,
    "AES-192": config.USM_PRIV_CFB192_AES_BLUMENTHAL,
    "AES-256": config.USM_PRIV_CFB256_AES_BLUMENTHAL,
    "AES-192-C": config.USM_PRIV_CFB192_AES,
    "AES-256-C": config.USM_PRIV_CFB256_AES,
}
_VERSION = _USER_BASED = 3
_SECURED, _REPORTABLE = 0b011, 0b100
_LARGEST_REPLY = 65507
_LONGEST_USER = 32
_STATISTICS = "1.3.6.1.6.3.15.1.1"  # a report names the counter of what went wrong
_OUT_OF_STEP = ber.encoded(f"{_STATISTICS}.2.0"), ber.encoded(f"{_STATISTICS}.4.0")  # its clock, its engine id
_REPORTS = {
    ber.encoded(f"{_STATISTICS}.1.0"): "does not give this user both authentication and privacy",
    ber.encoded(f"{_STATISTICS}.3.0"): "does not know this user",
    ber.encoded(f"{_STATISTICS}.5.0"): "rejects auth_password, or uses another `auth`",
    ber.encoded(f"{_STATISTICS}.6.0"): "rejects privacy_password, or uses another `privacy`",
}


class OutOfStepError(DeviceError):
    """The agent has told its engine id and its clock: the request can go again."""


class User:
    IF_SILENT = "an agent may also ignore a wrong privacy_password or `privacy`"

    def __init__(self, device: SnmpDevice) -> None:
        self._name, *self._passwords = read_secrets(device.credentials, "user", "auth_password", "privacy_password")
        if len(self._name) > _LONGEST_USER:
            raise DeviceError(f"the user in {device.credentials} is longer than {_LONGEST_USER} bytes")
        self._hash = _AUTH[device.auth]
        self._auth = SnmpUSMSecurityModel.AUTH_SERVICES[self._hash]
        self._cipher = SnmpUSMSecurityModel.PRIV_SERVICES[_PRIVACY[device.privacy]]
        self._engine_id, self._boots, self._booted_at = b"", 0, 0.0
        self._auth_key = self._privacy_key = None

    def wrap(self, request: ber.Get) -> bytes:
        if not self._engine_id:  # the message only asks the agent who it is
            return _message(request, 0, ber.pack(b"", 0, 0, b"", b"", b""), ber.pack(b"", b"", ber.get(()).pdu))
        clock = self._boots, int(time.monotonic() - self._booted_at)
        scoped = bytes(ber.pack(self._engine_id, b"", request.pdu))
        secret, salt = map(bytes, self._cipher.encrypt_data(self._privacy_key, (*clock, None), scoped))
        security = ber.pack(self._engine_id, *clock, self._name, bytes(self._auth.digest_length), salt)
        unsigned = _message(request, _SECURED, security, secret)
        return bytes(self._auth.authenticate_outgoing_message(self._auth_key, unsigned))

    def unwrap(self, datagram: bytes, request: ber.Get) -> ber.Reply | None:
        """Values count only from a reply that is signed and encrypted. The signature covers the request's id."""
        _, header, security, data = ber.parts(datagram)
        message_id, *_ = ber.unpack(header.body)
        secured = data.tag == ber.TEXT
        if int(message_id) != request.request_id or (secured and not self._engine_id):
            return None
        engine_id, boots, seconds, _, digest, salt = ber.parts(security.body)
        scoped = bytes(data)
        if secured:
            self._auth.authenticate_incoming_message(self._auth_key, OctetString(digest.body), datagram)
            vector = int(boots), int(seconds), OctetString(salt.body)
            scoped = self._cipher.decrypt_data(self._privacy_key, vector, OctetString(data.body))
        _, _, pdu = ber.parts(scoped)
        reply = ber.reply(pdu)
        if reply.kind == ber.REPORT:
            [(counter, _)] = reply.values
            if counter not in _OUT_OF_STEP:
                raise DeviceError(f"the agent {_REPORTS.get(counter, 'refuses the request')}")
            self._meet(engine_id.body, int(boots), int(seconds))
            raise OutOfStepError("the agent keeps changing its engine id or its clock")
        return reply if secured and reply.kind == ber.RESPONSE else None

    def _meet(self, engine_id: bytes, boots: int, seconds: int) -> None:
        self._engine_id, self._boots, self._booted_at = engine_id, boots, time.monotonic() - seconds
        auth, privacy = (_stretched(self._auth.hash_passphrase, password) for password in self._passwords)
        self._auth_key = self._auth.localize_key(auth, OctetString(engine_id))
        self._privacy_key = self._cipher.localize_key(self._hash, privacy, OctetString(engine_id))


@lru_cache(maxsize=256)
def _stretched(stretch: Callable[[bytes], Any], password: bytes) -> Any:
    """It hashes a megabyte, and a hall's agents mostly share their passwords."""
    return stretch(password)


def _message(request: ber.Get, flags: int, security: ber.Field, data: ber.Field | bytes) -> bytes:
    header = ber.pack(request.request_id, _LARGEST_REPLY, bytes([flags | _REPORTABLE]), _USER_BASED)
    return bytes(ber.pack(_VERSION, header, bytes(security), data))
