"""What else must hold before the racks get less air, a unit is stopped, or the chilled water is warmed."""

from collections.abc import Sequence

from coolward.daemon.guard.duty import short_groups
from coolward.daemon.guard.hall_state import HallState
from coolward.daemon.guard.ownership import Track
from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Kind, Signal, Site, Snapshot
from coolward.plugins.catalogue import Equipment

STARTS_A_DAY = 2
APART_INTERVALS = 3  # after any start or stop, in which the room shows what that did
FULL_VALVE_PCT = 90.0
HOLDS_WITHIN_K = 1.0  # of its setpoint, for the air that a unit controls


def refusal(
    site: Site,
    snapshot: Snapshot,
    room: HallState,
    owner: int,
    kind: Kind,
    tracks: Sequence[Track],
    on_hold: frozenset[int],
) -> Reason | None:
    # An estimate follows the other racks, and a rack that is short of air warms far more than they do.
    if snapshot.tightest_lost and kind in (Kind.FAN, Kind.PRESSURE, Kind.RUN):
        return Reason.DOUBT
    if kind is Kind.RUN:
        held_up = any(owner in site.members[other] for other in on_hold if site.equipment_of[other] is Equipment.GROUP)
        return Reason.GROUP_ON_HOLD if held_up else _against_stopping(site, room, owner, tracks)
    if kind is Kind.WATER:
        return _against_warmer_water(site, snapshot, room, owner)
    return None


def _against_stopping(site: Site, room: HallState, unit: int, tracks: Sequence[Track]) -> Reason | None:
    commands = {owner: track for (owner, kind, _), track in zip(site.knobs, tracks, strict=True) if kind is Kind.RUN}
    stopped = room.stopped | {unit} | {owner for owner, track in commands.items() if track.value == 0}
    stopped |= room.silent_since.keys() | room.warm_since.keys()  # one that is on hold may be dead too
    if len(stopped) == len(site.cracs) or short_groups(site, stopped).get(unit):
        return Reason.MIN_RUNNING
    if room.duty.lost & commands.keys():
        return Reason.UNIT_STOPPED
    changed_at = [*(track.sent_at for track in commands.values()), *room.duty.started_at.values()]
    if room.at - max(changed_at) < APART_INTERVALS * site.control_interval_s:
        return Reason.ONE_AT_A_TIME
    # Each stop is followed by a start, so both are counted. A stop that never showed may have been undone between two
    # polls, as by a BMS that rewrites its command, and then each new try would cost another start.
    spent = len(commands[unit].writes_today(room.at)) >= 2 * STARTS_A_DAY - 1
    return Reason.STARTS if spent or commands[unit].ignored else None


def _against_warmer_water(site: Site, snapshot: Snapshot, room: HallState, water: int) -> Reason | None:
    """Each unit has to show that it has room, by its air and by its valve if that is wired."""
    if room.headroom_k <= 0:
        return Reason.HEADROOM
    valve_pct, running = snapshot.of(Signal.VALVE), set(site.members[water]) - room.stopped
    if not running or running.intersection(snapshot.unread_valves):
        return Reason.MISSING
    for unit in running:
        air_c = (snapshot.return_c if site.on_return[unit] else snapshot.supply_c)[unit]
        holds = air_c - snapshot.setpoints.supply_c[unit] - snapshot.return_offset_k[unit] <= HOLDS_WITHIN_K
        if not holds or (valve_pct is not None and valve_pct[unit] >= FULL_VALVE_PCT):
            return Reason.WATER_NEEDED
    return None
