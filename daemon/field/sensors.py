"""The sensors of racks and units, by the names that people give them: `a01/2`, `a01/humidity-1`, `crac-1/supply`."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from coolward.daemon.config.wiring import Input, Wiring
from coolward.daemon.field.layout import Layout
from coolward.plugins import CoolwardError, Signal, Site
from coolward.plugins.catalogue import Equipment
from coolward.plugins.loader import choices
from coolward.plugins.renames import Identity

_BESIDE_A_SENSOR = (Signal.INLET_AGE, Signal.INLET_LINK, Signal.INLET_BATTERY)
_CHOICES_SHOWN = 30


class Sensor(NamedTuple):
    name: str
    owner: str
    place: int  # in the layout
    point: Input

    @property
    def racks(self) -> tuple[str, ...]:
        return (self.owner,) if self.point.signal.spec.of is Equipment.RACK else ()


class Sensors:
    def __init__(self, site: Site, wiring: Wiring, layout: Layout) -> None:
        self._wiring, self._racks = wiring, {rack.name for rack in site.racks}
        self.by_name: dict[str, Sensor] = {}
        for point, place in zip(wiring.inputs, layout.places(wiring.inputs), strict=True):
            spec = point.signal.spec
            if spec.of.is_named and isinstance(point.signal, Signal) and point.signal not in _BESIDE_A_SENSOR:
                owner = site.owner_of(point.signal, point.owner).name
                role = f"{spec.key}-{point.inlet + 1}" if spec.per_inlet else spec.key
                name = f"{owner}/{role.removeprefix('inlets-')}"
                self.by_name[name] = Sensor(name, owner, place, point)
        self.by_place = {sensor.place: sensor for sensor in self.by_name.values()}
        self.places = np.array(list(self.by_place), int)
        racks_on: dict[str, dict[str, None]] = {device: {} for device in wiring.devices}
        for sensor in self.by_name.values():
            racks_on[sensor.point.address.device] |= dict.fromkeys(sensor.racks)
        self.racks_on = {device: tuple(racks) for device, racks in racks_on.items()}
        self.inlets = [sensor for sensor in self.by_name.values() if sensor.point.signal is Signal.INLET]

    @cached_property
    def identities(self) -> dict[str, Identity]:
        fingerprint = self._wiring.fingerprint
        return {name: Identity(name, fingerprint(sensor.point.address)) for name, sensor in self.by_name.items()}

    def meant_by(self, typed: str) -> list[str]:
        """A rack stands for its inlets and their humidity, and `RACK/humidity` for the latter."""
        if typed in self.by_name:
            return [typed]
        owner = typed if typed in self._racks else typed.rpartition("/")[0] or typed
        own = [sensor for sensor in self.by_name.values() if sensor.owner == owner]
        signals = {owner: (Signal.INLET, Signal.INLET_HUMIDITY), f"{owner}/humidity": (Signal.INLET_HUMIDITY,)}
        if names := [sensor.name for sensor in own if sensor.point.signal in signals.get(typed, ())]:
            return names
        known = [sensor.name for sensor in own] or list(dict.fromkeys(each.owner for each in self.by_name.values()))
        raise CoolwardError(f"The site has no sensor '{typed:.200}'. {choices(typed, known[:_CHOICES_SHOWN])}")
