"""What the hall's temperatures and units call for, whatever the policy says."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Site, Snapshot

EMERGENCY_K = 2.0  # over the redline
DEW_CLEARANCE_K = 2.0
REPEAT_S = 60.0  # between cooling steps: about as long as supply air takes to answer one
LAGGING_K = 3.0  # a unit whose air is this much warmer than its setpoint…
LAGGING_SETTLES = 10  # …for this many `settle_s` is not following it


class Response(NamedTuple):
    """Cooling that the guard adds on this poll."""

    reason: Reason
    step: bool = False  # the one that began at `Room.stepped_at`: each setpoint takes it once, as soon as it can
    fall_back: bool = False
    full: bool = False


class Room(NamedTuple):
    first_poll_at: float = math.nan
    seen: bool = False  # there has been a good poll
    blind: bool = False
    hot_since: float | None = None
    emergency_since: float | None = None
    stepped_at: float = -math.inf
    dew_floor_c: float = -math.inf
    warm_since: Mapping[int, float] = {}  # by unit
    stopped: frozenset[int] = frozenset()
    failing: frozenset[int] = frozenset()  # units that do not follow their setpoint
    headroom_k: float = 0.0
    frozen_by: Reason | None = None  # why nothing may warm
    response: Response | None = None


def assess(site: Site, before: Room, snapshot: Snapshot, deaf: frozenset[int]) -> Room:
    """`deaf` are the units that have not applied a write towards more cooling."""
    now, limits = snapshot.time_s, site.limits
    over_k = float(np.fmax.reduce(snapshot.inlet_c - site.redline_c[:, None], axis=None))
    unread = int(np.count_nonzero(np.isnan(snapshot.rack_c)))
    too_many_unread = 100 * unread > limits.blind_racks_pct * len(site.racks)
    first_poll_at = now if math.isnan(before.first_poll_at) else before.first_poll_at
    seen = before.seen or not too_many_unread

    hot_since = _since(over_k >= 0, before.hot_since, now)
    emergency = hot_since is not None and (
        over_k >= EMERGENCY_K or now - hot_since >= limits.hot_for_s or before.emergency_since is not None
    )
    setpoints = snapshot.setpoints.supply_c + snapshot.return_offset_k
    controlled_c = np.where(site.on_return, snapshot.return_c, snapshot.supply_c)
    warm_units = np.nonzero(controlled_c - setpoints > LAGGING_K)[0].tolist()
    warm_since = {unit: before.warm_since.get(unit, now) for unit in warm_units}
    lagging = {unit for unit, since in warm_since.items() if now - since >= LAGGING_SETTLES * limits.settle_s}
    stopped = frozenset(np.nonzero(~snapshot.running)[0].tolist())

    room = Room(
        first_poll_at=first_poll_at,
        seen=seen,
        # Sensors that have not answered yet get as long as sensors that have stopped answering.
        blind=too_many_unread and (seen or now - first_poll_at >= limits.stale_after_s),
        hot_since=hot_since,
        emergency_since=_since(emergency, before.emergency_since, now),
        stepped_at=before.stepped_at,
        dew_floor_c=_dew_floor_c(before.dew_floor_c, snapshot.dew_point_c),
        warm_since=warm_since,
        stopped=stopped,
        failing=(deaf | lagging) - stopped,
        headroom_k=float((site.redline_c - snapshot.rack_c).min()) - limits.margin_c,
        frozen_by=_frozen_by(snapshot, hot_since is not None, unread),
    )
    response, new_step = _respond(site, before, room, now)
    if response is None:
        return room
    return room._replace(response=response, stepped_at=now if new_step else room.stepped_at)


def _since(true: bool, since: float | None, now: float) -> float | None:
    if not true:
        return None
    return now if since is None else since


def _dew_floor_c(floor_c: float, dew_point_c: float) -> float:
    """Rises at once and falls only by a whole kelvin, so that neither a noisy nor a lost sensor causes writes."""
    if math.isnan(dew_point_c):
        return floor_c
    needed_c = math.ceil(2 * (dew_point_c + DEW_CLEARANCE_K)) / 2
    return floor_c if floor_c - 1 < needed_c <= floor_c else needed_c


def _frozen_by(snapshot: Snapshot, hot: bool, unread: int) -> Reason | None:
    if hot:
        return Reason.HOT
    if unread or snapshot.doubtful:
        return Reason.MISSING
    return Reason.LEAK if snapshot.leak else None


def _respond(site: Site, before: Room, room: Room, now: float) -> tuple[Response | None, bool]:
    """The cooling that the room calls for, and whether a new step begins."""
    hot = room.hot_since is not None
    if room.emergency_since is not None:
        full = now - room.emergency_since >= site.poll_interval_s
        return Response(Reason.EMERGENCY, step=True, fall_back=True, full=full), before.emergency_since is None
    due = hot and (before.hot_since is None or now - room.stepped_at >= min(REPEAT_S, site.control_interval_s))
    if room.blind:
        return Response(Reason.BLIND, step=hot, fall_back=True), due
    # A unit that was already off at the first poll is on standby: the measured headroom allows for it.
    if before.seen and room.stopped - before.stopped:
        return Response(Reason.UNIT_STOPPED, step=True, fall_back=True), True
    if hot:
        return Response(Reason.HOT, step=True), due
    if room.failing - before.failing:
        return Response(Reason.UNIT_FAILING, step=True), True
    return None, False
