"""The site file's keys for the operator's side."""

import ipaddress
import math
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import Field, field_validator, model_validator

from coolward.daemon.config.local_time import Rate, ZoneName, local_minutes, zone_named
from coolward.plugins import Array, Options, SitePath
from coolward.plugins.loader import choices

WEBHOOK = "webhook"  # its name among the destinations
HTTP_URL = re.compile(r"https?://\S+")
MAX_DESTINATIONS = 20


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_and_port(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.hostname and parts.port is not None and parts.netloc == listen:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError('write an address and a port, such as "127.0.0.1:8750" or "[::1]:8750"')


class Tls(Options):
    certificate: SitePath = Field(description="the certificate and its chain, as PEM")
    key: SitePath = Field(description="its private key, as PEM with no passphrase")


class Http(Options):
    listen: str = Field("127.0.0.1:8750", description="where the page and the API are served; port 0 picks a free one")
    tls: Tls | None = Field(None, description="needed to listen beyond loopback")
    hosts: tuple[str, ...] = Field((), description="the names, besides the address, under which the page is opened")
    token_file: SitePath | None = Field(None, description="holds the token; else one is made in the state folder")

    @field_validator("listen")
    @classmethod
    def _has_a_port(cls, listen: str) -> str:
        _host_and_port(listen)
        return listen

    @model_validator(mode="after")
    def _encrypted_beyond_loopback(self) -> Self:
        if not self.tls and not is_loopback(self.address[0]):
            raise ValueError(
                f"listening on {self.listen} would send the token over the network in clear. "
                "Add `tls: {certificate: FILE, key: FILE}`, or listen on 127.0.0.1"
            )
        return self

    @property
    def address(self) -> tuple[str, int]:
        return _host_and_port(self.listen)


class Destination(Options):
    """Is sent each alarm as it is raised and as it clears."""

    url: str | None = Field(None, repr=False, description="where alarms are sent")
    url_file: SitePath | None = Field(None, description="holds the URL instead, where that is a secret")
    least_severity: Literal["warning", "critical"] = Field("warning", description="milder alarms are not sent")

    @model_validator(mode="before")
    @classmethod
    def _no_other_keys(cls, typed: Any) -> Any:
        """The usual complaint would repeat the key, which may be a piece of a secret URL."""
        if isinstance(typed, dict) and (unknown := sorted(typed.keys() - cls.model_fields.keys())):
            raise ValueError(
                f"it has an unknown key, or a URL that needs quotes. {choices(unknown[0], cls.model_fields)}"
            )
        return typed

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if (self.url is None) == (self.url_file is None):
            raise ValueError("give either `url` or `url_file`")
        return self

    def takes(self, severity: str) -> bool:
        return severity in (self.least_severity, "critical")


class Webhook(Destination):
    @model_validator(mode="after")
    def _over_http(self) -> Self:
        # The complaint of a `pattern` would repeat the URL, which may be a secret.
        if self.url is not None and not HTTP_URL.fullmatch(self.url):
            raise ValueError("`url` must start with https:// or http://, and hold no spaces")
        return self


class Retention(Options):
    """In days for which the daemon has run, so that no setting of the clock expires anything."""

    readings_days: float = Field(7, gt=0, description="how long every poll's readings are kept")
    keep_days: float = Field(400, gt=0, description="how long the roll-ups and the audit trail are kept")


class Tariff(Options):
    price_per_kwh: float | None = Field(None, ge=0, description="turns a saving into money")
    currency: str = Field("", max_length=12, description="shown beside money, such as EUR")
    co2_kg_per_kwh: float | None = Field(None, ge=0, le=5, description="turns a saving into CO2")
    time_of_use: tuple[Rate, ...] = Field((), max_length=100, description="other prices; the first that fits applies")

    @model_validator(mode="after")
    def _a_price_for_every_hour(self) -> Self:
        if self.time_of_use and self.price_per_kwh is None:
            raise ValueError("beside `time_of_use`, give `price_per_kwh` for all other hours")
        return self

    def prices(self, at: Array, zone: ZoneInfo) -> Array:
        """At each moment. They are NaN if the site gives none."""
        if not self.time_of_use:
            return np.full(len(at), math.nan if self.price_per_kwh is None else self.price_per_kwh)
        local, rates = local_minutes(at, zone), self.time_of_use
        prices = np.array([*(rate.price_per_kwh for rate in rates), self.price_per_kwh], float)
        return np.asarray(prices[np.argmax([*(rate.applies(local) for rate in rates), np.ones(len(at))], axis=0)])


class Trial(Options):
    """Alternates the policy with the site's baseline, its fallback setpoints, in randomised blocks."""

    block_hours: float = Field(12, gt=0, description="the length of one block")
    seed: int = Field(0, description="fixes the order of the blocks")


class OperatorSettings(Options):
    http: Http = Field(default_factory=Http)
    webhook: Webhook | None = None
    notify: dict[str, Destination] = Field(default_factory=dict, description="by name, each with an Apprise URL")
    history: Retention = Field(default_factory=Retention)
    tariff: Tariff = Field(default_factory=Tariff)
    trial: Trial | None = None
    time_zone: ZoneName | None = Field(None, description="such as Europe/Berlin; else this computer's own")

    @field_validator("notify", mode="before")
    @classmethod
    def _plainly_named(cls, notify: Any) -> Any:
        """A name goes into a file's name and into alarms. What is refused here may be a URL, so it is not repeated."""
        names = list(notify) if isinstance(notify, dict) else []
        if not all(
            re.fullmatch(r"[\w-]{1,40}", name) and name not in (WEBHOOK, *Destination.model_fields) for name in names
        ):
            raise ValueError(
                "give each destination a name of letters, digits and dashes, other than webhook, "
                "as in `on-call: {url_file: pager.url}`"
            )
        if len(names) > MAX_DESTINATIONS:
            raise ValueError(f"there are over {MAX_DESTINATIONS} destinations. One URL can list several recipients")
        return {} if notify is None else notify

    @property
    def zone(self) -> ZoneInfo:
        return zone_named(self.time_zone)
