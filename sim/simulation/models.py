"""The thermal model that a policy gets in a simulated room. It is never the plant's own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from coolward.plugins import Columns, Plant, Registry, Site
from coolward.plugins.model_file import save_model

_KIND = "physical"
_CASES = 400


def model_for(
    policy: str, room: str, site: Site, build: Callable[[], Plant], path: Path, registry: Registry
) -> Path | None:
    """In the paper's room it is the shipped one. Elsewhere one is fitted into `path`, unless it is there already."""
    needed = getattr(registry.load("policies", policy), "needs_model", None)
    if room == "paper" and needed is not False:  # it costs nothing, so a policy that does not say gets it too
        from coolward.sim.paper.room import MODEL_PATH

        return MODEL_PATH
    if needed and not path.exists():
        fit_model(build(), site, path, registry)
    return path if needed else None


def fit_model(plant: Plant, site: Site, path: Path, registry: Registry) -> None:
    """Samples `plant`, which must not be the instance that is to be controlled."""
    from coolward.sim.sampling import sample

    samples = sample(plant, _CASES, 0)
    sensed = plant.layout.sensed_racks
    has_inlet = np.zeros((len(plant.layout.peak_kw), plant.layout.inlets_per_rack), bool)
    has_inlet[sensed, : site.has_inlet.shape[1]] = site.has_inlet
    read = has_inlet.ravel()
    assert samples.conditions.rack_kw is not None
    samples = replace(samples, conditions=replace(samples.conditions, rack_kw=samples.conditions.rack_kw[:, sensed]))
    columns = Columns(
        cracs=tuple(crac.name for crac in site.cracs),
        racks=tuple(rack.name for rack in site.racks),
        inlets=tuple(f"{rack.name}_inlet_{inlet + 1}" for rack in site.racks for inlet in range(rack.inlets)),
    )
    humidity_pct = None if samples.inlet_humidity_pct is None else samples.inlet_humidity_pct[:, read]
    samples = replace(samples, columns=columns, inlet_c=samples.inlet_c[:, read], inlet_humidity_pct=humidity_pct)
    save_model(registry.load("models", _KIND).fit(samples, 0), _KIND, path)
