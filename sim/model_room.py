"""A site's fitted thermal model as a plant, so that an agent can be trained for a real hall."""

from pathlib import Path
from typing import Self

import numpy as np

from coolward.daemon.config.site_file.load import load_site
from coolward.plugins import Array, Conditions, CoolwardError, PlantLayout, PlantState, Registry, Site, ThermalModel
from coolward.plugins.model_file import check_fits, load_model
from coolward.plugins.physics import AIR_KJ_PER_M3K, cooling_power_kw

_USUAL_DROP_K = 6.0  # across the units, with every fan at its rating
_LOAD_RANGE = (0.8, 1.3)  # of the usual


class ModelRoom:
    """A site file gives no loads. So the model keeps its usual one, and a notional load scales the rise over supply.

    It settles within a step, as in the DQN paper.
    """

    def __init__(self, site: Site, model: ThermalModel) -> None:
        self.site, self.model = site, model
        self._full_kw_k = AIR_KJ_PER_M3K * np.array([crac.airflow_m3s for crac in site.cracs])
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._usual_kw = _USUAL_DROP_K * self._full_kw_k.sum() / len(site.racks)
        idle_kw, peak_kw = ([share * self._usual_kw] * len(site.racks) for share in _LOAD_RANGE)
        low_c, high_c = site.supply_range_c(np.zeros(len(site.cracs)))
        self.layout = PlantLayout(
            cracs=len(site.cracs),
            inlets_per_rack=site.has_inlet.shape[1],
            idle_kw=idle_kw,
            peak_kw=peak_kw,
            redline_c=site.limits.redline_c,
            supply_range_c=(low_c.min(), high_c.max()),
            fan_range_pct=(site.fan_range_pct.min(), site.fan_range_pct.max()),
        )

    @classmethod
    def of_site_file(cls, path: Path, registry: Registry) -> Self:
        installation = load_site(path, registry)
        if installation.model is None:
            raise CoolwardError(
                f"{path} names no thermal model to train on. Fit one with `coolward model fit`, and name it under "
                "`model:`."
            )
        model = load_model(installation.model, registry)
        check_fits(model, installation.site)
        return cls(installation.site, model)

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float) -> PlantState:
        site, kw_k = self.site, self._full_kw_k * fan_pct / 100
        drop_k = rack_kw.sum() / kw_k.sum()
        supply_c = supply_c - site.on_return * drop_k
        mixed_c = np.average(supply_c, weights=kw_k)
        inlet_c = np.full(site.has_inlet.shape, supply_c.min())
        inlet_c[site.has_inlet] = self.model.predict(Conditions(supply_c[None], fan_pct[None])).inlet_c[0]
        inlet_c += np.maximum(inlet_c - mixed_c, 0) * (rack_kw[:, None] / self._usual_kw - 1)
        return_c = np.where(site.on_return, supply_c, mixed_c) + drop_k
        cooling_kw = cooling_power_kw(kw_k * (return_c - supply_c), supply_c, fan_pct, self._fan_kw, site.cop)
        return PlantState(inlet_c, supply_c, return_c, cooling_kw)
