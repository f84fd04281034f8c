"""The site-file keys of an SNMP agent and of its objects."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from coolward.drivers.common.datagrams import Host
from coolward.drivers.common.scales import Meaning, require_both
from coolward.plugins import DeviceConfig, PointConfig, SitePath

Auth = Literal["MD5", "SHA", "SHA-224", "SHA-256", "SHA-384", "SHA-512"]
Privacy = Literal["DES", "AES", "AES-192", "AES-256", "AES-192-C", "AES-256-C"]

_OID = re.compile(r"(?:\.?1|iso)(\.[1-3]?\d(?:\.\d{1,10}){1,126})")
_SYNONYMS = {"SHA-1": "SHA", "AES-128": "AES"}


def _dotted(typed: str) -> str:
    if not (found := _OID.fullmatch(typed.strip())):
        raise ValueError("write it in numbers, with its instance, such as 1.3.6.1.2.1.1.3.0; snmpwalk -On shows them")
    return ".".join(str(int(arc)) for arc in f"1{found[1]}".split("."))


def _listed(values: object) -> object:
    return values if isinstance(values, list | tuple) else [values]


Oid = Annotated[str, AfterValidator(_dotted)]


class SnmpDevice(DeviceConfig):
    host: Host = Field(description="the agent's name or IP address")
    port: int = Field(161, ge=1, le=65535, description="UDP")
    version: Literal["2c", "3"] = Field(description="3 always authenticates and encrypts; 2c does neither")
    credentials: SitePath = Field(description="a file with `community`, or `user`, `auth_password`, `privacy_password`")
    auth: Auth = Field("SHA", description="the hash that version 3 authenticates with")
    privacy: Privacy = Field("AES", description="the cipher of version 3; -C is Cisco's way to lengthen the key")

    @model_validator(mode="before")
    @classmethod
    def _no_secrets(cls, keys: Any) -> Any:
        for key in "community", "user", "auth_password", "privacy_password":
            if isinstance(keys, dict) and key in keys:
                raise ValueError(f"`{key}` belongs in the file that `credentials` names")
        return keys

    @field_validator("version", mode="before")
    @classmethod
    def _as_people_write_it(cls, version: object) -> str:
        name = str(version).lower().removeprefix("v")
        return "2c" if name == "2" else name

    @field_validator("auth", "privacy", mode="before")
    @classmethod
    def _as_agents_show_it(cls, typed: object) -> str:
        name = re.sub(r"^(SHA|AES)[- ]?(\d+)", r"\1-\2", re.sub(r"(?<=\d)C$", "-C", str(typed).upper()))
        return _SYNONYMS.get(name, name)

    @model_validator(mode="after")
    def _no_false_security(self) -> Self:
        if self.version == "2c" and self.model_fields_set & {"auth", "privacy"}:
            raise ValueError("version 2c has no `auth` or `privacy`; delete them, or choose `version: 3`")
        return self


class SnmpPoint(PointConfig):
    oid: Oid = Field(description="in numbers, with the instance")
    only_if: dict[Oid, Annotated[tuple[float, ...], BeforeValidator(_listed)]] = Field(
        default_factory=dict, description="other OIDs, such as a status, and the values at which the reading is good"
    )
    scale_at: Oid | None = Field(None, description="the object that holds this reading's scale")
    scale_is: Meaning | None = Field(None, description="what the number at `scale_at` is")

    @model_validator(mode="after")
    def _whole_scale(self) -> Self:
        require_both(self.scale_at, self.scale_is)
        return self

    @property
    def location(self) -> str:
        return self.oid

    @property
    def writable(self) -> bool:
        return False

    def alternatives(self) -> dict[str, "SnmpPoint"]:
        """A MIB lists an object without its instance, which is 0 or, in a table, most often 1."""
        return {f"oid: {oid}": self.model_copy(update={"oid": oid}) for oid in (f"{self.oid}.0", f"{self.oid}.1")}
