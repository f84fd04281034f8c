"""The catalogue of equipment: every point that a rack, a unit or the hall may have, and all that follows from it.

The site file, point lists, `check`, the snapshot, the guard, history, metrics, `status` and the page read it.
A new sensor is one member of `Signal`, and a new setpoint one member of `Kind`.
"""

import math
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum
from typing import NamedTuple, Self


class Quantity(NamedTuple):
    symbol: str  # of the unit in which coolward holds it
    suffix: str = ""  # of its keys, as in `min_c`
    units: tuple[str, ...] = ()  # those that a point may have
    metric: tuple[str, float] = ("", 1)  # Prometheus's base unit, and how many of those one of ours is


CELSIUS = Quantity("°C", "c", ("C", "F", "K"), ("celsius", 1))
PERCENT = Quantity("%", "pct", ("%",), ("ratio", 0.01))
KILOWATTS = Quantity("kW", "kw", ("W", "kW", "MW"), ("watts", 1000))
PASCALS = Quantity("Pa", "pa", ("Pa", "inH2O"), ("pascals", 1))
SECONDS = Quantity("s", "s", (), ("seconds", 1))
STATUS = Quantity("")  # 0 is off


class Equipment(StrEnum):
    """By its section of the site file. The hall may have several of each meter and interlock."""

    RACK = "racks"
    CRAC = "cracs"
    GROUP = "groups"  # units that share a setpoint, or take turns
    WATER = "water"  # the chilled water
    WATCHED = "watched"  # only read, as a CDU is
    METER = "meters"  # they add up
    INTERLOCK = "interlocks"  # any one is enough
    OUTDOOR = "outdoor"  # their mean

    @property
    def is_named(self) -> bool:
        """Its points belong to one of several things, and not to the hall."""
        return self not in (Equipment.METER, Equipment.INTERLOCK, Equipment.OUTDOOR)

    @property
    def points(self) -> "list[Signal | Kind]":
        return [point for point in POINTS if point.spec.of is self]


class Quality(IntEnum):
    GOOD = 0
    LATE = 1  # kept from before its device missed a poll
    SUSPECT = 2
    FROZEN = 3
    STALE = 4  # by its own `age` or `link` point
    BAD = 5  # absent, refused or implausible
    MUTED = 6


class Cooling(Enum):
    """Which way a setpoint goes for more cooling."""

    DOWN = -1
    NEITHER = 0
    UP = 1


@dataclass(frozen=True)
class PointType:
    of: Equipment
    key: str  # in the site file
    quantity: Quantity
    plausible: tuple[float, float] = (-1e12, 1e12)  # what a working sensor can read; all else is bad
    usual: tuple[float, float] | None = None  # where `check` expects it
    likely_to: float = math.inf  # above this, `check` suspects a mistake
    field: str | None = None  # its name in history, and in `Snapshot` or `Setpoints` if it is a field of theirs
    metric: str | None = None
    per_inlet: bool = False

    def is_plausible(self, value: float) -> bool:
        return self.plausible[0] <= value <= self.plausible[1]


@dataclass(frozen=True, kw_only=True)
class SetpointType(PointType):
    cooling: Cooling
    step: float | str  # the furthest towards less cooling in one control interval, or the limit that says so
    hot_step: float  # how much more cooling a hot rack brings each time
    headroom_k: float  # what one unit of less cooling is taken to add to the hottest inlet
    dwell_s: float = 0  # after any write, before one towards less cooling
    resolution: float = 1  # of a point that holds any number: finer steps would only spend writes


RACK, CRAC, GROUP, WATER, WATCHED, METER, INTERLOCK, OUTDOOR = Equipment
# Failed inlet sensors stick at 0 or 4 °C, and no supply air is that cold. Only a sentinel, such as 3276.7, is too hot.
_AIR_C = (5.0, 120.0)
_HUMIDITY_PCT, _USUAL_HUMIDITY_PCT = (1.0, 100.0), (10.0, 90.0)


