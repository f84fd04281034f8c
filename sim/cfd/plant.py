"""OpenFOAM as a plant."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, CoolwardError, PlantLayout, PlantState
from coolward.plugins.physics import AIR_KJ_PER_M3K, cooling_power_kw
from coolward.sim.cfd.solver import Solution, Solver
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from coolward.sim.room_file.schema import Room

# A change beyond any of these is material, and is solved.
SUPPLY_K = 0.5  # of one unit against the others: when all move together, every temperature moves with them
FAN_PCT = 2.5
LOAD_SHARE = 0.05  # root mean square over the racks, of their mean peak power

SUPPLY_LAG_S, AIR_LAG_S = 90.0, 150.0


class _Setting(NamedTuple):
    mixed_c: float  # the supply air, weighted by flow
    offset_k: Array  # each unit's, from that
    fan_pct: Array
    rack_kw: Array
    rise_k: float  # from supply to return, over the whole room


def supply_layout(room: Room) -> PlantLayout:
    """CFD knows a unit by its supply air alone, and carries no moisture."""
    return replace(room.layout(), on_return=(), humidity_range_pct=None)


class OpenFoamRoom:
    """It lags towards the nearest case solved so far, scaled to the moment's supply air, airflow and load."""

    def __init__(self, seed: int, path: str | Path = PAPER_ROOM) -> None:
        room = load_room(Path(path).expanduser())
        if room.layout().on_return:
            raise CoolwardError(f"{path} has units on return control, which CFD lacks. Use `--room {path}` instead.")
        self.layout = supply_layout(room)
        self._solver = Solver(room)
        self._full_kw_k: Array = AIR_KJ_PER_M3K * np.array(self.layout.airflow_m3s)
        self._solved: list[tuple[_Setting, Solution]] = []
        self._now: PlantState | None = None

    @property
    def solves(self) -> int:
        return len(self._solved)

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array) -> PlantState:
        supply_c, fan_pct = np.array(supply_c, float), self._speeds(fan_pct)
        unit_kw_k = self._unit_kw_k(fan_pct)
        mixed_c = float(np.average(supply_c, weights=unit_kw_k))
        rise_k = max(np.sum(rack_kw) / unit_kw_k.sum(), 1e-9)
        setting = _Setting(mixed_c, supply_c - mixed_c, fan_pct, np.array(rack_kw, float), rise_k)
        nearest = min(self._solved, key=lambda solved: self._change(solved[0], setting), default=None)
        if nearest is None or self._change(nearest[0], setting) > 1:
            nearest = setting, self._solver.solve(supply_c, fan_pct, setting.rack_kw)
            self._solved.append(nearest)
        then, solution = nearest
        inlet_c, return_c = (
            mixed_c + (air_c - then.mixed_c) * rise_k / then.rise_k for air_c in (solution.inlet_c, solution.return_c)
        )
        return self._state(inlet_c, supply_c, return_c, fan_pct)

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float) -> PlantState:
        target = self.steady(supply_c, fan_pct, rack_kw)
        now = self._now or target
        supply_left, air_left = math.exp(-seconds / SUPPLY_LAG_S), math.exp(-seconds / AIR_LAG_S)
        self._now = self._state(
            target.inlet_c + (now.inlet_c - target.inlet_c) * air_left,
            target.supply_c + (now.supply_c - target.supply_c) * supply_left,
            target.return_c + (now.return_c - target.return_c) * air_left,
            self._speeds(fan_pct),
        )
        return self._now

    def _change(self, then: _Setting, now: _Setting) -> float:
        """Above 1 is material."""
        load_kw = np.sqrt(np.mean((now.rack_kw - then.rack_kw) ** 2))
        supply_k, fan_pct = np.abs(now.offset_k - then.offset_k).max(), np.abs(now.fan_pct - then.fan_pct).max()
        return float(max(supply_k / SUPPLY_K, fan_pct / FAN_PCT, load_kw / (LOAD_SHARE * np.mean(self.layout.peak_kw))))

    def _speeds(self, fan_pct: Array) -> Array:
        speeds: Array = np.clip(fan_pct, *self.layout.fan_range_pct).astype(float)
        speeds[list(self.layout.fixed_fans)] = 100
        return speeds

    def _unit_kw_k(self, fan_pct: Array) -> Array:
        return self._full_kw_k * fan_pct / 100

    def _state(self, inlet_c: Array, supply_c: Array, return_c: Array, fan_pct: Array) -> PlantState:
        heat_kw = self._unit_kw_k(fan_pct) * (return_c - supply_c)
        cooling_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, np.asarray(self.layout.fan_kw))
        return PlantState(inlet_c, supply_c, return_c, cooling_kw)
