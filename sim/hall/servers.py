"""The servers' own fans, which speed up in warm air. Each rack has its own curve."""

import numpy as np

from coolward.plugins import Array

KNEE_WIDTH_K = 1.2  # a rack's servers do not all start at one temperature
TOP_SPEED = 1.8  # times the speed in cool air


class ServerFanCurves:
    """Drawn so that halls gain about 0.2 to 0.7 % of their IT power for each kelvin from 23 to 30 °C."""

    def __init__(self, racks: int, rng: np.random.Generator) -> None:
        self._knee_c = rng.uniform(19, 24) + rng.normal(0, 1.5, (racks, 1))
        self._speed_per_k = rng.uniform(0.014, 0.026) * rng.lognormal(0, 0.25, (racks, 1))
        self._power_share = rng.uniform(0.05, 0.07) * rng.lognormal(0, 0.2, racks)  # of a rack's, in cool air

    def respond(self, inlet_c: Array, rack_kw: Array) -> tuple[Array, Array]:
        """Each rack's airflow, as a multiple of that in cool air, and the power that this adds."""
        past_knee_k = KNEE_WIDTH_K * np.log1p(np.exp((inlet_c - self._knee_c) / KNEE_WIDTH_K))
        speed = np.minimum(1 + self._speed_per_k * past_knee_k, TOP_SPEED)
        evenly = np.full(speed.shape[1], 1 / speed.shape[1])
        return speed @ evenly, self._power_share * rack_kw * ((speed * speed * speed) @ evenly - 1)
