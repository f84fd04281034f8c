"""The guard's decision. In order of rank: fire, shadow mode or a hold, an emergency, a panel override, the policy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coolward.daemon.guard import moves
from coolward.daemon.guard.room import Room, assess
from coolward.daemon.guard.track import Track, follow, same
from coolward.plugins import Array, Kind, Site, Snapshot

POLICY = "the policy asked"
WAITING = "waiting for the last step to settle"
UNRECORDED = "the record of held units is not on disk yet"


class Proposal(NamedTuple):
    values: Sequence[float]  # for each of `Site.knobs`; NaN leaves one alone
    expires_at: float
    rise_k: Array | None = None  # the model's bound on what the next step adds to each rack


class Permits(NamedTuple):
    control: bool = False
    on_hold: frozenset[int] = frozenset()
    recorded: frozenset[int] = frozenset()  # the units that `release` would find on disk


class State(NamedTuple):
    tracks: tuple[Track, ...]  # for each of `Site.knobs`
    room: Room = Room()
    held: frozenset[int] = frozenset()
    overridden: frozenset[int] = frozenset()


class Ruling(NamedTuple):
    knob: int  # in `Site.knobs`
    old: float
    new: float
    reason: str


class Verdict(NamedTuple):
    state: State
    writes: list[Ruling]
    changes: list[Ruling]  # from the proposed value to the allowed one
    heartbeats: frozenset[int]


class _Poll(NamedTuple):
    site: Site
    snapshot: Snapshot
    room: Room
    rise_k: Array | None
    tracks: list[Track]
    permits: Permits


def live_values(site: Site, snapshot: Snapshot) -> list[float]:
    """Each of `Site.knobs` as its device shows it."""
    live = snapshot.setpoints
    arrays = live.supply_c + snapshot.return_offset_k, live.fan_pct, live.humidity_pct
    by_kind = {kind: array.tolist() for kind, array in zip(Kind, arrays, strict=True) if array is not None}
    return [by_kind[kind][unit] for unit, kind, _ in site.knobs]


def decide(site: Site, state: State, snapshot: Snapshot, proposal: Proposal | None, permits: Permits) -> Verdict:
    now, live = snapshot.time_s, live_values(site, snapshot)
    tracks, overridden, deaf = [], set(state.overridden), set()
    for (unit, kind, knob), track, value in zip(site.knobs, state.tracks, live, strict=True):
        track, foreign = follow(site, knob, track, value, now)
        tracks.append(track)
        if foreign and permits.control and site.cracs[unit].control:
            overridden.add(unit)
        if track.ignored and kind is not Kind.HUMIDITY and moves.warming(kind, track.value, track.sent[-1]) < 0:
            deaf.add(unit)
    room = assess(site, state.room, snapshot, frozenset(deaf))
    if proposal is None or now >= proposal.expires_at:
        proposal = Proposal([math.nan] * len(tracks), now)

    poll = _Poll(site, snapshot, room, proposal.rise_k, tracks, permits)
    writable = _writable(poll)
    held, writes, changes = set(state.held), [], []
    for index, (unit, kind, knob) in enumerate(site.knobs):
        if unit not in writable or (unit in overridden and room.emergency_since is None):
            continue
        # Without a live value, only cooling is safe, and only from a value that we put there ourselves.
        if math.isnan(live[index]) and (unit not in held or math.isnan(tracks[index].value)):
            continue
        track = tracks[index]
        current = track.sent[-1] if track.pending(site, now) else track.value
        proposed = (
            math.nan if unit in overridden or not math.isfinite(proposal.values[index]) else proposal.values[index]
        )
        if kind is Kind.HUMIDITY:
            wanted, reason = _humidity_wanted(poll, index, current, proposed, unit in held and unit not in overridden)
        else:
            wanted, reason = _cooling_wanted(poll, index, current, proposed)
        value = current
        if not same(knob, wanted, current):
            value, reason = _allow(poll, index, current, wanted, reason, unsure=math.isnan(live[index]))
        if reason == UNRECORDED:
            held.add(unit)
        if not same(knob, value, current):
            tracks[index] = tracks[index].wrote(value, now)
            writes.append(Ruling(index, current, value, reason))
            held.add(unit)
        if reason not in (POLICY, WAITING, UNRECORDED) and abs(proposed - value) >= knob.resolution / 2:
            changes.append(Ruling(index, proposed, value, reason))
    after = State(tuple(tracks), room, frozenset(held - overridden), frozenset(overridden))
    return Verdict(after, writes, changes, after.held & writable)


def _writable(poll: _Poll) -> set[int]:
    if poll.snapshot.fire or not poll.permits.control:
        return set()
    units = {unit for unit, crac in enumerate(poll.site.cracs) if crac.control} - poll.permits.on_hold
    # A new setpoint could restart a unit that a leak has stopped.
    return units - poll.room.stopped if poll.snapshot.leak else units


def _cooling_wanted(poll: _Poll, index: int, current: float, proposed: float) -> tuple[float, str]:
    """Where a temperature or fan setpoint should be: the cooler of what the policy and the guard want."""
    (unit, kind, knob), track, now = poll.site.knobs[index], poll.tracks[index], poll.snapshot.time_s
    if response := poll.room.response:
        base = moves.cooler(kind, current, track.demand) if now < track.demand_until else current
        poll.tracks[index] = track = track._replace(
            demand=moves.demanded(kind, knob, base, response),
            demand_until=now + poll.site.control_interval_s,
            demand_reason=response.reason,
        )
    wanted, reason = proposed, POLICY
    if now < track.demand_until and not moves.warming(kind, track.demand, proposed) < 0:
        wanted, reason = moves.cooler(kind, track.demand, current), track.demand_reason
    if math.isnan(wanted):
        return current, POLICY

    if kind is Kind.FAN:
        if wanted > current and poll.snapshot.supply_c[unit] > poll.site.redline_c.min():
            return current, "the unit's air is hotter than the redline"
    elif wanted < (floor := poll.room.dew_floor_c + poll.snapshot.return_offset_k[unit]):
        wanted, reason = knob.ceil(floor), "supply stays above the dew point"
        if now < track.demand_until:
            wanted = min(wanted, current)
    if same(knob, wanted, current):
        return current, reason
    if reason == POLICY and not knob.low <= wanted <= knob.high:
        reason = "the unit's range"
    fitted = moves.fit(kind, knob, wanted)
    # A setpoint that was left cooler than the range must not be warmed by a call for cooling.
    return (moves.cooler(kind, fitted, current) if moves.warming(kind, current, wanted) < 0 else fitted), reason


def _humidity_wanted(poll: _Poll, index: int, current: float, proposed: float, held: bool) -> tuple[float, str]:
    unit, kind, knob = poll.site.knobs[index]
    if math.isnan(proposed) and not held:
        return current, POLICY
    limits, return_c = poll.site.limits, float(poll.snapshot.return_c[unit])
    if math.isnan(return_c):
        return current, "a reading is missing"
    driest = moves.humidity_at_pct(return_c, limits.dew_point_min_c)
    wettest = moves.humidity_at_pct(return_c, limits.dew_point_max_c)
    # Unasked, the guard only lowers a setpoint that our warmer air has made too humid.
    wanted = min(current, wettest) if math.isnan(proposed) else min(max(proposed, knob.ceil(driest)), wettest)
    if wanted == current:
        return current, "the dew-point limits"
    reason = POLICY if wanted == proposed and knob.low <= wanted <= knob.high else "the dew-point limits or the range"
    return moves.fit(kind, knob, wanted), reason


def _allow(poll: _Poll, index: int, current: float, wanted: float, reason: str, unsure: bool) -> tuple[float, str]:
    """Cooling passes at once. Warming, and any move of humidity, goes as far as every limit lets it."""
    site, now, track = poll.site, poll.snapshot.time_s, poll.tracks[index]
    unit, kind, knob = site.knobs[index]
    if kind is not Kind.HUMIDITY and moves.warming(kind, current, wanted) < 0:
        return wanted, reason
    if poll.room.frozen_by or unsure:
        return current, poll.room.frozen_by or "a reading is missing"
    step = moves.allowance(site, kind, knob, track, now)
    if not step or track.pending(site, now):
        return current, WAITING
    bounds = [(math.inf, reason), (step, "one step a control interval")]
    if kind is not Kind.HUMIDITY:
        bounds.append((_unspent_headroom_k(poll, unit) / moves.K_PER_UNIT[kind], "the headroom under the redline"))
        bounds.append((_model_reach(poll, min(step, abs(wanted - current))), "the model predicts a hot inlet"))
    reach, limit = min(bounds)
    value = moves.towards(knob, current, wanted, max(reach, 0))
    if same(knob, value, current):
        return current, limit
    if len(track.writes_today(now)) >= site.limits.writes_per_day:
        return current, "the day's writes are used up"
    if unit not in poll.permits.recorded:
        return current, UNRECORDED
    poll.tracks[index] = track._replace(warmed_at=now, warmed_k=abs(value - current) * moves.K_PER_UNIT.get(kind, 0))
    return value, reason if same(knob, value, wanted) else limit


def _unspent_headroom_k(poll: _Poll, unit: int) -> float:
    """A unit's air and its fan draw on the same headroom, and the room takes an interval to show either."""
    since = poll.snapshot.time_s - poll.site.control_interval_s
    tracks = (poll.tracks[index] for index in poll.site.knobs_of[unit])
    return poll.room.headroom_k - sum(track.warmed_k for track in tracks if track.warmed_at > since)


def _model_reach(poll: _Poll, move: float) -> float:
    """The share of the move whose predicted rise fits each rack's measured headroom."""
    if poll.rise_k is None:
        return math.inf
    headroom_k = poll.site.redline_c - poll.site.limits.margin_c - poll.snapshot.rack_c
    short = poll.rise_k > np.maximum(headroom_k, 0) + moves.SLACK
    return move * float((headroom_k[short] / poll.rise_k[short]).min(initial=math.inf))
