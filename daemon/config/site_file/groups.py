"""Builds the groups, the chilled water and the watched equipment from their blocks."""

from collections.abc import Collection, Sequence

from coolward.daemon.config.site_file.document import Block
from coolward.daemon.config.site_file.keys import SHARED_KEYS
from coolward.daemon.config.site_file.points import Points, Typed
from coolward.daemon.config.site_file.problems import Problems
from coolward.plugins import Crac, Group, Kind
from coolward.plugins.catalogue import Equipment
from coolward.plugins.loader import choices

_FOR_ITS_UNITS = (Kind.TEMPERATURE, Kind.FAN)


def build_group(
    index: int,
    name: str,
    block: Block,
    equipment: Equipment,
    units: Collection[str],
    points: Points,
    problems: Problems,
) -> Group | None:
    """`index` is its place in `Site.owners`, and `units` the names of all the site's."""
    where = equipment if equipment is Equipment.WATER else f"{equipment}.{name}"
    keys = problems.validate(SHARED_KEYS[equipment], block, where)
    knobs = {}
    for point in (*equipment.points, *(_FOR_ITS_UNITS if equipment is Equipment.GROUP else ())):
        typed, words = Typed.under(block, point.spec.key, where), f"{name} {point.spec.key.replace('_', ' ')}"
        if typed.value is not None and isinstance(point, Kind):
            knobs[str(point)] = points.setpoint(typed, words, point, index)
        elif typed.value is not None:
            points.input(typed, words, point, index)
    if keys is None or None in knobs.values():
        return None
    own = {"control": False} | keys.model_dump(include={"units", "min_running", "control"})
    group = Group.model_validate({"name": name, **own, **knobs})
    faults = [f"there is no unit '{unit}'. {choices(unit, units)}" for unit in group.units if unit not in units]
    if len(set(group.units)) < len(group.units):
        faults.append("it lists a unit twice. Keep one.")
    if (group.min_running or 0) > len(group.units):
        faults.append(f"min_running is more than its {len(group.units)} units. Lower it.")
    if knobs.keys() >= {Kind.FAN, Kind.PRESSURE}:
        faults.append("its fans follow either fan_setpoint or pressure_setpoint. Keep one.")
    for fault in faults:
        problems.add(block.at("units"), where, fault)
    return None if faults else group


def joined(crac: Crac, block: Block, groups: Sequence[Group], problems: Problems) -> Crac:
    """The unit, with the setpoints of its groups."""
    for group in groups:
        if crac.name not in group.units:
            continue
        for kind in group.shared_with(crac.model_copy(update={"shared": frozenset()})).shared:
            if kind in crac.shared or block.get(kind.spec.key) is not None:
                complaint = f"the group {group.name} sets its {kind}, and so does another setpoint. Keep one."
                problems.add(block.place, f"cracs.{crac.name}", complaint)
        crac = group.shared_with(crac)
    return crac
