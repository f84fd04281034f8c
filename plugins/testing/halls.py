"""Small made-up halls, and what their sensors might show."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from coolward.plugins import Array, Columns, Conditions, Crac, Knob, Limits, Prediction, Rack, Setpoints, Site, Snapshot
from coolward.plugins.physics import PAPER_COP
from coolward.plugins.site import ServerFans

_SUPPLY, _RETURN = Knob(low=18, high=30, fallback=18), Knob(low=20, high=40, fallback=21)
_FAN, _HUMIDITY = Knob(low=20, high=100, fallback=100, resolution=1), Knob(low=30, high=60, fallback=45, resolution=1)
_REDLINE_C, _RACK_KW, _RISE_K = 32.0, 7.0, 10.0


def _site(cracs: list[dict[str, Any]], inlets: list[int]) -> Site:
    usual = {"temperature": _SUPPLY, "fan": _FAN, "cooling": "dx"}
    return Site(
        name="conformance",
        cracs=tuple(Crac(name=f"crac{unit}", **usual | keys) for unit, keys in enumerate(cracs, 1)),
        racks=tuple(Rack(name=f"rack{n:02}", inlets=count, redline_c=_REDLINE_C) for n, count in enumerate(inlets, 1)),
        limits=Limits(redline_c=_REDLINE_C),
        control_interval_s=600,
        cop=PAPER_COP,
        server_fans=ServerFans(pct_per_k=0),
    )


PLAIN = _site([{}] * 4, [3] * 20)  # shaped like the paper's room
UNUSUAL = {
    "one of each": _site([{"fan": None}], [1]),
    "mixed": _site(
        [{"temperature": _RETURN, "controls_on": "return"}, {"fan": None}, {"humidity": _HUMIDITY}, {"control": False}],
        [1, 2, 3, 2, 1],
    ),
}


class EvenModel:
    """A thermal model by which every inlet follows the mean supply, and slow fans add to it."""

    def __init__(self, site: Site) -> None:
        self.columns = Columns(
            cracs=tuple(crac.name for crac in site.cracs),
            racks=tuple(rack.name for rack in site.racks),
            inlets=tuple(f"{rack.name}_inlet_{n + 1}" for rack in site.racks for n in range(rack.inlets)),
        )

    def predict(self, conditions: Conditions) -> Prediction:
        fan_pct = np.full_like(conditions.supply_c, 100) if conditions.fan_pct is None else conditions.fan_pct
        mean_c = (conditions.supply_c + 0.1 * (120 - np.nan_to_num(fan_pct, nan=100))).mean(axis=1, keepdims=True)
        inlet_c = mean_c + np.linspace(0, 2, len(self.columns.inlets))
        return Prediction(inlet_c, np.full_like(inlet_c, 0.5), np.zeros(len(inlet_c), bool))


def calm(site: Site, time_s: float) -> Snapshot:
    """Every sensor works, and there is headroom to use."""

    def each(value: float) -> Array:
        return np.full(len(site.cracs), value, float)

    inlet_c = np.full(site.has_inlet.shape, np.nan)
    supply_c, fan_pct = each(20), np.maximum(site.fan_range_pct[0], 80)
    inlet_c[site.has_inlet] = EvenModel(site).predict(Conditions(supply_c[None], fan_pct[None])).inlet_c[0]
    return Snapshot(
        time_s=time_s,
        inlet_c=inlet_c,
        rack_c=np.nanmax(inlet_c, axis=1),
        rack_kw=np.full(len(site.racks), _RACK_KW),
        inlet_humidity_pct=np.where(site.has_inlet, 40.0, np.nan),
        supply_c=supply_c,
        return_c=supply_c + _RISE_K,
        return_humidity_pct=each(30),
        crac_kw=each(12),
        running=each(1) > 0,
        alarmed=each(0) > 0,
        setpoints=Setpoints(each(20), fan_pct, np.array([45 if crac.humidity else np.nan for crac in site.cracs])),
        return_offset_k=each(_RISE_K) * site.on_return,
        dew_point_c=10.0,
        it_kw=_RACK_KW * len(site.racks),
        cooling_kw=12.0 * len(site.cracs),
        fire=False,
        leak=False,
        doubtful=False,
        movable=np.array([crac.control for crac in site.cracs]),
    )


def troubles(usual: Snapshot) -> dict[str, Snapshot]:
    """That poll, as it would be with each thing that goes wrong in a real hall."""

    def lost(names: str, where: Any = slice(None), of: Any = usual) -> dict[str, Any]:
        arrays = {name: getattr(of, name).copy() for name in names.split()}
        for array in arrays.values():
            array[where] = np.nan
        return arrays

    first = np.arange(len(usual.running)) == 0
    unread = replace(usual.setpoints, **lost("supply_c fan_pct humidity_pct", 0, usual.setpoints))
    no_meters = lost("rack_kw crac_kw inlet_humidity_pct return_humidity_pct")
    changes: dict[str, dict[str, Any]] = {
        "no meters or humidity": no_meters | dict.fromkeys(("it_kw", "cooling_kw", "dew_point_c"), math.nan),
        "a blind rack": lost("inlet_c rack_c rack_kw", 0) | {"doubtful": True},
        "every rack blind": lost("inlet_c rack_c"),
        "a unit out of reach": lost("supply_c return_c crac_kw", 0) | {"setpoints": unread},
        "a stopped unit": {"running": ~first, "alarmed": first},
        "no load": {"rack_kw": 0 * usual.rack_kw, "it_kw": 0.0},
        "shadow mode": {"movable": np.zeros_like(first)},
        "a hot hall": {"inlet_c": usual.inlet_c + 12, "rack_c": usual.rack_c + 12},
        "an early call": {"early": True},
    }
    return {name: replace(usual, **change) for name, change in changes.items()}
