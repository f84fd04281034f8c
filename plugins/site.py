"""A hall as the guard and the policies know it: units, racks and limits, with no addresses."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field

from coolward.plugins.base import Array, Mask, Options
from coolward.plugins.catalogue import Equipment, Kind, Point
from coolward.plugins.physics import DX_COP, PAPER_FAN_KW, PAPER_FLOW_M3S

CoolingKind = Literal["dx", "chilled-water"]
ALLOWABLE_K = 5.0  # over the redline, where the site gives no `allowable_c`: ASHRAE's class A1 allows 32 °C
_ON_GRID = 1e-3  # counts; absorbs float32 registers and 20.4 / 0.1 = 203.99…


class Limits(Options):
    redline_c: float = Field(27, ge=15, le=45, description="the hottest that an inlet may be")
    allowable_c: float | None = Field(None, ge=15, le=55, description="the hottest that it may be for a short time")
    margin_c: float = Field(0.3, ge=0, le=10, description="nothing warms within this distance of the redline")
    hot_for_s: float = Field(300, gt=0, description="an inlet at its redline for this long is an emergency")
    stale_after_s: float = Field(60, gt=0, description="a reading this old is missing")
    blind_racks_pct: float = Field(25, ge=0, lt=100, description="with more racks unread, every unit falls back")
    settle_s: float = Field(60, gt=0, description="how long a unit may take to show a write")
    writes_per_day: int = Field(300, ge=0, description="for each setpoint; past it, only cooling is written")
    supply_step_c: float = Field(0.5, gt=0, le=10, description="the most warming in one control interval")
    fan_step_pct: float = Field(5, gt=0, le=100, description="the most slowing in one control interval")
    humidity_step_pct: float = Field(2, gt=0, le=20, description="the largest move in one control interval")
    pressure_step_pa: float = Field(2, gt=0, le=50, description="the largest fall in floor pressure in one interval")
    water_step_c: float = Field(0.3, gt=0, le=3, description="the most warming of the water in one control interval")
    humidity_min_pct: float = Field(8, ge=0, le=100, description="the driest that an inlet's air may be")
    humidity_max_pct: float = Field(70, ge=0, le=100, description="the most humid that an inlet's air may be")
    dew_point_min_c: float = Field(-9, description="humidity setpoints keep the dew point above this")
    dew_point_max_c: float = Field(15, description="humidity setpoints keep the dew point below this")


class ServerFans(Options):
    """What warm inlets add to the servers' own power."""

    pct_per_k: float = Field(0.4, ge=0, le=5, description="percent of the IT load, for each kelvin")
    above_c: float = Field(22, ge=10, le=45, description="the inlet temperature at which the fans begin to speed up")


class Knob(Options):
    """One writable setpoint, in °C or percent. The device holds `origin` plus whole counts of `resolution`."""

    low: float
    high: float
    fallback: float
    resolution: float = 0.1
    origin: float = 0.0

    def floor(self, value: float) -> float:
        return self._value(math.floor((value - self.origin) / self.resolution + _ON_GRID))

    def ceil(self, value: float) -> float:
        return self._value(math.ceil((value - self.origin) / self.resolution - _ON_GRID))

    def _value(self, counts: int) -> float:
        return round(self.origin + counts * self.resolution, 9)


