"""Excitation for identification: a random binary signal for each setpoint draws it away from its optimum.

The signals only shift the cost, so every constraint of an ordinary decision still holds.
"""

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.tuning import TUNING
from coolward.policies.mpc.variables import Variables


class Excitation:
    def __init__(self, duration_s: float, variables: Variables, scale: float = 1) -> None:
        """`scale` makes the signals larger and as much slower."""
        self.duration_s, self._done_s, self._switch_s = duration_s, 0.0, scale * TUNING.switch_s
        self._random = np.random.default_rng(0)
        self._amplitude = scale * variables.vector(temperature=TUNING.excitation_k, fan=TUNING.excitation_pct)
        self._signs = self._random.choice([-1.0, 1.0], variables.size + 1)  # the last one switches the margin
        self._set_outputs()

    def advance(self, seconds: float) -> None:
        self._done_s += seconds
        chance = TUNING.switch_chance * min(seconds / self._switch_s, 1)
        self._signs[self._random.random(len(self._signs)) < chance] *= -1
        self._set_outputs()

    def _set_outputs(self) -> None:
        self.share_done = min(self._done_s / self.duration_s, 1) if self.duration_s else 1
        self.active = self.share_done < 1
        envelope = float(np.clip(2 * (1 - self.share_done) / TUNING.excitation_fade - 1, 0, 1))
        self.offset: Array = envelope * self._amplitude * self._signs[:-1]
        self.margin_k = envelope * TUNING.excitation_margins_k[int(self._signs[-1] > 0)]
