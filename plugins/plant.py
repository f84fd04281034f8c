"""The simulated plant contract."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from coolward.plugins.base import Array, Mask
from coolward.plugins.physics import PAPER_FAN_KW, PAPER_FLOW_M3S
from coolward.plugins.site import CoolingKind, Knob


@dataclass(frozen=True)
class PlantGroup:
    """Units that share setpoints or take turns."""

    name: str
    units: Sequence[int]
    shares: Sequence[str] = ()  # "temperature" or "fan": `step` is given the one value at each of the units
    pressure: Knob | None = None  # the plant holds it with their fans. `step` takes `pressure_pa=`, for each group.
    min_running: int | None = None
    rotates_every_s: float | None = None  # a BMS keeps `min_running` on, in turn. `step` takes `on=`.


@dataclass(frozen=True)
class PlantLayout:
    cracs: int
    inlets_per_rack: int
    idle_kw: Sequence[float]  # for each rack
    peak_kw: Sequence[float]
    redline_c: float
    supply_range_c: tuple[float, float]
    fan_range_pct: tuple[float, float]
    control_interval_s: float = 300
    fan_kw: float | Sequence[float] = PAPER_FAN_KW  # at full speed: for all units, or for each
    airflow_m3s: float | Sequence[float] = PAPER_FLOW_M3S
    rows: Sequence[int] | None = None  # each rack's row, from 0
    on_return: Sequence[int] = ()  # units whose `supply_c` in `step` is a return-air setpoint
    return_range_c: tuple[float, float] = (20, 40)
    fixed_fans: Sequence[int] = ()  # units that always run at 100 %
    humidity_range_pct: tuple[float, float] | None = None  # if given, `step` also takes `humidity_pct=`
    # For all units, or for each. DX follows the paper's CoP curve. None: the site is not told.
    cooling: CoolingKind | Sequence[CoolingKind] | None = "dx"
    report_every_s: float | None = None  # inlet sensors hold their reading this long, each in its own turn
    inlet_resolution_k: float = 0.1
    unsensed_racks: Sequence[int] = ()  # racks with no sensor and no meter of their own
    jumping_racks: Sequence[int] = ()  # racks that now and then go to their peak, whatever the workload
    water_range_c: tuple[float, float] | None = None  # `step` takes `water_c=`, a number. The low end is the fallback.
    switchable: Sequence[int] = ()  # units that may be stopped. `step` takes `on=`, a mask.
    start_delay_s: float = 0  # from a run command until `on` has the unit
    groups: Sequence[PlantGroup] = ()
    liquid_pct: Sequence[float] | None = None  # of each rack's meter. Its other powers here are what the air takes.

    @property
    def levers(self) -> dict[str, Any]:
        """What `step` takes by name, apart from humidity, with the values that leave the plant on its fallbacks."""
        levers: dict[str, Any] = {"water_c": float(self.water_range_c[0])} if self.water_range_c else {}
        if len(self.switchable) or any(group.rotates_every_s for group in self.groups):
            levers["on"] = np.ones(self.cracs, bool)
        if any(group.pressure for group in self.groups):
            levers["pressure_pa"] = np.array([each.pressure.fallback if each.pressure else 0.0 for each in self.groups])
        return levers

    @property
    def unit_cooling(self) -> Sequence[CoolingKind | None]:
        if self.water_range_c and isinstance(self.cooling, str):
            return ["chilled-water"] * self.cracs
        return [self.cooling] * self.cracs if self.cooling is None or isinstance(self.cooling, str) else self.cooling

    @property
    def sensed_racks(self) -> list[int]:
        return sorted(set(range(len(self.peak_kw))) - set(self.unsensed_racks))


@dataclass(frozen=True)
class PlantState:
    """True values: the simulator adds the sensors' noise."""

    inlet_c: Array  # racks × inlets_per_rack
    supply_c: Array
    return_c: Array
    cooling_kw: Array | float  # electrical power, for each unit or in all
    inlet_humidity_pct: Array | None = None
    return_humidity_pct: Array | None = None
    server_fan_kw: Array | None = None  # what warm air adds to each rack's `rack_kw`; the racks' meters show it
    water_c: float | None = None  # the chilled water supplied
    valve_pct: Array | None = None  # each unit's
    outdoor_c: float | None = None  # dry bulb
    fan_pct: Array | None = None  # each unit's true speed
    pressure_pa: Array | None = None  # under the floor, for each of the layout's groups

    @property
    def objective_kw(self) -> float:
        """What a policy is judged by: cooling, and what warm air adds to the servers' fans."""
        return float(np.sum(self.cooling_kw) + (0 if self.server_fan_kw is None else self.server_fan_kw.sum()))


class Plant(Protocol):
    """Built as `Plant(seed)` or, from `--room name:argument`, as `Plant(seed, argument)`."""

    layout: PlantLayout

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float) -> PlantState: ...


@runtime_checkable
class Steady(Protocol):
    """A plant that can say where it would settle, without moving. `oracle` and `sim sample` are quicker with it."""

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array) -> PlantState: ...


@runtime_checkable
class Breakable(Protocol):
    """A plant that models failed units itself. For others, a scenario plays them through the setpoints."""

    def break_units(self, stopped: Mask, uncooled: Mask) -> None:
        """Until the next call, `stopped` units move no air, and `uncooled` ones move it and take no heat."""


@runtime_checkable
class Trippable(Protocol):
    """A plant that models its water warming with no chiller. In others, a trip leaves the units uncooled at once."""

    def trip_chiller(self, tripped: bool) -> None: ...
