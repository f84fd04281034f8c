"""`fixed`: the same setpoints all day. It is what savings are measured against."""

import numpy as np
from pydantic import Field

from coolward.plugins import Options, PolicyContext, Setpoints, Snapshot


class FixedOptions(Options):
    supply_c: float | None = Field(None, ge=5, le=45, description="every unit's supply; its fallback unless given")
    fan_pct: float | None = Field(None, gt=0, le=100, description="every unit's fan speed; its fallback unless given")


class Fixed:
    """Holds every unit at its fallback setpoints, or at those given."""

    Options = FixedOptions
    needs_model = False
    in_process = True

    def __init__(self, context: PolicyContext[FixedOptions]) -> None:
        self._site = context.site
        self._supply_c = context.options.supply_c
        cracs = context.site.cracs
        self._fallback_c = np.array([crac.temperature.fallback for crac in cracs])
        fan_pct = [context.options.fan_pct or (crac.fan.fallback if crac.fan else 100) for crac in cracs]
        self._fan_pct = np.clip(np.array(fan_pct), *context.site.fan_range_pct)
        self._humidity_pct = np.array([crac.humidity.fallback if crac.humidity else np.nan for crac in cracs])

    def propose(self, snapshot: Snapshot) -> Setpoints:
        offset_k = snapshot.return_offset_k
        if self._supply_c is None:
            supply_c = self._fallback_c - offset_k
        else:
            supply_c = np.clip(self._supply_c, *self._site.supply_range_c(offset_k))
        return Setpoints(supply_c, self._fan_pct, self._humidity_pct, reason="fixed setpoints")
