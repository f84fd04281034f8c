"""One poll in a few figures, with power estimated where it is not metered."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Site, Snapshot
from coolward.plugins.physics import AIR_KJ_PER_M3K, cooling_power_kw

RECOMMENDED_C = (18.0, 27.0)  # ASHRAE TC 9.9, from which the rack cooling index counts


class Summary(NamedTuple):
    """NaN is what can be neither measured nor estimated."""

    it_kw: float
    cooling_kw: float
    fallback_kw: float  # an estimate of `cooling_kw` with the units that coolward steers at their fallbacks
    supply_c: float
    fan_pct: float
    mean_inlet_c: float
    excess_k: float  # the inlets' mean distance above the recommended range
    shortfall_k: float  # and below it
    max_inlet_c: float


class Summariser:
    def __init__(self, site: Site) -> None:
        self._cop = site.cop
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._airflow_m3s = np.array([crac.airflow_m3s for crac in site.cracs])
        self._fallback_c = np.array([crac.temperature.fallback for crac in site.cracs])
        self._fallback_pct = np.array([crac.fan.fallback if crac.fan else 100.0 for crac in site.cracs])

    def __call__(self, snapshot: Snapshot) -> Summary:
        live = snapshot.setpoints
        assert live.fan_pct is not None
        supply_c = np.where(np.isnan(snapshot.supply_c), live.supply_c, snapshot.supply_c)
        fan_pct = np.where(snapshot.running, live.fan_pct, 0)
        heat_kw = self._heat_kw(snapshot, supply_c, fan_pct)
        estimate_kw = self._cooling_kw(snapshot, heat_kw, supply_c, fan_pct)
        cooling_kw = estimate_kw if math.isnan(snapshot.cooling_kw) else snapshot.cooling_kw

        # Shifting the measured air by the setpoint's distance keeps a sensor's offset out of the saving.
        # A unit that someone else has set saves nothing to our credit.
        raised_k = np.nan_to_num(live.supply_c + snapshot.return_offset_k - self._fallback_c) * snapshot.movable
        fallback_pct = np.where(snapshot.movable, self._fallback_pct, fan_pct)
        fallback_kw = self._cooling_kw(snapshot, heat_kw, supply_c - raised_k, fallback_pct)

        inlet_c = snapshot.inlet_c[~np.isnan(snapshot.inlet_c)]
        return Summary(
            it_kw=float(heat_kw.sum()) if math.isnan(snapshot.it_kw) else snapshot.it_kw,
            cooling_kw=cooling_kw,
            fallback_kw=cooling_kw * (fallback_kw / estimate_kw) if estimate_kw > 0 else math.nan,
            supply_c=_mean(supply_c[snapshot.running]),
            fan_pct=_mean(fan_pct[snapshot.running]),
            mean_inlet_c=_mean(inlet_c),
            excess_k=_mean(np.maximum(inlet_c - RECOMMENDED_C[1], 0)),
            shortfall_k=_mean(np.maximum(RECOMMENDED_C[0] - inlet_c, 0)),
            max_inlet_c=float(inlet_c.max()) if inlet_c.size else math.nan,
        )

    def _heat_kw(self, snapshot: Snapshot, supply_c: Array, fan_pct: Array) -> Array:
        """What each unit removes. Where IT power is metered, the air only says how the units share it."""
        flow_m3s = self._airflow_m3s * fan_pct / 100
        rise_k = np.maximum(snapshot.return_c - supply_c, 0)
        heat_kw = AIR_KJ_PER_M3K * flow_m3s * np.where(np.isnan(rise_k), _mean(rise_k), rise_k)
        if math.isnan(snapshot.it_kw):
            return np.asarray(heat_kw)
        shares = heat_kw if heat_kw.sum() > 0 else flow_m3s
        return np.asarray(shares * snapshot.it_kw / (shares.sum() or math.nan))

    def _cooling_kw(self, snapshot: Snapshot, heat_kw: Array, supply_c: Array, fan_pct: Array) -> float:
        return float(cooling_power_kw(heat_kw, supply_c, fan_pct, self._fan_kw, self._cop)[snapshot.running].sum())


def _mean(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.sum()) / known.size if known.size else math.nan
