"""Where each of a site's signals is found."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from coolward.plugins import DeviceConfig, Kind, PointConfig


class Signal(StrEnum):
    # Of a rack; all but the last are indexed by inlet too.
    INLET = "inlet"
    INLET_HUMIDITY = "inlet_humidity"
    INLET_AGE = "inlet_age"  # the seconds since its sensor last reported
    INLET_LINK = "inlet_link"  # 0 while its gateway does not hear it
    INLET_BATTERY = "inlet_battery"
    RACK_POWER = "rack_power"
    # Of a unit.
    SUPPLY = "supply"
    RETURN = "return"
    RETURN_HUMIDITY = "return_humidity"
    CRAC_POWER = "crac_power"
    RUNNING = "running"
    ALARM = "alarm"
    TEMPERATURE_SETPOINT = "temperature_setpoint"
    FAN_SETPOINT = "fan_setpoint"
    HUMIDITY_SETPOINT = "humidity_setpoint"
    # Of the hall, which may have several of each. Meters add up, and any interlock that is not 0 is active.
    IT_POWER = "it_power"
    COOLING_POWER = "cooling_power"
    FIRE = "fire"
    LEAK = "leak"


OF_INLETS = (Signal.INLET, Signal.INLET_HUMIDITY, Signal.INLET_AGE, Signal.INLET_LINK, Signal.INLET_BATTERY)
SETPOINT_SIGNALS = {kind: Signal(f"{kind}_setpoint") for kind in Kind}

# What a working sensor can read, in °C, kW or percent. Failed inlet sensors stick at 0 or 4 °C, and no supply air is
# that cold. The upper end is far above any redline, so that only a sentinel such as 3276.7 is not taken as hot.
_AIR_C = (5.0, 120.0)
_HUMIDITY_PCT = (1.0, 100.0)
_POWER_KW = (0.0, 1e6)
PLAUSIBLE: Mapping[Signal, tuple[float, float]] = {
    Signal.INLET: _AIR_C,
    Signal.SUPPLY: _AIR_C,
    Signal.RETURN: _AIR_C,
    Signal.TEMPERATURE_SETPOINT: (5.0, 50.0),
    Signal.INLET_HUMIDITY: _HUMIDITY_PCT,
    Signal.RETURN_HUMIDITY: _HUMIDITY_PCT,
    Signal.HUMIDITY_SETPOINT: (0.0, 100.0),
    Signal.INLET_BATTERY: (0.0, 100.0),
    Signal.FAN_SETPOINT: (0.0, 120.0),
    Signal.RACK_POWER: (0.0, 1000.0),
    Signal.CRAC_POWER: (0.0, 1000.0),
    Signal.IT_POWER: _POWER_KW,
    Signal.COOLING_POWER: _POWER_KW,
}


class Address(NamedTuple):
    device: str
    point: PointConfig


class Input(NamedTuple):
    name: str  # for people, such as "a01 inlet 2"
    signal: Signal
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
        kinds = {signal: kind for kind, signal in SETPOINT_SIGNALS.items()}
        return {(point.owner, kinds[point.signal]): point.address for point in self.inputs if point.signal in kinds}

    def fingerprint(self, address: Address) -> str:
        """Stays the same when the device or the point's owner is renamed, and gives no address away."""
        return hashlib.sha256(f"{self._locations[address.device]} {address.point.location}".encode()).hexdigest()[:16]

    @cached_property
    def _locations(self) -> dict[str, str]:
        return {name: config.location for name, config in self.devices.items()}
