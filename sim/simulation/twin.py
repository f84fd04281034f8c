"""Where a plant that can only step would settle: a copy of it is run until it stands still."""

import copy
from typing import Any

import numpy as np

from coolward.plugins import Array, CoolwardError, Plant, PlantState

_STEPS_S = (100_000, 600, 60, 10)
_MOST_STEPS = 2000
_STILL_K = 1e-5


class Twin:
    """It takes the longest steps with which the plant's integrator still ends up where short ones lead."""

    def __init__(self, plant: Plant, supply_c: Array, fan_pct: Array, rack_kw: Array, **levers: Any) -> None:
        self._plant, self._step_s = _copy(plant), _STEPS_S[-1]
        trial = supply_c + 1, fan_pct, rack_kw
        careful_c = self.steady(*trial, **levers).inlet_c
        for step_s in _STEPS_S:
            self._plant, self._step_s = _copy(plant), step_s
            try:
                with np.errstate(all="raise", under="ignore"):
                    if np.allclose(self.steady(*trial, **levers).inlet_c, careful_c, rtol=0, atol=0.01):
                        return
            except (CoolwardError, ArithmeticError):
                continue  # the step was too long for it

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array, **levers: Any) -> PlantState:
        before_c = np.array(np.inf)
        for _ in range(_MOST_STEPS):
            state = self._plant.step(supply_c, fan_pct, rack_kw, self._step_s, **levers)
            now_c = np.append(state.inlet_c, state.water_c or 0)
            if np.abs(now_c - before_c).max() < _STILL_K:
                break
            before_c = now_c
        return state


def _copy(plant: Plant) -> Plant:
    try:
        return copy.deepcopy(plant)
    except Exception as error:
        raise CoolwardError(f"the plant cannot be copied ({error}). Give it a `steady` method.") from error
