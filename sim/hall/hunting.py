"""Valves that never settle, so that each unit's supply air swings about its setpoint."""

import numpy as np

from coolward.plugins import Array

SWING_K = 0.7  # each way
PERIOD_S = (480, 1200)


class Hunting:
    def __init__(self, supply_lag_s: Array, rng: np.random.Generator) -> None:
        self._radians_per_s = 2 * np.pi / rng.uniform(*PERIOD_S, len(supply_lag_s))
        self._phase = rng.uniform(0, 2 * np.pi, len(supply_lag_s))
        self._at_valve_k = SWING_K * np.hypot(1, self._radians_per_s * supply_lag_s)  # the coil's lag damps it

    def error_k(self, time_s: float) -> Array:
        return self._at_valve_k * np.sin(self._radians_per_s * time_s + self._phase)
