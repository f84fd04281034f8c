"""`ssp`: a single setpoint."""

import numpy as np

from coolward.plugins import Array, Snapshot
from coolward.policies.papers.planner import Planner, PlannerOptions, Space

_GRAIN_K = 0.1
_AT_ONCE = 16  # candidates in a call of the model: the answer is nearly always among the first


class SingleSetpoint(Planner):
    """One supply setpoint for all units: the warmest that the thermal model predicts is safe."""

    Options = PlannerOptions

    def search(self, snapshot: Snapshot, supply: Space, fan_pct: Array) -> tuple[Array, None]:
        common_c = np.arange(supply.high.max(), supply.low.min(), -_GRAIN_K)
        for first in range(0, len(common_c), _AT_ONCE):
            candidates = supply.fit(common_c[first : first + _AT_ONCE, None])
            safe = self.forecast.expect(candidates, fan_pct).headroom_k >= self.options.margin_k
            if safe.any():
                return candidates[safe.argmax()], None
        return supply.low, None