class Crac(Options):
    """Each of its setpoints is under the name of its `Kind`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Knob] = Field(init=False)

    name: str
    temperature: Knob
    controls_on: Literal["supply", "return"] = "supply"
    fan: Knob | None = None  # None: a fixed-speed fan
    humidity: Knob | None = None
    shared: frozenset[Kind] = frozenset()  # those of its setpoints that stand for a group's
    control: bool = True  # False: read, never written
    cooling: CoolingKind | None = None  # None: the site does not say
    at_m: tuple[float, float] | None = None  # on the floor plan
    fan_kw: float = PAPER_FAN_KW  # at full speed
    airflow_m3s: float = PAPER_FLOW_M3S  # at full speed
    capacity_kw: float | None = None  # sensible, with a return of 24 °C
    fingerprint: str = ""  # of its addresses, which a rename leaves as they are; empty in a simulation


class Group(Options):
    """Units that share setpoints or take turns. The chilled water is one too, and watched equipment one of no units."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Knob] = Field(init=False)

    name: str
    units: tuple[str, ...] = ()
    min_running: int | None = None  # None: all of them
    pressure: Knob | None = None
    controls_on: Literal["supply"] = "supply"
    control: bool = True
    fingerprint: str = ""

    def speed_pct(self, pressure_pa: float) -> float:
        """The fan speed that stands for a floor pressure: it goes with its square root, and is 100 at the highest."""
        assert self.pressure
        return 100 * float(np.sqrt(pressure_pa / self.pressure.high))

    def pressure_pa(self, speed_pct: float) -> float:
        assert self.pressure
        return self.pressure.high * (speed_pct / 100) ** 2

    def shared_with(self, crac: Crac) -> Crac:
        """The unit, with this group's setpoints as a policy sees them."""
        knobs = {kind: knob for kind in (Kind.TEMPERATURE, Kind.FAN) if (knob := getattr(self, kind, None))}
        if pressure := self.pressure:
            low, fallback = self.speed_pct(pressure.low), self.speed_pct(pressure.fallback)
            count = self.speed_pct(pressure.low + pressure.resolution) - low
            knobs[Kind.FAN] = Knob(low=low, high=100, fallback=fallback, resolution=max(math.ceil(count), 1))
        return crac.model_copy(update={str(kind): knobs[kind] for kind in knobs} | {"shared": crac.shared | set(knobs)})


class Rack(Options):
    name: str
    inlets: int
    redline_c: float
    allowable_c: float | None = None  # None: the site's limit
    row: str | None = None
    at_m: tuple[float, float] | None = None  # on the floor plan
    tenant: str | None = None
    liquid_pct: float = 0  # of its power, which leaves by a liquid loop and not by the air
    humidity_min_pct: float | None = None  # None: the site's limit
    humidity_max_pct: float | None = None
    report_every_s: float | None = None  # how often its inlet sensors report, where the site file says
    fingerprint: str = ""  # like `Crac.fingerprint`


