"""The ruling on one setpoint, in three stages: the guard's own demand, the target, and how much of it is allowed."""

import math
from typing import NamedTuple

import numpy as np

from coolward.daemon.guard import moves
from coolward.daemon.guard.reasons import Reason
from coolward.daemon.guard.room import Response, Room
from coolward.daemon.guard.track import Track, same
from coolward.plugins import Array, Kind, Knob, Site, Snapshot


class Hall(NamedTuple):
    site: Site
    snapshot: Snapshot
    room: Room
    rise_k: Array | None


class Case(NamedTuple):
    unit: int
    kind: Kind
    knob: Knob
    current: float  # where it is, or is about to be
    proposed: float  # NaN if nothing is
    read: bool
    recorded: bool


def demand(hall: Hall, case: Case, track: Track, response: Response) -> Track:
    """The guard's own cooling. It stands for an interval, so that it reaches a unit that is out of reach just now."""
    kind, knob, now = case.kind, case.knob, hall.snapshot.time_s
    # From the live value, if a warmer one is on its way.
    value = moves.cooler(kind, case.current, track.value)
    if now < track.demand_until:
        value = moves.cooler(kind, value, track.demand)
    if response.step and track.stepped_at != hall.room.stepped_at:
        value += moves.HOT_STEP[kind]
        track = track._replace(stepped_at=hall.room.stepped_at)
    if response.fall_back:
        value = moves.fall_back(kind, knob, value)
    if response.full:
        value = moves.cooler(kind, knob.low, knob.high)
    return track._replace(demand=value, demand_until=now + hall.site.control_interval_s, demand_reason=response.reason)


def cooling_target(hall: Hall, case: Case, track: Track) -> tuple[float, Reason]:
    """For a temperature or a fan: the cooler of what the policy and the guard want, as the unit can take it."""
    unit, kind, knob, current, wanted = case[:5]
    reason, demanding = Reason.POLICY, hall.snapshot.time_s < track.demand_until
    if demanding and not moves.warming(kind, track.demand, wanted) < 0:
        wanted, reason = track.demand, track.demand_reason
    if math.isnan(wanted):
        return current, reason
    if kind is Kind.FAN:
        if wanted > current and hall.snapshot.supply_c[unit] > hall.site.redline_c.min():
            return current, Reason.HOT_AIR
    elif wanted < (floor := hall.room.dew_floor_c + hall.snapshot.return_offset_k[unit]):
        wanted, reason = knob.ceil(floor), Reason.DEW_POINT
    if same(knob, wanted, current):
        return current, reason
    if reason is Reason.POLICY and not knob.low <= wanted <= knob.high:
        reason = Reason.RANGE
    fitted = moves.fit(kind, knob, wanted)
    # Neither the range nor the dew point may turn a call for cooling into warming.
    cooling = demanding or moves.warming(kind, current, wanted) < 0
    return moves.cooler(kind, fitted, current) if cooling else fitted, reason


def humidity_target(hall: Hall, case: Case) -> tuple[float, Reason]:
    """Unasked, the guard only lowers a setpoint that our warmer air has made too humid."""
    limits, return_c = hall.site.limits, float(hall.snapshot.return_c[case.unit])
    if math.isnan(return_c):
        return case.current, Reason.MISSING
    driest = case.knob.ceil(moves.humidity_at_pct(return_c, limits.dew_point_min_c))
    wettest = moves.humidity_at_pct(return_c, limits.dew_point_max_c)
    wanted = min(case.current if math.isnan(case.proposed) else max(case.proposed, driest), wettest)
    reason = Reason.POLICY if wanted == case.proposed else Reason.HUMIDITY_BAND
    if wanted == case.current:
        return wanted, reason
    return moves.fit(
        case.kind, case.knob, wanted
    ), reason if case.knob.low <= wanted <= case.knob.high else Reason.RANGE


def is_cooling(case: Case, target: float) -> bool:
    return case.kind is not Kind.HUMIDITY and moves.warming(case.kind, case.current, target) < 0


def allow(hall: Hall, case: Case, track: Track, target: float, spent_k: float) -> tuple[float, Reason | None]:
    """How far warming, or a move of humidity, may go towards the target, and what stops it short."""
    site, now, (_, kind, knob, current) = hall.site, hall.snapshot.time_s, case[:4]
    if frozen_by := hall.room.frozen_by or (None if case.read else Reason.MISSING):
        return current, frozen_by
    step = moves.allowance(site, kind, knob, track, now)
    if not step or track.pending(site, now):
        return current, Reason.WAITING
    if not knob.low - step - moves.SLACK < current < knob.high + step + moves.SLACK:
        return current, Reason.OUT_OF_RANGE
    bounds = [(step, Reason.STEP)]
    if kind is not Kind.HUMIDITY:
        bounds.append(((hall.room.headroom_k - spent_k) / moves.K_PER_UNIT[kind], Reason.HEADROOM))
        bounds.append((min(step, abs(target - current)) * _model_share(hall), Reason.MODEL))
    reach, limit = min(bounds)
    value = moves.towards(knob, current, target, max(reach, 0))
    if same(knob, value, current):
        return current, limit
    if len(track.writes_today(now)) >= site.limits.writes_per_day:
        return current, Reason.BUDGET
    if not case.recorded:
        return current, Reason.UNRECORDED
    return value, None if same(knob, value, target) else limit


def _model_share(hall: Hall) -> float:
    """The share of the move whose predicted rise fits each rack's measured headroom."""
    if hall.rise_k is None:
        return math.inf
    headroom_k = hall.site.redline_c - hall.site.limits.margin_c - hall.snapshot.rack_c
    short = hall.rise_k > np.maximum(headroom_k, 0) + moves.SLACK
    return float((headroom_k[short] / hall.rise_k[short]).min(initial=math.inf))
