"""Loads a site file, or says all that is wrong with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from coolward.daemon.config.installation import DEFAULT_POLICY, Installation, PolicyChoice
from coolward.daemon.config.operator_settings import OperatorSettings
from coolward.daemon.config.site_file import hall
from coolward.daemon.config.site_file.devices import Devices
from coolward.daemon.config.site_file.document import Block
from coolward.daemon.config.site_file.groups import build_group, joined
from coolward.daemon.config.site_file.keys import HALL_KEYS, MAX_CRACS, MAX_POINTS, MAX_RACKS, SHARED_KEYS, SiteKeys
from coolward.daemon.config.site_file.point_lists import add_point_lists
from coolward.daemon.config.site_file.points import Points
from coolward.daemon.config.site_file.problems import Problems, keys_of
from coolward.daemon.config.site_file.profiles import Profiles
from coolward.daemon.policy.host import OptionsError, policy_options
from coolward.plugins import CoolwardError, Group, Kind, Limits, Registry, Site
from coolward.plugins.catalogue import Equipment
from coolward.plugins.physics import DX_COP, cop

_SECTIONS = ("devices", *Equipment)
_MOST = {"devices": MAX_RACKS, "cracs": MAX_CRACS, "racks": MAX_RACKS}


def load_site(path: Path | str, registry: Registry, *, with_policy: bool = False) -> Installation:
    """`with_policy` imports the policy too, to validate its options."""
    problems = Problems(Path(path))
    top = problems.read(problems.path)
    keys = problems.validate(SiteKeys, top, "", keys_of(OperatorSettings))
    operator = problems.validate(OperatorSettings, top, "", top.keys() - keys_of(OperatorSettings))
    policy = _policy(top, registry, problems, with_policy)
    if keys:
        _cross_check(keys, top, problems)

    sections = {name: _section(top, name, problems) for name in _SECTIONS}
    devices = Devices(sections["devices"], registry, problems)
    profiles = Profiles(devices, registry, problems)
    points = Points(devices, profiles, problems)
    point_lists = add_point_lists(top, sections, devices, problems)
    _check_counts(sections, problems)

    redline_c = (keys.limits if keys else Limits()).redline_c
    blocks = {name: block for _, name, block in _members(sections, "racks", profiles, problems)}
    unsensed = {name: block for name, block in blocks.items() if hall.is_unsensed(block)}
    if unsensed and len(unsensed) == len(sections["racks"]):
        problems.add(sections["racks"].place, "racks", "no rack has an inlet sensor. List at least one.")
    racks = [
        hall.build_rack(index, name, blocks[name], redline_c, points, problems)
        for index, name in enumerate(sorted(blocks, key=unsensed.__contains__))
    ]
    hall.wire_unsensed_power(unsensed, sections["meters"], points)
    highest_c = max((rack.redline_c for rack in racks if rack and keys), default=np.inf)
    shared = _shared(sections, profiles, points, problems)
    groups = shared[Equipment.GROUP]
    cracs = []
    for index, name, block in _members(sections, "cracs", profiles, problems):
        supplies = (getattr(group, Kind.TEMPERATURE, None) for group in groups if name in group.units)
        if crac := hall.build_crac(index, name, block, highest_c, next(filter(None, supplies), None), points, problems):
            cooling = crac.cooling or (keys and (keys.cooling or ("dx" if keys.cop else None)))
            cracs.append(joined(crac.model_copy(update={"cooling": cooling}), block, groups, problems))
    served = tuple(crac.name for crac in cracs if crac.cooling != "dx")
    if shared[Equipment.WATER] and cracs and not served:
        problems.add(
            top.at("water"), "water", "every unit is DX. Give `cooling: chilled-water` to those that it serves."
        )
    for section in HALL_KEYS:
        hall.wire_hall(section, sections[section], points, problems)
    wiring = points.wiring()

    problems.raise_any()
    assert keys and operator
    read_only = {crac.name for crac in cracs if not crac.control}
    groups = [each.model_copy(update={"control": each.control and read_only.isdisjoint(each.units)}) for each in groups]
    water = [each.model_copy(update={"units": served}) for each in shared[Equipment.WATER]]
    site = Site(
        name=keys.name or problems.path.stem,
        cracs=wiring.fingerprinted(cracs),
        groups=wiring.fingerprinted(groups, len(cracs)),
        water=next(iter(wiring.fingerprinted(water, len(cracs) + len(groups))), None),
        watched=tuple(shared[Equipment.WATCHED]),
        racks=wiring.fingerprinted([rack for rack in racks if rack and rack.inlets]),
        unsensed_racks=tuple(rack for rack in racks if rack and not rack.inlets),
        limits=keys.limits,
        poll_interval_s=keys.poll_interval_s,
        control_interval_s=keys.control_interval_s,
        cop=keys.cop or DX_COP,
        server_fans=keys.server_fans,
    )
    return Installation(
        site,
        wiring,
        keys.mode,
        policy,
        keys.model,
        keys.state_dir,
        operator,
        point_lists=point_lists,
        files=frozenset(problems.named),
    )


def _shared(
    sections: dict[str, Block], profiles: Profiles, points: Points, problems: Problems
) -> dict[Equipment, list[Group]]:
    """All of `Site.owners` but the units."""
    built: dict[Equipment, list[Group]] = {equipment: [] for equipment in SHARED_KEYS}
    names = list(sections["cracs"])
    for equipment, section in ((each, sections[each]) for each in SHARED_KEYS):
        if equipment is Equipment.WATER:
            blocks = {"water": section} if section else {}
        else:
            blocks = {name: block for _, name, block in _members(sections, equipment, profiles, problems)}
        for name, block in blocks.items():
            if name in names:
                problems.add(block.place, equipment, f"a unit or a group is already named {name}. Rename one.")
            if group := build_group(len(names), name, block, equipment, sections["cracs"], points, problems):
                built[equipment].append(group)
            names.append(name)
    return built


def _section(top: Block, name: str, problems: Problems) -> Block:
    block = None if top.get(name) is None else problems.block(top[name], top.at(name), name)
    return Block(top.at(name), block)


def _check_counts(sections: dict[str, Block], problems: Problems) -> None:
    for name, most in _MOST.items():
        if not sections[name]:
            problems.add(sections[name].place, "", f"there are no {name}. Add at least one, by name, under `{name}:`.")
        elif len(sections[name]) > most:
            problems.add(sections[name].place, "", f"there are over {most:,} {name}. Split the site into halls.")
            problems.raise_any()
    inlets = (rack.get("inlets") for rack in sections["racks"].values() if isinstance(rack, Block))
    if sum(len(each) for each in inlets if isinstance(each, list)) > MAX_POINTS:
        problems.add(sections["racks"].place, "", f"there are over {MAX_POINTS:,} inlets. Split the site into halls.")
        problems.raise_any()


def _members(
    sections: dict[str, Block], section: str, profiles: Profiles, problems: Problems
) -> Iterator[tuple[int, str, Block]]:
    for index, (name, value) in enumerate(sections[section].items()):
        where, place = f"{section}.{name}", sections[section].at(name)
        if not (0 < len(name) <= 100 and name.isprintable()):
            problems.add(place, section, f"{name!r:.40} is no name. Use 1 to 100 printable characters.")
        block = problems.block(value, place, where)
        if block is not None and block.get("profile") is not None and section in _MOST:
            block = profiles.fill_owner(block, section != "cracs", where)
        if block is not None:
            yield index, name, block


def _policy(top: Block, registry: Registry, problems: Problems, with_options: bool) -> PolicyChoice:
    typed = top.get("policy", DEFAULT_POLICY)
    block = typed if isinstance(typed, Block) else Block(top.at("policy"), {"name": typed})
    name, options = block.get("name"), block.without("name")
    choice = PolicyChoice(str(name), _plain(options), problems.path.parent.absolute())
    try:
        if not isinstance(name, str):
            raise CoolwardError(
                "it needs a name, as in `policy: trim-respond` or `policy: {name: ga, population: 80}`."
            )
        registry.find("policies", name)
        if with_options:
            policy_options(registry.load("policies", name), choice, problems.named)
    except OptionsError as invalid:
        for keys, text in invalid.faults:
            problems.add_under(options, "policy", keys, text)
    except CoolwardError as error:
        problems.add(block.at("name"), "policy", str(error))
    return choice


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _cross_check(keys: SiteKeys, top: Block, problems: Problems) -> None:
    if keys.limits.dew_point_min_c >= keys.limits.dew_point_max_c:
        problems.add(top.at("limits"), "limits", "dew_point_min_c is not below dew_point_max_c. Correct one.")
    if keys.limits.humidity_min_pct >= keys.limits.humidity_max_pct:
        problems.add(top.at("limits"), "limits", "humidity_min_pct is not below humidity_max_pct. Correct one.")
    if (keys.limits.allowable_c or np.inf) < keys.limits.redline_c:
        problems.add(top.at("limits"), "limits", "allowable_c is below redline_c. Correct one.")
    if keys.cop and (cop(np.linspace(5, 50, 46), keys.cop) <= 0).any():
        complaint = "a T² + b T + c is not above 0 from 5 to 50 °C. Give [a, b, c], or [0, 0, c] for a constant."
        problems.add(top.at("cop"), "cop", complaint)
