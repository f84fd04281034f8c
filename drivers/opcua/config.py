"""The site-file keys of an OPC UA server and of its nodes."""

import math
import re
from typing import Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from asyncua import ua
from asyncua.ua.uaerrors import UaError
from pydantic import Field, field_validator, model_validator

from coolward.plugins import DeviceConfig, PointConfig, SitePath

Security = Literal["none", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"]

_NODE = re.compile(r"(?:ns=(?P<index>\d{1,4});|nsu=(?P<uri>[^;]+);)?\s*(?P<name>i=\d{1,10}|[sgb]=.+)")
_MAX_AGE_S, _MISSED_REPORTS = 900, 3
_CERTIFICATE_KEYS = ("server_certificate", "certificate", "private_key")


class OpcUaDevice(DeviceConfig):
    url: str = Field(description="such as opc.tcp://127.0.0.1:4840")
    security: Security = Field(description="the policy that signs and encrypts, or `none`")
    server_certificate: SitePath | None = Field(None, description="the one certificate that the server may show")
    certificate: SitePath | None = Field(None, description="coolward's own certificate")
    private_key: SitePath | None = Field(None, description="the key of `certificate`")
    credentials: SitePath | None = Field(None, description="a file with one line, user:password")
    max_nodes: int = Field(500, ge=1, le=2000, description="the most nodes in one read")
    max_age_s: float | None = Field(
        _MAX_AGE_S, gt=0, description="of a measurement's server timestamp; null for no limit"
    )

    @field_validator("url")
    @classmethod
    def _bare_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise ValueError("the user and password belong in a file, named under `credentials`")
        if parts.scheme != "opc.tcp" or not parts.hostname:
            raise ValueError("write the address as opc.tcp://HOST:PORT")
        return url if parts.port else parts._replace(netloc=f"{parts.netloc.rstrip(':')}:4840").geturl()

    @field_validator("security", mode="before")
    @classmethod
    def _as_clients_show_it(cls, security: object) -> object:
        return "none" if security == "None" else security

    @model_validator(mode="after")
    def _no_false_security(self) -> Self:
        given = [key for key in (*_CERTIFICATE_KEYS, "credentials") if getattr(self, key)]
        if self.security == "none" and given:
            raise ValueError(
                f"`{given[-1]}` needs encryption, or anyone could pose as the server; choose `security: Basic256Sha256`"
            )
        if self.security != "none" and (missing := [f"`{key}`" for key in _CERTIFICATE_KEYS if key not in given]):
            raise ValueError(f"encryption also needs {' and '.join(missing)}")
        return self

    @property
    def location(self) -> str:
        """Without `max_age_s`, so that orders and history still follow the equipment when it is changed."""
        return super(OpcUaDevice, self.model_copy(update={"max_age_s": _MAX_AGE_S})).location

    @property
    def oldest_s(self) -> float:
        return max(self.max_age_s or math.inf, _MISSED_REPORTS * (self.report_every_s or 0))


class Node(NamedTuple):
    namespace: int | str  # its index or its URI
    name: ua.NodeId  # in namespace 0


class OpcUaPoint(PointConfig):
    node: str = Field(description="such as ns=2;s=A01.Top or, by the namespace's URI, nsu=urn:bms;s=A01.Top")
    integer: bool = Field(False, description="for a setpoint whose node holds only whole numbers")
    steady: bool = Field(False, description="`max_age_s` does not apply, as for every setpoint and status")

    @field_validator("node")
    @classmethod
    def _node_id(cls, node: str) -> str:
        parse_node(node)
        return node

    @property
    def location(self) -> str:
        return self.node

    @property
    def whole(self) -> bool:
        return self.integer

    def as_state(self) -> Self:
        return self.model_copy(update={"steady": True})


def parse_node(text: str) -> Node:
    try:
        if found := _NODE.fullmatch(text):
            name = ua.NodeId.from_string(found["name"])
            if not isinstance(name.Identifier, int) or name.Identifier < 2**32:
                return Node(unquote(found["uri"]) if found["uri"] else int(found["index"] or 0), name)
    except UaError:
        pass
    raise ValueError("this is not a node id; write it as ns=2;s=NAME, ns=2;i=NUMBER or nsu=URI;s=NAME")