class Site(Options):
    """Arrays everywhere follow the order of `cracs` and `racks`."""

    name: str
    cracs: tuple[Crac, ...]
    racks: tuple[Rack, ...]
    unsensed_racks: tuple[Rack, ...] = ()  # they have no inlet sensor, and no place in any array
    groups: tuple[Group, ...] = ()
    water: Group | None = None
    watched: tuple[Group, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    poll_interval_s: float = 10
    control_interval_s: float = 300
    cop: tuple[float, float, float] = DX_COP  # of the DX units: a T² + b T + c of their supply in °C
    server_fans: ServerFans = Field(default_factory=ServerFans)

    @cached_property
    def _equipment(self) -> dict[Equipment, tuple[Crac | Group, ...]]:
        return {
            Equipment.CRAC: self.cracs,
            Equipment.GROUP: self.groups,
            Equipment.WATER: (self.water,) if self.water else (),
            Equipment.WATCHED: self.watched,
        }

    @cached_property
    def owners(self) -> tuple[Crac | Group, ...]:
        """All that may have setpoints, a hold and a card on the page. The units come first."""
        return tuple(owner for owners in self._equipment.values() for owner in owners)

    @cached_property
    def equipment_of(self) -> tuple[Equipment, ...]:
        """For each of `owners`."""
        return tuple(equipment for equipment, owners in self._equipment.items() for _ in owners)

    @cached_property
    def members(self) -> tuple[list[int], ...]:
        """For each of `owners`, the units that its setpoints act on."""
        index = {crac.name: unit for unit, crac in enumerate(self.cracs)}
        return tuple([index[name] for name in getattr(owner, "units", (owner.name,))] for owner in self.owners)

    @cached_property
    def knobs(self) -> tuple[tuple[int, Kind, Knob], ...]:
        """Every writable setpoint, with its index in `owners`, which for a unit is its index in `cracs`."""
        return tuple(
            (index, kind, knob)
            for index, owner in enumerate(self.owners)
            for kind in Kind
            if (knob := getattr(owner, kind, None)) and kind not in getattr(owner, "shared", ())
        )

    @cached_property
    def knobs_of(self) -> tuple[list[int], ...]:
        """Each owner's places in `knobs`."""
        places: tuple[list[int], ...] = tuple([] for _ in self.owners)
        for index, (owner, _, _) in enumerate(self.knobs):
            places[owner].append(index)
        return places

    @cached_property
    def knob_places(self) -> tuple[list[int], ...]:
        return tuple(self.places(kind, owner) for owner, kind, _ in self.knobs)

    def places(self, point: Point, owner: int) -> list[int]:
        """Where an owner's point stands in that point's array. A group's supply or fan stands at each of its units."""
        if point.spec.of is Equipment.CRAC:
            return self.members[owner]
        return [owner - self.equipment_of.index(point.spec.of)] if point.spec.of in self._equipment else [owner]

    def owners_of(self, point: Point) -> tuple[Rack | Crac | Group, ...]:
        """Those that the point's array follows."""
        return self.racks if point.spec.of is Equipment.RACK else self._equipment[point.spec.of]

    def owner_of(self, point: Point, owner: int) -> Rack | Crac | Group:
        return self.racks[owner] if point.spec.of is Equipment.RACK else self.owners[owner]

    def units_named(self, names: Collection[str]) -> frozenset[int]:
        """As indices in `owners`."""
        return frozenset(index for index, owner in enumerate(self.owners) if owner.name in names)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without what was worked out from the old fields."""
        copy = super().model_copy(update=update, deep=deep)
        for name in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[name]
        return copy

    @cached_property
    def redline_c(self) -> Array:
        return np.array([rack.redline_c for rack in self.racks], float)

    @cached_property
    def allowable_c(self) -> Array:
        """Never under a rack's redline."""
        stated_c = np.array([rack.allowable_c or self.limits.allowable_c for rack in self.racks], float)
        return np.where(np.isnan(stated_c), self.redline_c + ALLOWABLE_K, np.maximum(stated_c, self.redline_c))

    @cached_property
    def humidity_range_pct(self) -> Array:
        """The driest and the most humid that each rack's inlets may be, 2 × racks."""
        own_pct = np.array([(rack.humidity_min_pct, rack.humidity_max_pct) for rack in self.racks], float)
        return np.where(np.isnan(own_pct), (self.limits.humidity_min_pct, self.limits.humidity_max_pct), own_pct).T

    @cached_property
    def has_inlet(self) -> Mask:
        """Racks × the most inlets of any rack: which places in `Snapshot.inlet_c` have a sensor."""
        counts = np.array([rack.inlets for rack in self.racks])
        return np.arange(counts.max()) < counts[:, None]

    @cached_property
    def on_return(self) -> Mask:
        return np.array([crac.controls_on == "return" for crac in self.cracs])

    @cached_property
    def reachable_c(self) -> Array:
        """The coldest setpoint that each unit must be able to hold. The load may put a colder return out of reach."""
        return np.where(self.on_return, [crac.temperature.fallback for crac in self.cracs], -np.inf)

    @cached_property
    def on_pressure(self) -> Mask:
        """The units whose fans follow a floor-pressure loop."""
        looped = {name for group in self.groups if group.pressure for name in group.units}
        return np.array([crac.name in looped for crac in self.cracs])

    @cached_property
    def fan_range_pct(self) -> Array:
        """The slowest and fastest speed of each unit, 2 × units. A fixed-speed fan runs at 100."""
        return np.array([(crac.fan.low, crac.fan.high) if crac.fan else (100, 100) for crac in self.cracs], float).T

    def supply_range_c(self, return_offset_k: Array) -> Array:
        """The coldest and warmest supply target of each unit, 2 × units, given `Snapshot.return_offset_k`."""
        own_c: Array = np.array([(crac.temperature.low, crac.temperature.high) for crac in self.cracs]).T
        return own_c - return_offset_k