class Signal(StrEnum):
    """What is only read."""

    spec: PointType

    def __new__(cls, name: str, spec: PointType) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.spec = name, spec
        return member

    INLET = "inlet", PointType(RACK, "inlets", CELSIUS, _AIR_C, (12, 40), 50, "inlet_c", "inlet", per_inlet=True)
    INLET_HUMIDITY = (
        "inlet_humidity",
        PointType(
            RACK, "humidity", PERCENT, _HUMIDITY_PCT, _USUAL_HUMIDITY_PCT, 100, "inlet_humidity_pct", "humidity", True
        ),
    )
    INLET_AGE = "inlet_age", PointType(RACK, "age", SECONDS, metric="sensor_age", per_inlet=True)
    INLET_LINK = "inlet_link", PointType(RACK, "link", STATUS, metric="sensor_link", per_inlet=True)
    INLET_BATTERY = "inlet_battery", PointType(RACK, "battery", PERCENT, (0, 100), metric="battery", per_inlet=True)
    RACK_POWER = "rack_power", PointType(RACK, "power", KILOWATTS, (0, 1000), (0.1, 60), 300, "rack_kw", "power")
    SUPPLY = "supply", PointType(CRAC, "supply", CELSIUS, _AIR_C, (9, 35), 48, "supply_c", "supply")
    RETURN = "return", PointType(CRAC, "return", CELSIUS, _AIR_C, (15, 50), 60, "return_c", "return")
    RETURN_HUMIDITY = (
        "return_humidity",
        PointType(
            CRAC, "humidity", PERCENT, _HUMIDITY_PCT, _USUAL_HUMIDITY_PCT, 100, "return_humidity_pct", "humidity"
        ),
    )
    CRAC_POWER = "crac_power", PointType(CRAC, "power", KILOWATTS, (0, 1000), (0.1, 200), 1000, "crac_kw", "power")
    RUNNING = "running", PointType(CRAC, "running", STATUS, field="running", metric="running")
    ALARM = "alarm", PointType(CRAC, "alarm", STATUS, field="alarmed", metric="alarm")
    FAN_SPEED = "fan_speed", PointType(CRAC, "fan", PERCENT, (0, 120), (15, 100), 110, "fan_speed_pct", "fan")
    VALVE = "valve", PointType(CRAC, "valve", PERCENT, (0, 110), (0, 100), field="valve_pct", metric="valve")
    FLOOR_PRESSURE = (
        "floor_pressure",
        PointType(GROUP, "pressure", PASCALS, (-50, 1000), (2, 150), 400, "pressure_pa", "pressure"),
    )
    WATER_SUPPLY = "water_supply", PointType(WATER, "supply", CELSIUS, (1, 60), (4, 22), 30, "water_c", "supply")
    WATCHED_SUPPLY = (
        "watched_supply",
        PointType(WATCHED, "supply", CELSIUS, (1, 120), (7, 45), 60, "coolant_supply_c", "supply"),
    )
    WATCHED_RETURN = (
        "watched_return",
        PointType(WATCHED, "return", CELSIUS, (1, 120), (10, 60), 70, "coolant_return_c", "return"),
    )
    WATCHED_POWER = (
        "watched_power",
        PointType(WATCHED, "power", KILOWATTS, (0, 5000), (0.1, 500), 2000, "power_kw", "power"),
    )
    WATCHED_ALARM = "watched_alarm", PointType(WATCHED, "alarm", STATUS, field="in_alarm", metric="alarm")
    IT_POWER = "it_power", PointType(METER, "it", KILOWATTS, (0, 1e6), (1, 20_000), 50_000)
    COOLING_POWER = "cooling_power", PointType(METER, "cooling", KILOWATTS, (0, 1e6), (1, 20_000), 50_000)
    UNSENSED_POWER = "unsensed_power", PointType(METER, "unsensed", KILOWATTS, (0, 1e6))  # of racks with no inlets
    DRY_BULB = "dry_bulb", PointType(OUTDOOR, "dry_bulb", CELSIUS, (-60, 60), (-30, 45))
    FIRE = "fire", PointType(INTERLOCK, "fire", STATUS)
    LEAK = "leak", PointType(INTERLOCK, "leak", STATUS)


class Kind(StrEnum):
    """What is written too."""

    spec: SetpointType

    def __new__(cls, name: str, spec: SetpointType) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.spec = name, spec
        return member

    # Of the supply air or, as `return_setpoint`, of the return air: see `Crac.controls_on`.
    TEMPERATURE = (
        "temperature",
        SetpointType(
            *(CRAC, "supply_setpoint", CELSIUS, (5, 50), (10, 40)),
            field="supply_c",
            cooling=Cooling.DOWN,
            step="supply_step_c",
            hot_step=1,
            headroom_k=1,
            resolution=0.1,
        ),
    )
    FAN = (
        "fan",
        SetpointType(
            *(CRAC, "fan_setpoint", PERCENT, (0, 120), (15, 100)),
            field="fan_pct",
            cooling=Cooling.UP,
            step="fan_step_pct",
            hot_step=10,
            headroom_k=0.2,  # a hall that is short of air gains 0.1 to 0.3 K for each percent
        ),
    )
    HUMIDITY = (
        "humidity",
        SetpointType(
            *(CRAC, "humidity_setpoint", PERCENT._replace(symbol="%RH"), (0, 100), _USUAL_HUMIDITY_PCT),
            field="humidity_pct",
            cooling=Cooling.NEITHER,
            step="humidity_step_pct",
            hot_step=0,
            headroom_k=0,
        ),
    )
    RUN = (
        "run",
        SetpointType(
            *(CRAC, "run_command", STATUS, (0, 1)),
            field="run",
            cooling=Cooling.UP,
            step=1,
            hot_step=1,
            headroom_k=1,
            dwell_s=1800,
        ),
    )
    # A policy sees the fans of a group on floor pressure as having a speed: see `Group.speed_pct`.
    PRESSURE = (
        "pressure",
        SetpointType(
            *(GROUP, "pressure_setpoint", PASCALS, (1, 500), (5, 100)),
            field="pressure_pa",
            cooling=Cooling.UP,
            step="pressure_step_pa",
            hot_step=4,
            headroom_k=0.4,
            resolution=0.25,
        ),
    )
    WATER = (
        "water",
        SetpointType(
            *(Equipment.WATER, "supply_setpoint", CELSIUS, (3, 30), (5, 20)),
            field="water_c",
            cooling=Cooling.DOWN,
            step="water_step_c",
            hot_step=1,
            headroom_k=0,  # while every valve has room, it warms no air
            resolution=0.1,
        ),
    )


Point = Signal | Kind
POINTS: tuple[Point, ...] = (*Signal, *Kind)
