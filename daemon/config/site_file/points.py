"""Turns the points and setpoints of a site file into addresses and knobs."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from coolward.daemon.config.site_file.devices import Devices
from coolward.daemon.config.site_file.document import Block, Place
from coolward.daemon.config.site_file.keys import SETPOINT_KEYS, CommandKeys, HeartbeatKeys, SetpointKeys
from coolward.daemon.config.site_file.problems import Problems, keys_of
from coolward.daemon.config.site_file.profiles import Profiles
from coolward.daemon.config.wiring import Address, Heartbeat, Input, Wiring
from coolward.plugins import Kind, Knob, PointConfig, Signal
from coolward.plugins.catalogue import KILOWATTS, Equipment, Point


class Typed(NamedTuple):
    """What stands under one key of a unit, a rack or the hall."""

    value: Any
    owner: Block  # which may name the device
    key: str
    where: str

    @classmethod
    def under(cls, owner: Block, key: str, where: str) -> "Typed":
        return cls(owner.get(key), owner, key, f"{where}.{key}")

    @property
    def place(self) -> Place:
        return self.value.place if isinstance(self.value, Block) else self.owner.at(self.key)

    def each(self) -> list["Typed"]:
        """A key that takes a list of points takes a single one too."""
        values = self.value if isinstance(self.value, list) else [self.value]
        return [] if self.value is None else [self._replace(value=value) for value in values]


class Points:
    """Gathers the wiring. A method returns None, or adds nothing, once it has noted a problem."""

    def __init__(self, devices: Devices, profiles: Profiles, problems: Problems) -> None:
        self._devices = devices
        self._profiles = profiles
        self._problems = problems
        self._inputs: list[Input] = []
        self._outputs: dict[tuple[int, Kind], Address] = {}
        self._heartbeats: dict[int, Heartbeat] = {}
        self._written: list[tuple[Address, Typed]] = []

    def input(self, typed: Typed, name: str, signal: Point, owner: int, inlet: int = 0) -> None:
        block = self._block(typed, "setpoint" if isinstance(signal, Kind) else signal.rsplit("_")[-1])
        if block is not None and (address := self._address(block, typed.where, signal)):
            self._inputs.append(Input(name, signal, owner, address, inlet))

    def setpoint(self, typed: Typed, name: str, kind: Kind, unit: int) -> Knob | None:
        if (block := self._block(typed, typed.key)) is None:
            return None
        model = SETPOINT_KEYS[kind]
        keys: Any = self._own_keys(model, block, typed.where)
        address = self._written_address(block, typed, kind, keys_of(model))
        if block.get("readback") is not None:
            self.input(Typed.under(block, "readback", typed.where), name, kind, unit)
        elif address:
            self._inputs.append(Input(name, kind, unit, address))
        if keys is None or address is None:
            return None
        self._outputs[unit, kind] = address
        if isinstance(keys, CommandKeys):
            return Knob(low=0, high=1, fallback=1, resolution=1)
        if keys.group_wide and typed.owner.get("control", True) is not False and "units" not in typed.owner:
            complaint = (
                "a write to it moves every unit of the group, whatever their own ranges. Move it under "
                "`groups` or, if it is alone in its group, give the setpoint `group_wide: false`."
            )
            self._problems.add(typed.place, typed.where, complaint)
        try:
            return _knob(keys, address.point, kind)
        except ValueError as error:
            self._problems.add(typed.place, typed.where, str(error))
            return None

    def heartbeat(self, typed: Typed, unit: int) -> None:
        if (block := self._block(typed, typed.key)) is None:
            return
        keys = self._own_keys(HeartbeatKeys, block, typed.where)
        address = self._written_address(block, typed, None, keys_of(HeartbeatKeys))
        if keys and address:
            low, high = address.point.raw_range
            if not all(low <= value <= high for value in keys.values):
                self._problems.add(typed.place, typed.where, f"it holds {low:g} to {high:g}. Correct `values`.")
            self._heartbeats[unit] = Heartbeat(address, keys.every_s, keys.values)

    def wiring(self) -> Wiring:
        devices = self._devices.configs()
        first: dict[tuple[str, object], Typed] = {}
        for (device, point), typed in self._written:
            # Two names may stand for one device.
            same = devices[device].location if device in devices else device
            users = [first.setdefault((same, part), typed) for part in point.footprint]
            if other := next((user for user in users if user is not typed), None):
                complaint = (
                    f"{other.where} is written to {point.location} of that device too. Give each its own address."
                )
                self._problems.add(typed.place, typed.where, complaint)
        used = {address.device for address, _ in self._written} | {point.address.device for point in self._inputs}
        devices = {name: config for name, config in devices.items() if name in used}
        return Wiring(devices, self._inputs, self._outputs, self._heartbeats)

    def _block(self, typed: Typed, role: str) -> Block | None:
        """The point's keys, with its owner's device and its profile's address."""
        block = self._problems.block(typed.value, typed.place, typed.where)
        if block is not None and "device" not in block and "device" in typed.owner:
            block = Block(block.place, block)
            block.put("device", typed.owner["device"], typed.owner.at("device"))
        return self._profiles.fill_point(block, role, typed.where) if block and "profile" in block else block

    def _own_keys(self, model: Any, block: Block, where: str) -> Any:
        return self._problems.validate(model, block, where, block.keys() - keys_of(model))

    def _address(self, block: Block, where: str, signal: Point | None, others: Collection[str] = ()) -> Address | None:
        device = self._devices.named_by(block, where)
        if device is None:
            return None
        point = self._problems.validate(self._devices.driver(device).Point, block, where, ("device", *others))
        if point is None:
            return None
        units = signal.spec.quantity.units if signal else ()
        if point.unit is not None and point.unit not in units:
            remedy = f"Use {' or '.join(units)}" if units else "Delete `unit`"
            self._problems.add(block.at("unit"), where, f"{point.unit} is not a unit of this quantity. {remedy}.")
            return None
        if point.on_when and (units or not isinstance(signal, Signal)):
            self._problems.add(block.at("on_when"), where, "on_when is only for a status or an interlock. Delete it.")
        if signal and signal.spec.of is Equipment.INTERLOCK:
            return Address(device, point.as_interlock())
        if signal and signal.spec.quantity is KILOWATTS:
            point = point.as_meter()
        return Address(device, point if units and not isinstance(signal, Kind) else point.as_state())

    def _written_address(self, block: Block, typed: Typed, signal: Point | None, others: list[str]) -> Address | None:
        address = self._address(block, typed.where, signal, others)
        if address and not address.point.writable:
            complaint = f"{address.point.location} cannot be written. Give the address that takes the value."
            self._problems.add(typed.place, typed.where, complaint)
        elif address:
            self._written.append((address, typed))
        return address


