"""The site-file keys of a BACnet device and of its objects."""

import re
from functools import cached_property
from typing import NamedTuple, Self

from bacpypes3.primitivedata import ObjectType
from pydantic import Field, field_validator, model_validator

from coolward.drivers.common.datagrams import Host
from coolward.plugins import DeviceConfig, PointConfig

_INITIALS = {
    "analog-input": "ai",
    "analog-output": "ao",
    "analog-value": "av",
    "large-analog-value": "lav",
    "integer-value": "iv",
    "positive-integer-value": "piv",
    "binary-input": "bi",
    "binary-output": "bo",
    "binary-value": "bv",
    "multi-state-input": "msi",
    "multi-state-output": "mso",
    "multi-state-value": "msv",
}
_TYPES = {spelling: name for name, short in _INITIALS.items() for spelling in (name.replace("-", ""), short)}
_OBJECT = re.compile(r"(?P<type>[a-z_ -]+)[:,. ]*(?P<instance>\d{1,7})")
_MAC = re.compile(r"[0-9a-f]{2}([:-]?[0-9a-f]{2}){1,17}", re.IGNORECASE)
INSTANCE_BITS = 22  # of an object's identifier; its type has the rest
ANY_INSTANCE = 2**INSTANCE_BITS - 1
_LAST_STATION = 254


class BacnetDevice(DeviceConfig):
    host: Host = Field(description="the device or, with `network`, its router")
    port: int = Field(47808, ge=1, le=65535, description="UDP")
    network: int | None = Field(None, ge=1, le=65534, description="the network number of a device behind a router")
    mac: int | str | None = Field(None, description='its address there: 12 on MS/TP, or bytes, as in "00:00:1f:40"')
    priority: int = Field(12, description="of coolward's writes, 9 to 16; choose one that nothing else uses")

    @field_validator("priority")
    @classmethod
    def _below_the_operator(cls, priority: int) -> int:
        if not 9 <= priority <= 16:
            raise ValueError("choose 9 to 16, so that an operator's override, at 8, outranks coolward")
        return priority

    @field_validator("mac")
    @classmethod
    def _one_station(cls, mac: int | str | None) -> int | str | None:
        if isinstance(mac, str) and mac.isdecimal() and len(mac) <= 3:
            mac = int(mac)
        if mac is None or (_MAC.fullmatch(mac) if isinstance(mac, str) else 0 <= mac <= _LAST_STATION):
            return mac
        raise ValueError(f'give a station from 0 to {_LAST_STATION}, or its bytes in quotes, as in "00:00:1f:40"')

    @model_validator(mode="after")
    def _whole_route(self) -> Self:
        if (self.network is None) != (self.mac is None):
            raise ValueError("a device behind a router needs both `network` and `mac`")
        return self

    @property
    def station(self) -> bytes:
        return bytes.fromhex(re.sub("[:-]", "", self.mac)) if isinstance(self.mac, str) else bytes([self.mac or 0])


class Target(NamedTuple):
    identifier: int  # the type and the instance, as on the wire
    has_units: bool


class BacnetPoint(PointConfig):
    object: str = Field(description="its type and instance, such as analog-input:3 or AV12")

    @field_validator("object")
    @classmethod
    def _spelt_one_way(cls, typed: str) -> str:
        found = _OBJECT.fullmatch(typed.strip().lower())
        name = _TYPES.get(re.sub("[_ -]", "", found["type"])) if found else None
        if not found or not name or int(found["instance"]) >= ANY_INSTANCE:
            raise ValueError(f"write it as TYPE:INSTANCE, such as analog-input:3. The types are {', '.join(_INITIALS)}")
        return f"{name}:{int(found['instance'])}"

    @cached_property
    def target(self) -> Target:
        name, instance = self.object.split(":")
        return Target(ObjectType(name) << INSTANCE_BITS | int(instance), not name.startswith(("binary", "multi")))

    @property
    def location(self) -> str:
        return self.object

    @property
    def whole(self) -> bool:
        return "analog" not in self.object

    @property
    def writable(self) -> bool:
        return "input" not in self.object
