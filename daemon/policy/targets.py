"""Turns a policy's answer, which is by unit, into a target for each setpoint."""

import math
from dataclasses import replace
from functools import partial, reduce

from coolward.daemon.guard.moves import cooler
from coolward.plugins import Group, Kind, Setpoints, Site, Snapshot


def targets_of(site: Site, snapshot: Snapshot, setpoints: Setpoints) -> list[float]:
    """For each of `Site.knobs`. A group gets the most cooling that is asked for any of its running units."""
    proposed = replace(snapshot, setpoints=setpoints)
    by_kind = {kind: array.tolist() for kind in Kind if (array := proposed.of(kind)) is not None}

    def coolest(kind: Kind, values: list[float], units: list[int]) -> float:
        running = [unit for unit in units if snapshot.running[unit]] or units
        return reduce(partial(cooler, kind), (values[unit] for unit in running))

    targets = []
    for (owner, kind, _), places in zip(site.knobs, site.knob_places, strict=True):
        values, group = by_kind.get(kind), site.owners[owner]
        target = math.nan if values is None else coolest(kind, values, places) if places[1:] else values[places[0]]
        if kind is Kind.PRESSURE and Kind.FAN in by_kind and isinstance(group, Group):
            # The fans' speed stands for the pressure, unless the policy has moved that itself.
            live = snapshot.of(kind)
            if live is not None and (math.isnan(target) or target == live[places[0]]):
                target = group.pressure_pa(coolest(Kind.FAN, by_kind[Kind.FAN], site.members[owner]))
        targets.append(target)
    return targets
