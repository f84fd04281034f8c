"""The site files that match a served room."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from coolward.drivers.serve.room import Served, ServedRoom, Value
from coolward.plugins import Kind, Site
from coolward.plugins.catalogue import Equipment
from coolward.plugins.files import keep_earlier

_LEAST_POLL_S = 0.02
_LEAST_WAIT_S = 2.0  # however fast the room runs, a busy computer can pause for this long
_HEADER = """\
# Written by `coolward sim serve` for a simulated room.
# A real site starts with `mode: shadow`, which never writes.
"""


class _Dumper(yaml.SafeDumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        """A point takes one line, even if it holds a list."""
        node = super().represent_mapping(tag, mapping, flow_style)
        node.flow_style = all(
            getattr(value, "flow_style", True) and not isinstance(value, yaml.MappingNode) for _, value in node.value
        )
        return node


def describe(room: ServedRoom, servers: Mapping[str, Served], protocols: Sequence[str], speed: float) -> dict[str, Any]:
    """Racks and units take turns among `protocols`. A value that one of those lacks comes from another server."""
    site = room.simulation.site
    racks: list[dict[str, Any]] = [
        rack.model_dump(include={"row", "liquid_pct"}, exclude_defaults=True) for rack in site.racks
    ]
    owners: list[dict[str, Any]] = [
        crac.model_dump(include={"cooling", "fan_kw", "airflow_m3s"}) for crac in site.cracs
    ]
    owners += [
        group.model_dump(mode="json", include={"units", "min_running"}, exclude_none=True) for group in site.groups
    ]
    owners += [{} for _ in site.owners[len(owners) :]]
    hall: dict[str, dict[str, Any]] = {}
    used = set()
    for index, value in enumerate(room.values):
        usual = protocols[value.owner % len(protocols)]
        name, keys = next(
            ((name, keys) for name in (usual, *servers) if (keys := servers[name].points[index])), ("", {})
        )
        if not keys:
            continue
        used |= {usual, name}
        point = {**({} if name == usual else {"device": name}), **keys, **_range(value)}
        spec = value.signal.spec
        if not spec.of.is_named:
            hall.setdefault(str(spec.of), {"device": usual})[spec.key] = point
        elif spec.per_inlet:
            racks[value.owner].setdefault(spec.key, []).append(point)
        elif value.signal is Kind.TEMPERATURE:
            owners[value.owner][f"{site.owners[value.owner].controls_on}_setpoint"] = point
        else:
            (racks if spec.of is Equipment.RACK else owners)[value.owner][spec.key] = point

    def named(things: Sequence[Any], blocks: list[dict[str, Any]]) -> dict[str, Any]:
        turns = zip(things, blocks, itertools.cycle(protocols))
        return {owner.name: {"device": protocol, **block} for owner, block, protocol in turns}

    sections: dict[str, Any] = {}
    for equipment, (name, block) in zip(site.equipment_of, named(site.owners, owners).items(), strict=True):
        sections.setdefault(str(equipment), {}).update(block if equipment is Equipment.WATER else {name: block})
    return {
        **_timing(site, speed),
        "cop": list(site.cop),
        "server_fans": site.server_fans.model_dump(),
        "devices": {name: dict(served.device) for name, served in servers.items() if name in used},
        **hall,
        **sections,
        "racks": named(site.racks, racks)
        | {rack.name: {"inlets": [], "row": rack.row} for rack in site.unsensed_racks},
    }


def save(site: Mapping[str, Any], path: Path) -> Path | None:
    """Returns where it moved an earlier file that differs, which someone may have edited."""
    text = _HEADER + yaml.dump(site, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=1000)
    kept = keep_earlier(path, text.encode())
    path.write_bytes(text.encode())
    return kept


def _range(value: Value) -> dict[str, float]:
    if not value.knob or value.is_command:
        return {}
    unit = value.signal.spec.quantity.suffix
    return {f"min_{unit}": value.knob.low, f"max_{unit}": value.knob.high, f"fallback_{unit}": value.knob.fallback}


def _timing(site: Site, speed: float) -> dict[str, Any]:
    def real_s(simulated_s: float, least_s: float = _LEAST_POLL_S) -> float:
        return round(max(simulated_s / speed, least_s), 3)

    limits = site.limits
    return {
        **({"policy": {"name": "mpc", "speed": speed}} if speed > 1 else {}),
        "poll_interval_s": real_s(site.poll_interval_s),
        "control_interval_s": real_s(site.control_interval_s),
        "limits": {
            "redline_c": limits.redline_c,
            **{key: real_s(getattr(limits, key), _LEAST_WAIT_S) for key in ("hot_for_s", "stale_after_s", "settle_s")},
            "writes_per_day": round(limits.writes_per_day * speed),
        },
    }
