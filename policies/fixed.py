"""`fixed`: the same setpoints all day. It is what savings are measured against."""

import numpy as np
from pydantic import Field

from coolward.plugins import Kind, Options, PolicyContext, Setpoints, Snapshot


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
        self._values = {kind: np.full(len(self._site.owners_of(kind)), np.nan) for kind in Kind}
        for (_, kind, knob), places in zip(self._site.knobs, self._site.knob_places, strict=True):
            self._values[kind][places] = knob.fallback
        if context.options.fan_pct:
            del self._values[Kind.PRESSURE]
        fan_pct = context.options.fan_pct or np.array(
            [crac.fan.fallback if crac.fan else 100 for crac in self._site.cracs], float
        )
        self._values[Kind.FAN] = np.clip(fan_pct, *self._site.fan_range_pct)

    def propose(self, snapshot: Snapshot) -> Setpoints:
        offset_k = snapshot.return_offset_k
        if self._supply_c is None:
            supply_c = self._values[Kind.TEMPERATURE] - offset_k
        else:
            supply_c = np.clip(self._supply_c, *self._site.supply_range_c(offset_k))
        return Setpoints.by_kind(self._values | {Kind.TEMPERATURE: supply_c}, reason="fixed setpoints")
