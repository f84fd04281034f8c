"""Single racks that go to their peak on their own, as when a batch job lands on one."""

import numpy as np

from coolward.plugins import Array, PlantLayout
from coolward.sim.workload.trace import DAY_S, Workload

_SLOT_S = 7200  # each such rack jumps once in this time
_LASTS_S = (600, 3600)
_RAMP_S = 30


class WithJumps:
    def __init__(self, load: Workload, layout: PlantLayout, seed: int) -> None:
        self.name, self._load = load.name, load
        self._racks = np.array(layout.jumping_racks, int)
        self._peak_kw = np.array(layout.peak_kw, float)[self._racks]
        random, shape = np.random.default_rng([seed, 4]), (DAY_S // _SLOT_S, len(self._racks))
        lasts_s = random.uniform(*_LASTS_S, shape)
        self._start_s = random.uniform(0, _SLOT_S - lasts_s)
        self._end_s = self._start_s + lasts_s

    def rack_kw(self, time_s: float) -> Array:
        slot, within_s = divmod(time_s % DAY_S, _SLOT_S)
        inside_s = np.minimum(within_s - self._start_s[int(slot)], self._end_s[int(slot)] - within_s)
        kw = self._load.rack_kw(time_s)
        kw[self._racks] += (inside_s / _RAMP_S).clip(0, 1) * np.maximum(self._peak_kw - kw[self._racks], 0)
        return kw
