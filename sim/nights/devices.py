"""The room as the daemon reaches it: two sensor gateways, and the units' own cards or one gateway for them all."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from coolward.daemon.config.wiring import Address, Input, Wiring
from coolward.plugins import DeviceConfig, DeviceError, Kind, PointConfig, Reading, Signal, Site
from coolward.plugins.catalogue import Point
from coolward.sim.nights.room import FaultyRoom, Trouble
from coolward.sim.simulation import SimulatedLink, SimulatedPoint, wiring_of

RACK_SIGNALS = (Signal.INLET, Signal.INLET_HUMIDITY, Signal.RACK_POWER)
_NO_REPLY = "no reply"
_SHARED = "units"  # the gateway of units that have no card of their own
BMS = "bms"


class NightDevice(DeviceConfig):
    address: str


@dataclass(frozen=True)
class Network:
    racks: int
    units: int
    own_cards: bool  # False: the units share a gateway, which answers for the others when one is dead
    others: int = 0  # groups, the water and watched equipment, which are reached through the BMS

    @property
    def sensor_gateways(self) -> dict[str, range]:
        """The racks of each."""
        half = math.ceil(self.racks / 2)
        halves = {"sensors-1": range(half), "sensors-2": range(half, self.racks)}
        return {name: racks for name, racks in halves.items() if racks}

    @property
    def unit_devices(self) -> list[str]:
        """The device of each of `Site.owners`."""
        return [f"card-{unit + 1}" if self.own_cards else _SHARED for unit in range(self.units)] + [BMS] * self.others

    def wiring(self, room: FaultyRoom, without: Collection[Point] = ()) -> Wiring:
        of_rack = [name for name, racks in self.sensor_gateways.items() for _ in racks]
        of_unit = self.unit_devices

        def wired(point: Input) -> Input:
            device = (of_rack if point.signal in RACK_SIGNALS else of_unit)[point.owner]
            return point._replace(address=Address(device, point.address.point))

        inputs = [wired(point) for point in wiring_of(room, without).inputs]
        outputs = {(each.owner, each.signal): each.address for each in inputs if isinstance(each.signal, Kind)}
        return Wiring({name: NightDevice(driver="sim", address=name) for name in of_rack + of_unit}, inputs, outputs)


class NightLink(SimulatedLink):
    def __init__(self, room: FaultyRoom, name: str, points: Sequence[SimulatedPoint]) -> None:
        super().__init__(room, points)
        self._room, self._name = room, name
        self._units = [None if each.signal in RACK_SIGNALS else each.owner for each in points]
        self._setpoints = [(each.owner, each.signal) for each in points if isinstance(each.signal, Kind)]

    async def read(self) -> Reading:
        room = self._room
        raw = room.read()[self._places]
        if room.troubles:
            unreachable = [unit is not None and room.has(Trouble.UNREACHABLE, unit) for unit in self._units]
            if room.has(Trouble.HUNG, self._name) or (self._name != _SHARED and all(unreachable)):
                raise DeviceError(_NO_REPLY)
            if room.has(Trouble.ZEROS, self._name):
                return Reading(np.zeros_like(raw), {})
            raw[unreachable] = np.nan
        if room.unseen_resets:
            room.unseen_resets -= {each for each in self._setpoints if not room.has(Trouble.UNREACHABLE, each[0])}
        return Reading(raw, dict.fromkeys(np.isnan(raw).nonzero()[0].tolist(), _NO_REPLY))

    async def write(self, point: SimulatedPoint, raw: float) -> float:
        room, unit, kind = self._room, point.owner, point.signal
        assert isinstance(kind, Kind)
        room.advance()
        if any(room.now_s < room.on_hold_until.get(each, -math.inf) for each in _moved(room.site, unit, kind, raw)):
            room.writes_on_hold.append((room.now_s, unit, kind, raw))
        if room.has(Trouble.QUEUES_WRITES, self._name):
            room.queued[self._name].append((unit, kind, raw))
            raise DeviceError(_NO_REPLY)
        if room.has(Trouble.HUNG, self._name) or room.has(Trouble.UNREACHABLE, unit):
            raise DeviceError(_NO_REPLY)
        room.deliver(unit, kind, raw)
        return 0.0 if room.has(Trouble.ZEROS, self._name) else room.setpoint(unit, kind)


def _moved(site: Site, owner: int, kind: Kind, value: float) -> list[int]:
    """Whose hold a write would break. A group may still be returned to its fallback while a unit of its is on hold."""
    steers_units = kind is not Kind.WATER and value != getattr(site.owners[owner], kind).fallback
    return [owner, *(site.members[owner] if steers_units else ())]


class NightDriver:
    Device: ClassVar[type[DeviceConfig]] = NightDevice
    Point: ClassVar[type[PointConfig]] = SimulatedPoint

    def __init__(self, room: FaultyRoom) -> None:
        self._room = room

    def link(self, device: NightDevice, points: Sequence[SimulatedPoint]) -> NightLink:
        return NightLink(self._room, device.address, points)
