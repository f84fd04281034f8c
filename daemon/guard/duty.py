"""Why each stopped unit is stopped: it is on standby, it may be taking its turn, or it is lost."""

from collections.abc import Mapping
from typing import NamedTuple

from coolward.plugins import Site

GRACE_SETTLES = 2  # for a unit to start, or for another to take its place
TURN_INTERVALS = 12  # a stop this soon after a start in its group is a rotation


class Duty(NamedTuple):
    standby: frozenset[int] = frozenset()
    awaited_since: Mapping[int, float] = {}  # it has been told to start, or its group may be about to replace it
    unreplaced: frozenset[int] = frozenset()  # those of the second kind, which leave the hall with less air than it had
    lost: frozenset[int] = frozenset()
    started_at: Mapping[int, float] = {}  # the recent starts that no stop has answered yet


def short_groups(site: Site, stopped: frozenset[int]) -> dict[int, bool]:
    """For each unit of a group that has a `min_running`, whether fewer than that are running."""
    short: dict[int, bool] = {}
    for group, members in zip(site.groups, site.members[len(site.cracs) :], strict=False):
        if group.min_running is not None:
            too_few = len(set(members) - stopped) < group.min_running
            short |= {unit: too_few or short.get(unit, False) for unit in members}
    return short


def follow(
    site: Site,
    before: Duty,
    stopped: frozenset[int],
    was_stopped: frozenset[int],
    told_to_stop: Mapping[int, bool],
    now: float,
) -> Duty:
    started_at = {u: at for u, at in before.started_at.items() if now - at < TURN_INTERVALS * site.control_interval_s}
    started_at |= dict.fromkeys(was_stopped - stopped, now)
    short = short_groups(site, stopped) if stopped else {}
    standby, awaited_since = set(), {}
    for unit in sorted(stopped):
        spare, fresh = not short.get(unit, unit not in told_to_stop), unit not in was_stopped
        since = before.awaited_since.get(unit, now)
        in_grace = unit not in before.lost and now - since < GRACE_SETTLES * site.limits.settle_s
        if unit in told_to_stop:
            excused, in_grace = spare and told_to_stop[unit], in_grace and not fresh
        elif unit not in short:
            continue
        elif (
            spare and unit not in before.standby and (partner := _partner(site, unit, started_at, stopped)) is not None
        ):
            excused = True
            del started_at[partner]
        else:
            # A stop that no start has answered is waited out, even if the group can spare the unit.
            waiting = (fresh or unit in before.awaited_since) and in_grace
            excused = unit in before.standby or (spare and not waiting)
        if excused:
            standby.add(unit)
        elif in_grace:
            awaited_since[unit] = since
    unreplaced, lost = frozenset(awaited_since.keys() - told_to_stop.keys()), stopped - standby - awaited_since.keys()
    return Duty(frozenset(standby), awaited_since, unreplaced, lost, started_at)


def _partner(site: Site, unit: int, started_at: Mapping[int, float], stopped: frozenset[int]) -> int | None:
    """A unit of the same group that has just started."""
    groups = site.members[len(site.cracs) : len(site.cracs) + len(site.groups)]
    peers = {peer for members in groups if unit in members for peer in members} - stopped
    return next((peer for peer in started_at if peer in peers), None)
