"""The guard's decision. In order of rank: fire, shadow mode or a hold, an emergency, a panel override, the policy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coolward.daemon.guard import moves, setpoint
from coolward.daemon.guard.reasons import Reason
from coolward.daemon.guard.room import Room, assess
from coolward.daemon.guard.setpoint import Case, Hall
from coolward.daemon.guard.track import Track, follow, same
from coolward.plugins import Array, Kind, Site, Snapshot

_NO_CHANGE = (Reason.POLICY, Reason.WAITING, Reason.UNRECORDED)


class Proposal(NamedTuple):
    values: Sequence[float]  # for each of `Site.knobs`; NaN leaves one alone
    expires_at: float
    rise_k: Array | None = None  # the model's bound on what the next step adds to each rack


class Permits(NamedTuple):
    control: frozenset[int] = frozenset()  # the units under control: none in shadow mode
    on_hold: frozenset[int] = frozenset()
    recorded: frozenset[int] = frozenset()  # the units that `release` would find on disk
    # Setpoints not read since the last decision. Only the guard's own cooling may risk undoing a change at the panel.
    unchecked: frozenset[int] = frozenset()


class State(NamedTuple):
    tracks: tuple[Track, ...]  # for each of `Site.knobs`
    room: Room = Room()
    held: frozenset[int] = frozenset()
    overridden: frozenset[int] = frozenset()


class Ruling(NamedTuple):
    knob: int  # in `Site.knobs`
    old: float
    new: float
    reason: Reason


class Verdict(NamedTuple):
    state: State
    writes: list[Ruling]
    changes: list[Ruling]  # from the proposed value to the allowed one
    heartbeats: frozenset[int]


def decide(site: Site, state: State, snapshot: Snapshot, proposal: Proposal | None, permits: Permits) -> Verdict:
    now, live = snapshot.time_s, live_values(site, snapshot)
    tracks, changed, deaf = _follow_all(site, state.tracks, live, now)
    overridden = state.overridden | (changed & permits.control)
    room = assess(site, state.room, snapshot, deaf)
    standing = proposal if proposal and now < proposal.expires_at else None
    hall = Hall(site, snapshot, room, standing.rise_k if standing else None)
    writable = _writable(snapshot, room, permits, overridden)

    held, writes, changes = set(state.held), [], []
    for index, (unit, kind, knob) in enumerate(site.knobs):
        track, read = tracks[index], not math.isnan(live[index])
        # Without a live value, only cooling is safe, and only from a value that we put there ourselves.
        if unit not in writable or not (read or (unit in held and not math.isnan(track.value))):
            continue
        steerable = unit not in overridden and index not in permits.unchecked
        proposed = standing.values[index] if standing and steerable else math.nan
        proposed = proposed if math.isfinite(proposed) else math.nan
        if kind is Kind.HUMIDITY and math.isnan(proposed) and not (steerable and unit in held):
            continue
        current = track.sent[-1] if track.pending(site, now) else track.value
        case = Case(unit, kind, knob, current, proposed, read, unit in permits.recorded)
        track, value, reason = _rule(hall, case, track, tracks)
        if not same(knob, value, current):
            track = track.wrote(value, now)
            writes.append(Ruling(index, current, value, reason))
        if track.sent_at == now or reason is Reason.UNRECORDED:
            held.add(unit)
        if reason not in _NO_CHANGE and not (math.isnan(proposed) or same(knob, proposed, value)):
            changes.append(Ruling(index, proposed, value, reason))
        tracks[index] = track
    after = State(tuple(tracks), room, frozenset(held) - overridden, overridden)
    return Verdict(after, writes, changes, after.held & writable)


def live_values(site: Site, snapshot: Snapshot) -> list[float]:
    """Each of `Site.knobs` as its device shows it."""
    live = snapshot.setpoints
    arrays = {
        Kind.TEMPERATURE: live.supply_c + snapshot.return_offset_k,
        Kind.FAN: live.fan_pct,
        Kind.HUMIDITY: live.humidity_pct,
    }
    by_kind = {kind: array.tolist() for kind, array in arrays.items() if array is not None}
    return [by_kind[kind][unit] if kind in by_kind else math.nan for unit, kind, _ in site.knobs]


def _follow_all(
    site: Site, before: Sequence[Track], live: list[float], now: float
) -> tuple[list[Track], frozenset[int], frozenset[int]]:
    """The tracks after this poll, the units that someone else has changed, and those that ignored more cooling."""
    tracks, changed, deaf = [], set(), set()
    for index, (unit, kind, knob) in enumerate(site.knobs):
        track, foreign = follow(site, knob, before[index], live[index], now)
        tracks.append(track)
        if foreign:
            changed.add(unit)
        if track.ignored and kind is not Kind.HUMIDITY and moves.warming(kind, track.value, track.sent[-1]) < 0:
            deaf.add(unit)
    return tracks, frozenset(changed), frozenset(deaf)


def _writable(snapshot: Snapshot, room: Room, permits: Permits, overridden: frozenset[int]) -> frozenset[int]:
    if snapshot.fire:
        return frozenset()
    units = permits.control - permits.on_hold
    if snapshot.leak:
        units -= room.stopped  # a new setpoint could restart one
    return units - overridden if room.emergency_since is None else units


def _rule(hall: Hall, case: Case, track: Track, tracks: list[Track]) -> tuple[Track, float, Reason]:
    """Cooling passes at once. Any other move goes as far as every limit lets it."""
    if case.kind is Kind.HUMIDITY:
        target, reason = setpoint.humidity_target(hall, case)
    else:
        if hall.room.response:
            track = setpoint.demand(hall, case, track, hall.room.response)
        target, reason = setpoint.cooling_target(hall, case, track)
    if same(case.knob, target, case.current) or setpoint.is_cooling(case, target):
        return track, target, reason

    # A unit's air and its fan draw on the same headroom, and the room takes an interval to show either.
    now, siblings = hall.snapshot.time_s, (tracks[index] for index in hall.site.knobs_of[case.unit])
    spent_k = sum(other.warmed_k for other in siblings if now - other.warmed_at < hall.site.control_interval_s)
    value, limit = setpoint.allow(hall, case, track, target, spent_k)
    if value != case.current:
        track = track._replace(warmed_at=now, warmed_k=abs(value - case.current) * moves.K_PER_UNIT.get(case.kind, 0))
    return track, value, limit or reason
