"""A simulated hall with a site's own units, racks and ranges."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from coolward.plugins import CoolwardError, Kind, Knob, PlantLayout, Site
from coolward.plugins.plant import PlantGroup
from coolward.sim.hall.floor import Floor
from coolward.sim.hall.levers import START_DELAY_S
from coolward.sim.hall.plan import (
    MOST_RACKS,
    MOST_ROWS,
    MOST_UNITS,
    arrange,
    needed_m3s,
    rack_loads,
    spare_factor,
    uneven_rows,
)
from coolward.sim.hall.room import Hall

_LOAD_SHARES = (1, 0.8, 0.6, 0.45, 0.3, 0.2)
_SPARE_K = 1.0  # under every redline, at the fallback setpoints and peak load


def mirror(site: Site, seed: int) -> Hall:
    """A site file gives no positions and no loads, so the seed does, and the load is kept to what the fallbacks cool.

    Every rack gets as many inlets as the site's best-equipped one: `site.has_inlet` says which of them it reads.
    """
    if len(site.racks) > MOST_RACKS or len(site.cracs) > MOST_UNITS:
        raise CoolwardError(
            f"{site.name} is too large to simulate. Try a part with up to {MOST_RACKS} racks and {MOST_UNITS} units."
        )
    floor = _floor(site, seed)
    halls = (Hall(seed, _loaded(floor, share)) for share in _LOAD_SHARES)
    return next((hall for hall in halls if _cool_at_fallback(hall, site)), None) or Hall(seed, floor)


def _loaded(floor: Floor, share: float) -> Floor:
    idle_kw, peak_kw = (np.multiply(share, kw).tolist() for kw in (floor.layout.idle_kw, floor.layout.peak_kw))
    return replace(floor, layout=replace(floor.layout, idle_kw=idle_kw, peak_kw=peak_kw))


def _cool_at_fallback(hall: Hall, site: Site) -> bool:
    temperature_c = np.array([crac.temperature.fallback for crac in site.cracs])
    fan_pct = np.array([crac.fan.fallback if crac.fan else 100 for crac in site.cracs])
    inlet_c = hall.steady(temperature_c, fan_pct, np.array(hall.layout.peak_kw)).inlet_c
    return bool((inlet_c + _SPARE_K <= site.redline_c[:, None]).all(where=site.has_inlet))


def _floor(site: Site, seed: int) -> Floor:
    rng = np.random.default_rng(seed)
    numbers: dict[str | None, int] = {}
    rows = np.array([numbers.setdefault(rack.row, len(numbers)) for rack in site.racks])
    if list(numbers) == [None] or len(numbers) > MOST_ROWS:
        rows = uneven_rows(len(site.racks), rng)
    peak_kw, idle_share = rack_loads(rows, rng)
    top_speeds = site.fan_range_pct[1] / 100
    airflow_m3s = [crac.airflow_m3s for crac in site.cracs]
    peak_kw *= min(1, top_speeds @ airflow_m3s / (needed_m3s(peak_kw) * spare_factor(len(site.cracs))))

    water = getattr(site.water, Kind.WATER, None)
    layout = PlantLayout(
        cracs=len(site.cracs),
        inlets_per_rack=site.has_inlet.shape[1],
        idle_kw=(idle_share * peak_kw).tolist(),
        peak_kw=peak_kw.tolist(),
        redline_c=site.limits.redline_c,
        supply_range_c=_span(crac.temperature for crac in site.cracs if crac.controls_on == "supply") or (16, 27),
        return_range_c=_span(crac.temperature for crac in site.cracs if crac.controls_on == "return") or (20, 40),
        fan_range_pct=_span(crac.fan for crac in site.cracs) or (100, 100),
        humidity_range_pct=_span(crac.humidity for crac in site.cracs),
        control_interval_s=site.control_interval_s,
        fan_kw=[crac.fan_kw for crac in site.cracs],
        airflow_m3s=airflow_m3s,
        rows=rows.tolist(),
        on_return=np.flatnonzero(site.on_return).tolist(),
        fixed_fans=[unit for unit, crac in enumerate(site.cracs) if crac.fan is None],
        cooling=[crac.cooling or ("chilled-water" if site.water else "dx") for crac in site.cracs],
        water_range_c=(water.fallback, water.high) if water else None,
        switchable=[unit for unit, kind, _ in site.knobs if kind is Kind.RUN],
        start_delay_s=min(START_DELAY_S, site.limits.settle_s),
        groups=[
            PlantGroup(group.name, units, pressure=group.pressure)
            for group, units in zip(site.groups, site.members[len(site.cracs) :], strict=False)
        ],
        report_every_s=max(rack.report_every_s or 0 for rack in site.racks) or None,
        liquid_pct=[rack.liquid_pct for rack in site.racks],
    )
    return Floor(layout, *arrange(rows, len(site.cracs), rng), cop=site.cop, server_fans=site.server_fans.pct_per_k > 0)


def _span(knobs: Iterable[Knob | None]) -> tuple[float, float] | None:
    present = [knob for knob in knobs if knob]
    return (min(knob.low for knob in present), max(knob.high for knob in present)) if present else None
