"""What a start or a stop has really done to the racks, which outranks what the balances expect of it."""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.tuning import TUNING


class _Moment(NamedTuple):
    running: Mask
    settings: Array
    load: Array
    steady_c: Array


class Experience:
    def __init__(self) -> None:
        self._last: _Moment | None = None
        self._before_switch: _Moment | None = None
        self._rises_k: dict[tuple[bytes, bytes], Array] = {}  # from one set of running units to another, oldest first

    def follow(self, state: State) -> None:
        """Runs at each decision. The two sets are compared at the settings and the load from before the switch."""
        units = state.units
        if self._last and (self._last.running != units.running).any():
            self._before_switch = None if self._before_switch else self._last
        elif (before := self._before_switch) and units.unswitched_s >= TUNING.switch_settles_s:
            rise_k = state.steady_after_c(before.settings - units.settings, before.load) - before.steady_c
            self._keep(before.running, units.running, np.nan_to_num(rise_k))
            self._keep(units.running, before.running, -np.nan_to_num(rise_k))
            self._before_switch = None
        self._last = _Moment(units.running, units.settings, state.load.logs.copy(), state.steady_c)

    def rise_k(self, running: Mask, then_running: Mask, expected_k: Array) -> Array:
        return self._rises_k.get((running.tobytes(), then_running.tobytes()), expected_k)

    def _keep(self, running: Mask, then_running: Mask, rise_k: Array) -> None:
        self._rises_k.pop(key := (running.tobytes(), then_running.tobytes()), None)
        self._rises_k[key] = rise_k
        if len(self._rises_k) > 2 * TUNING.switches_remembered:
            del self._rises_k[next(iter(self._rises_k))]