def _knob(keys: SetpointKeys, point: PointConfig, kind: Kind) -> Knob:
    low, high, fallback, suffix = keys.low, keys.high, keys.fallback, kind.spec.quantity.suffix
    if low > high:
        raise ValueError(f"min_{suffix} {low:g} is above max_{suffix} {high:g}. Swap them.")
    if not low <= fallback <= high:
        raise ValueError(f"fallback_{suffix} {fallback:g} is outside {low:g} to {high:g}. Move it inside that range.")
    if keys.resolution is None and not point.whole:
        resolution, origin = kind.spec.resolution, 0.0
    else:
        counts = abs(keys.resolution / point.scale) if keys.resolution else 1
        if point.whole and not math.isclose(counts, round(counts)):
            raise ValueError(f"the point moves in steps of {abs(point.scale):g}. Make `resolution` a multiple of that.")
        resolution, origin = abs(point.gain) * counts, point.zero
    least, most = sorted(raw * point.gain + point.zero for raw in point.raw_range)
    if low < least or high > most:
        raise ValueError(f"the point holds {least:g} to {most:g}, not {low:g} to {high:g}. Check its type and scale.")
    knob = Knob(low=low, high=high, fallback=fallback, resolution=resolution, origin=origin)
    if knob.ceil(low) > knob.floor(high):
        raise ValueError(f"no step of {resolution:g} lies in {low:g} to {high:g}. Check the scale, or widen the range.")
    return knob
