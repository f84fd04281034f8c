"""The site that a plant's layout stands for."""

import numpy as np

from coolward.plugins import Crac, Group, Kind, Knob, Limits, PlantLayout, Rack, Site
from coolward.plugins.physics import DX_COP, PAPER_COP
from coolward.plugins.plant import PlantGroup

_START_SUPPLY_C = 18.0
_START_RETURN_C = 21.0  # colder than air comes back from 18 °C at full fan, so the unit does its share
_START_HUMIDITY_PCT = 45.0
_RUN = Knob(low=0, high=1, fallback=1, resolution=1)


def site_of(layout: PlantLayout, name: str) -> Site:
    """Units fall back to 18 °C at full fan. They hold tenths of a degree and whole percents, as most real ones do."""
    fan_kw = np.broadcast_to(layout.fan_kw, layout.cracs)
    airflow_m3s = np.broadcast_to(layout.airflow_m3s, layout.cracs)
    supply = _knob(layout.supply_range_c, _START_SUPPLY_C, 0.1)
    returned = _knob(layout.return_range_c, _START_RETURN_C, 0.1)
    fan = _knob(layout.fan_range_pct, 100, 1)
    humidity = _knob(layout.humidity_range_pct, _START_HUMIDITY_PCT, 1) if layout.humidity_range_pct else None
    cracs = tuple(
        Crac(
            name=f"crac{unit + 1}",
            temperature=returned if unit in layout.on_return else supply,
            controls_on="return" if unit in layout.on_return else "supply",
            fan=None if unit in layout.fixed_fans else fan,
            humidity=humidity,
            fan_kw=fan_kw[unit],
            airflow_m3s=airflow_m3s[unit],
            cooling=cooling,
            **({str(Kind.RUN): _RUN} if unit in layout.switchable else {}),
        )
        for unit, cooling in enumerate(layout.unit_cooling)
    )
    groups = tuple(_group(group, cracs) for group in layout.groups)
    for group in groups:
        cracs = tuple(group.shared_with(crac) if crac.name in group.units else crac for crac in cracs)
    liquid_pct = np.zeros(len(layout.idle_kw)) if layout.liquid_pct is None else np.array(layout.liquid_pct)
    unsensed = set(layout.unsensed_racks)
    racks = tuple(
        Rack(
            name=f"rack{rack + 1:02}",
            inlets=0 if rack in unsensed else layout.inlets_per_rack,
            report_every_s=layout.report_every_s or None,
            redline_c=layout.redline_c,
            row=None if layout.rows is None else f"row {layout.rows[rack] + 1}",
            liquid_pct=liquid_pct[rack],
        )
        for rack in range(len(layout.idle_kw))
    )
    limits = Limits(redline_c=layout.redline_c)
    return Site(
        name=name,
        cracs=cracs,
        racks=tuple(rack for rack in racks if rack.inlets),
        unsensed_racks=tuple(rack for rack in racks if not rack.inlets),
        groups=groups,
        water=_water(layout.water_range_c, cracs) if layout.water_range_c else None,
        watched=(Group(name="cdu", control=False),) if liquid_pct.any() else (),
        limits=limits,
        control_interval_s=layout.control_interval_s,
        cop=PAPER_COP if "dx" in layout.unit_cooling else DX_COP,
    )


def _group(group: PlantGroup, cracs: tuple[Crac, ...]) -> Group:
    names = tuple(cracs[unit].name for unit in group.units)
    knobs = {kind: getattr(cracs[group.units[0]], kind) for kind in group.shares}
    return Group(name=group.name, units=names, min_running=group.min_running, pressure=group.pressure, **knobs)


def _water(range_c: tuple[float, float], cracs: tuple[Crac, ...]) -> Group:
    served = tuple(crac.name for crac in cracs if crac.cooling != "dx")
    return Group.model_validate({"name": "water", "units": served, Kind.WATER: _knob(range_c, range_c[0], 0.1)})


def _knob(bounds: tuple[float, float], fallback: float, resolution: float) -> Knob:
    low, high = bounds
    return Knob(low=low, high=high, fallback=min(max(fallback, low), high), resolution=resolution)
