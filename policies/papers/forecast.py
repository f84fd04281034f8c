"""What the site's thermal model expects of candidate setpoints, corrected by what the sensors read."""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Conditions, Site, Snapshot, ThermalModel
from coolward.plugins.physics import AIR_KJ_PER_M3K, cooling_power_kw
from coolward.policies.papers.paper_policy import fans

_RESIDUAL_MEMORY_S = 1800.0  # several times the lag of the air


class Expected(NamedTuple):
    """A row for each candidate."""

    inlet_c: Array
    inlet_humidity_pct: Array | None
    headroom_k: Array  # of the inlet that is nearest to its redline


class Forecast:
    def __init__(self, site: Site, model: ThermalModel) -> None:
        self._site, self._model = site, model
        self._redline_c = site.redline_c.repeat([rack.inlets for rack in site.racks])
        self._full_kw_k = AIR_KJ_PER_M3K * np.array([crac.airflow_m3s for crac in site.cracs])
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._mean_residual_k = np.full(len(self._redline_c), np.nan)
        self._seen_s = -np.inf

    def correct(self, snapshot: Snapshot) -> None:
        """Comes before the other calls of each decision."""
        live, has_inlet = snapshot.setpoints, self._site.has_inlet
        self._snapshot = snapshot
        predicted = self._model.predict(self._conditions(live.supply_c[None], fans(live), live.humidity_pct))
        residual_k = snapshot.inlet_c[has_inlet] - predicted.inlet_c[0]
        weight = min((snapshot.time_s - self._seen_s) / _RESIDUAL_MEMORY_S, 1)
        usual_k = self._mean_residual_k + weight * np.nan_to_num(residual_k - self._mean_residual_k)
        self._mean_residual_k, self._seen_s = np.where(np.isnan(usual_k), residual_k, usual_k), snapshot.time_s
        # Inlets lag a rise in load, which looks like a model that errs warm. So good news is believed only slowly.
        offset_k = np.fmax(residual_k, self._mean_residual_k)
        self._offset_k = np.nan_to_num(offset_k, nan=np.nan_to_num(np.fmax.reduce(offset_k)))
        self.knows_humidity = predicted.inlet_humidity_pct is not None
        if predicted.inlet_humidity_pct is not None:
            self._offset_pct = np.nan_to_num(snapshot.inlet_humidity_pct[has_inlet] - predicted.inlet_humidity_pct[0])

    def expect(self, supply_c: Array, fan_pct: Array, humidity_pct: Array | None = None) -> Expected:
        """`supply_c` is candidates × units. Humidity setpoints are the live ones unless given."""
        if humidity_pct is None:
            humidity_pct = self._snapshot.setpoints.humidity_pct
        predicted = self._model.predict(self._conditions(supply_c, fan_pct, humidity_pct))
        inlet_c = predicted.inlet_c + self._offset_k
        inlet_pct = None if predicted.inlet_humidity_pct is None else predicted.inlet_humidity_pct + self._offset_pct
        return Expected(inlet_c, inlet_pct, (self._redline_c - inlet_c).min(axis=1))

    def power_kw(self, supply_c: Array, fan_pct: Array) -> Array:
        """The units share the heat: one that blows warmer than the rest leaves more of it to them."""
        snapshot = self._snapshot
        live = snapshot.setpoints
        live_kw_k, kw_k = self._full_kw_k * fans(live) / 100, self._full_kw_k * fan_pct / 100
        drop_k = snapshot.return_c - np.where(np.isnan(snapshot.supply_c), live.supply_c, snapshot.supply_c)
        drop_k = np.nan_to_num(drop_k, nan=np.nan_to_num(np.fmax.reduce(drop_k), nan=10))
        heat_kw = snapshot.it_kw if snapshot.it_kw > 0 else max(live_kw_k @ drop_k, 1)
        own_kw = kw_k * (drop_k + live.supply_c - supply_c)
        own_kw += (heat_kw - own_kw.sum(axis=1, keepdims=True)) * kw_k / kw_k.sum()
        power_kw: Array = cooling_power_kw(own_kw, supply_c, fan_pct, self._fan_kw, self._site.cop).sum(axis=1)
        return power_kw

    def _conditions(self, supply_c: Array, fan_pct: Array, humidity_pct: Array | None) -> Conditions:
        rack_kw = self._snapshot.rack_kw
        return Conditions(
            supply_c,
            np.broadcast_to(fan_pct, supply_c.shape),
            np.broadcast_to(rack_kw, (len(supply_c), len(rack_kw))),
            None if humidity_pct is None else np.broadcast_to(humidity_pct, supply_c.shape),
        )
