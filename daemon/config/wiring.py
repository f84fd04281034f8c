"""Where each of a site's signals is found."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from coolward.plugins import Crac, DeviceConfig, Group, Kind, PointConfig, Rack, Signal
from coolward.plugins.catalogue import Equipment, Point

Owner = TypeVar("Owner", Crac, Group, Rack)


class Address(NamedTuple):
    device: str
    point: PointConfig


class Input(NamedTuple):
    name: str  # for people, such as "a01 inlet 2"
    signal: Point
    owner: int  # its index in `Site.racks` or `Site.owners`; for a signal of the hall, its number from 0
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
    outputs: Mapping[tuple[int, Kind], Address]  # by the index in `Site.owners`
    heartbeats: Mapping[int, Heartbeat] = field(default_factory=dict)

    @cached_property
    def live(self) -> Mapping[tuple[int, Kind], Address]:
        """Where each of `outputs` is read."""
        return {(point.owner, point.signal): point.address for point in self.inputs if isinstance(point.signal, Kind)}

    def fingerprint(self, address: Address) -> str:
        """Stays the same when the device or the point's owner is renamed, and gives no address away."""
        return hashlib.sha256(f"{self._locations[address.device]} {address.point.location}".encode()).hexdigest()[:16]

    def fingerprinted(self, owners: Sequence[Owner], first: int = 0) -> tuple[Owner, ...]:
        """A rack is known by its first inlet, and any other by its own temperature setpoint or else its first point.

        `first` is the index of the first of them.
        """
        of_racks, addresses = bool(owners) and isinstance(owners[0], Rack), dict[int, Address]()
        for each in sorted(self.inputs, key=lambda each: each.signal not in (Kind.TEMPERATURE, Signal.INLET)):
            if each.signal.spec.of.is_named and (each.signal.spec.of is Equipment.RACK) == of_racks:
                addresses.setdefault(each.owner, each.address)
        # A group that takes over a unit's setpoint is not that unit, and must not take its hold.
        kind = "group " if owners and isinstance(owners[0], Group) else ""
        return tuple(
            owner.model_copy(update={"fingerprint": kind + self.fingerprint(addresses[index])})
            if index in addresses
            else owner
            for index, owner in enumerate(owners, first)
        )

    @cached_property
    def _locations(self) -> dict[str, str]:
        return {name: config.location for name, config in self.devices.items()}
