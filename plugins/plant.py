"""The simulated plant contract."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from coolward.plugins.base import Array, Mask
from coolward.plugins.physics import PAPER_FAN_KW, PAPER_FLOW_M3S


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


@dataclass(frozen=True)
class PlantState:
    """True values: the simulator adds the sensors' noise."""

    inlet_c: Array  # racks × inlets_per_rack
    supply_c: Array
    return_c: Array
    cooling_kw: Array | float  # electrical power, for each unit or in all
    inlet_humidity_pct: Array | None = None
    return_humidity_pct: Array | None = None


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
