"""The paper's room as a plant."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask, PlantLayout, PlantState
from coolward.plugins.physics import PAPER_FAN_KW, cooling_power_kw
from coolward.sim.paper.surrogate import INLETS, KW_PER_K_PCT, RACKS, UNITS, Surrogate

SAMPLES_PATH = Path(__file__).with_name("samples.csv")
SURROGATE_PATH = Path(__file__).with_name("surrogate.npz")
MODEL_PATH = Path(__file__).with_name("policies.model")  # fitted on the cases that the surrogate was not

LAYOUT = PlantLayout(
    cracs=UNITS,
    inlets_per_rack=INLETS // RACKS,
    idle_kw=(6.0,) * RACKS,
    peak_kw=(10.0,) * RACKS,
    redline_c=32,
    supply_range_c=(18, 30),
    fan_range_pct=(20, 100),
    control_interval_s=600,
    rows=tuple(rack // 5 for rack in range(RACKS)),
)

# The paper gives none of these.
CAPACITY_KW = 100.0  # each unit's: half the room's peak load
SUPPLY_LAG_S = 120.0
AIR_LAG_S = 180.0
RUNAWAY_C = 100.0  # where a room with too little cooling stops warming

STALL_PCT = 5.0  # a slower fan has stopped
DRAUGHT_PCT = 0.5  # what the room still pushes through a stopped unit
SUBSTEP_S = 30.0
MOST_SUBSTEPS = 500  # four hours, after which the room has settled


class _Air(NamedTuple):
    """All that follows from fans and loads, which change far less often than the room is polled."""

    mixture: Array
    rise_k: Array
    fan_pct: Array
    unit_kw_k: Array
    most_drop_k: Array
    cooling: Mask

    def points_c(self, supply_c: Array) -> Array:
        return np.minimum(self.mixture @ supply_c + self.rise_k, RUNAWAY_C)

    def reachable_c(self, setpoint_c: Array, points_c: Array) -> Array:
        """A unit cannot heat, nor take more than its capacity."""
        return_c = points_c[INLETS:]
        return np.minimum(np.maximum(setpoint_c, return_c - self.most_drop_k), return_c)


class PaperRoom:
    """It is the same for every seed. Before its first step it has settled at 18 °C and full fan."""

    layout = LAYOUT

    def __init__(self, seed: int = 0) -> None:
        self._surrogate = Surrogate.load(SURROGATE_PATH)
        self._stopped = self._uncooled = np.zeros(UNITS, bool)
        self._last_air: tuple[bytes, _Air] | None = None
        self._now: tuple[Array, Array] | None = None

    def break_units(self, stopped: Mask, uncooled: Mask) -> None:
        self._stopped, self._uncooled = np.array(stopped, bool), np.array(uncooled, bool)
        self._last_air = None

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array) -> PlantState:
        air = self._air(fan_pct, rack_kw)
        return _state(air, *_settled(air, np.array(supply_c, float)))

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float) -> PlantState:
        air = self._air(fan_pct, rack_kw)
        blown_c, points_c = self._now or self._start(rack_kw)
        if seconds > MOST_SUBSTEPS * SUBSTEP_S:
            blown_c, points_c = _settled(air, np.array(supply_c, float))
        elif substeps := math.ceil(seconds / SUBSTEP_S):
            supply_gain, air_gain = (-math.expm1(-seconds / substeps / lag_s) for lag_s in (SUPPLY_LAG_S, AIR_LAG_S))
            for _ in range(substeps):
                blown_c = blown_c + supply_gain * (air.reachable_c(supply_c, points_c) - blown_c)
                points_c = points_c + air_gain * (air.points_c(blown_c) - points_c)
        self._now = blown_c, points_c
        return _state(air, blown_c, points_c)

    def _start(self, rack_kw: Array) -> tuple[Array, Array]:
        air = self._air_at(np.full(UNITS, 100.0), np.asarray(rack_kw, float), np.ones(UNITS, bool))
        return _settled(air, np.full(UNITS, 18.0))

    def _air(self, fan_pct: Array, rack_kw: Array) -> _Air:
        fan_pct, rack_kw = np.asarray(fan_pct, float), np.asarray(rack_kw, float)
        key = fan_pct.tobytes() + rack_kw.tobytes()
        if self._last_air is None or self._last_air[0] != key:
            running = (fan_pct >= STALL_PCT) & ~self._stopped
            self._last_air = key, self._air_at(fan_pct * running, rack_kw, running & ~self._uncooled)
        return self._last_air[1]

    def _air_at(self, fan_pct: Array, rack_kw: Array, cooling: Mask) -> _Air:
        # With every unit stopped, the servers' own fans stir the room about as the slowest setting would.
        flow_pct = np.maximum(fan_pct, DRAUGHT_PCT if fan_pct.any() else LAYOUT.fan_range_pct[0])
        unit_kw_k = KW_PER_K_PCT * flow_pct
        mixture, rise_k = self._surrogate.air(flow_pct, rack_kw)
        return _Air(mixture, rise_k, fan_pct, unit_kw_k, cooling * (CAPACITY_KW / unit_kw_k), cooling)


def _settled(air: _Air, setpoint_c: Array) -> tuple[Array, Array]:
    supply_c = setpoint_c
    for _ in range(MOST_SUBSTEPS):
        points_c = air.points_c(supply_c)
        reachable_c = air.reachable_c(setpoint_c, points_c)
        if np.abs(reachable_c - supply_c).max() < 1e-7:
            break
        supply_c = reachable_c
    return supply_c, points_c


def _state(air: _Air, supply_c: Array, points_c: Array) -> PlantState:
    return_c = points_c[INLETS:]
    cooling_kw = cooling_power_kw(air.unit_kw_k * (return_c - supply_c), supply_c, air.fan_pct)
    if not air.cooling.all():
        cooling_kw = np.where(air.cooling, cooling_kw, PAPER_FAN_KW * (air.fan_pct / 100) ** 3)
    return PlantState(points_c[:INLETS].reshape(RACKS, -1), supply_c, return_c, cooling_kw)
