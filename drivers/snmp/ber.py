"""The framing of SNMP's messages. pyasn1 spends 50 µs on each value of a reply, so a poll takes this short way."""

import secrets
from functools import lru_cache
from typing import NamedTuple

from pyasn1.codec.ber import encoder
from pysnmp.proto.api import v2c

INTEGER, TEXT, NULL, OID, SEQUENCE = 0x02, 0x04, 0x05, 0x06, 0x30
GET, RESPONSE, REPORT = 0xA0, 0xA2, 0xA8
_LONG_FORM = 0x80


class Field(NamedTuple):
    tag: int
    body: bytes

    def __bytes__(self) -> bytes:
        size = len(self.body)
        length = bytes([size]) if size < _LONG_FORM else bytes([_LONG_FORM | 2]) + size.to_bytes(2)
        return bytes([self.tag]) + length + self.body

    def __int__(self) -> int:
        return int.from_bytes(self.body, signed=self.tag == INTEGER)


class Reply(NamedTuple):
    kind: int
    request_id: int
    status: int
    values: list[tuple[bytes, Field]]  # by encoded OID


class Get(NamedTuple):
    request_id: int
    pdu: Field


def pack(*parts: int | bytes | Field, tag: int = SEQUENCE) -> Field:
    return Field(tag, b"".join(bytes(_as_field(part)) for part in parts))


def unpack(data: bytes, most: int = -1) -> list[Field]:
    """Raises `ValueError` if they are cut short."""
    fields: list[Field] = []
    at = 0
    while at < len(data) and len(fields) != most:
        tag, size = data[at : at + 2]
        at += 2
        if size & _LONG_FORM:
            start, at = at, at + size - _LONG_FORM
            size = int.from_bytes(data[start:at])
        if at + size > len(data):
            raise ValueError("the message is cut short")
        fields.append(Field(tag, data[at : at + size]))
        at += size
    return fields


def parts(data: bytes) -> list[Field]:
    """Of the sequence that `data` begins with. A block cipher's padding may follow it."""
    [whole] = unpack(data, 1)
    return unpack(whole.body)


def get(oids: tuple[str, ...]) -> Get:
    request_id = secrets.randbits(31)
    return Get(request_id, pack(request_id, 0, 0, _asking_for(oids), tag=GET))


def reply(pdu: Field) -> Reply:
    request_id, status, _, listed = unpack(pdu.body)
    pairs = (unpack(pair.body) for pair in unpack(listed.body))
    return Reply(pdu.tag, int(request_id), int(status), [(name.body, value) for name, value in pairs])


@lru_cache(maxsize=2**17)
def encoded(oid: str) -> bytes:
    return unpack(encoder.encode(v2c.ObjectIdentifier(oid)))[0].body


@lru_cache(maxsize=2**13)
def _asking_for(oids: tuple[str, ...]) -> Field:
    return pack(*(pack(Field(OID, encoded(oid)), Field(NULL, b"")) for oid in oids))


def _as_field(part: int | bytes | Field) -> Field:
    if isinstance(part, int):
        return Field(INTEGER, part.to_bytes(part.bit_length() // 8 + 1, signed=True))
    return Field(TEXT, part) if isinstance(part, bytes) else part
