"""One poll in a few figures, with power estimated where it is not metered."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Site, Snapshot
from coolward.plugins.cost import CostModel, known_mean

RECOMMENDED_C = (18.0, 27.0)  # ASHRAE TC 9.9, from which the rack cooling index counts


class Summary(NamedTuple):
    """NaN is what can be neither measured nor estimated."""

    it_kw: float
    cooling_kw: float
    fallback_kw: float  # `cooling_kw` plus the estimated saving against the fallbacks, which is net of server fans
    saving_margin_kw: float  # half of that saving's range
    supply_c: float
    fan_pct: float
    mean_inlet_c: float
    excess_k: float  # the inlets' mean distance above the recommended range
    shortfall_k: float  # and below it
    max_inlet_c: float


class Summariser:
    def __init__(self, site: Site) -> None:
        self._cost = CostModel(site)

    def __call__(self, snapshot: Snapshot) -> Summary:
        now, cooling_kw = self._cost.operation(snapshot), snapshot.cooling_kw
        heat_kw, supply_c, fan_pct = now
        if math.isnan(cooling_kw):
            cooling_kw = float(self._cost.cooling_kw(now, snapshot.calibration, self._cost.water(snapshot)))
        inlet_c = snapshot.inlet_c[~np.isnan(snapshot.inlet_c)]
        saving = self._cost.saving(snapshot, now)
        return Summary(
            it_kw=float(heat_kw.sum()) if math.isnan(snapshot.it_kw) else snapshot.it_kw,
            cooling_kw=cooling_kw,
            fallback_kw=cooling_kw + saving.kw,
            saving_margin_kw=(saving.high_kw - saving.low_kw) / 2,
            supply_c=known_mean(supply_c[snapshot.running]),
            fan_pct=known_mean(fan_pct[snapshot.running]),
            mean_inlet_c=known_mean(inlet_c),
            excess_k=known_mean(np.maximum(inlet_c - RECOMMENDED_C[1], 0)),
            shortfall_k=known_mean(np.maximum(RECOMMENDED_C[0] - inlet_c, 0)),
            max_inlet_c=float(inlet_c.max()) if inlet_c.size else math.nan,
        )
