"""Where each of a site's signals is found."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from coolward.plugins import Crac, DeviceConfig, Kind, PointConfig, Rack, Signal
from coolward.plugins.catalogue import Point

Owner = TypeVar("Owner", Crac, Rack)


class Address(NamedTuple):
    device: str
    point: PointConfig


class Input(NamedTuple):
    name: str  # for people, such as "a01 inlet 2"
    signal: Point
    owner: int  # the rack's or unit's index; for a signal of the hall, its number from 0
    address: Address
    inlet: int = 0


class Heartbeat(NamedTuple):
    """Written while a unit is held, so that the unit returns to local control when the writes stop."""

    address: Address
    every_s: float
    values: tuple[float, ...]  # raw, written in turn


@dataclass(frozen=True)
class Wiring:
    devices: Mapping[str, DeviceConfig]
    inputs: Sequence[Input]  # with the live value of each setpoint: its read-back point, or else its own
    outputs: Mapping[tuple[int, Kind], Address]  # by the unit's index
    heartbeats: Mapping[int, Heartbeat] = field(default_factory=dict)

    @cached_property
    def live(self) -> Mapping[tuple[int, Kind], Address]:
        """Where each of `outputs` is read."""
        return {(point.owner, point.signal): point.address for point in self.inputs if isinstance(point.signal, Kind)}

    def fingerprint(self, address: Address) -> str:
        """Stays the same when the device or the point's owner is renamed, and gives no address away."""
        return hashlib.sha256(f"{self._locations[address.device]} {address.point.location}".encode()).hexdigest()[:16]

    def fingerprinted(self, owners: Sequence[Owner]) -> tuple[Owner, ...]:
        """A unit is known by its temperature setpoint, and a rack by its first inlet."""
        signal = Kind.TEMPERATURE if isinstance(owners[0], Crac) else Signal.INLET
        addresses = {each.owner: each.address for each in self.inputs if each.signal is signal and not each.inlet}
        return tuple(
            owner.model_copy(update={"fingerprint": self.fingerprint(addresses[index])})
            for index, owner in enumerate(owners)
        )

    @cached_property
    def _locations(self) -> dict[str, str]:
        return {name: config.location for name, config in self.devices.items()}
