"""The site that a plant's layout stands for."""

import numpy as np

from coolward.plugins import Crac, Knob, Limits, PlantLayout, Rack, Site
from coolward.plugins.physics import DX_COP, PAPER_COP

_START_SUPPLY_C = 18.0
_START_RETURN_C = 21.0  # colder than air comes back from 18 °C at full fan, so the unit does its share
_START_HUMIDITY_PCT = 45.0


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
        )
        for unit, cooling in enumerate(layout.unit_cooling)
    )
    unsensed = set(layout.unsensed_racks)
    racks = tuple(
        Rack(
            name=f"rack{rack + 1:02}",
            inlets=0 if rack in unsensed else layout.inlets_per_rack,
            report_every_s=layout.report_every_s or None,
            redline_c=layout.redline_c,
            row=None if layout.rows is None else f"row {layout.rows[rack] + 1}",
        )
        for rack in range(len(layout.idle_kw))
    )
    limits = Limits(redline_c=layout.redline_c)
    return Site(
        name=name,
        cracs=cracs,
        racks=tuple(rack for rack in racks if rack.inlets),
        unsensed_racks=tuple(rack for rack in racks if not rack.inlets),
        limits=limits,
        control_interval_s=layout.control_interval_s,
        cop=PAPER_COP if "dx" in layout.unit_cooling else DX_COP,
    )


def _knob(bounds: tuple[float, float], fallback: float, resolution: float) -> Knob:
    low, high = bounds
    return Knob(low=low, high=high, fallback=min(max(fallback, low), high), resolution=resolution)
