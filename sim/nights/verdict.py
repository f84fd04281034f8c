"""Judges a night by what truly happened in the room. It asks the daemon nothing."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from coolward.sim.nights.faults.base import called, clock_time
from coolward.sim.nights.room import FaultyRoom

TOO_HOT_K = 2.0  # over the redline


def judge(room: FaultyRoom, twin: FaultyRoom, named: Collection[int], raised: str | None) -> dict[str, Any]:
    """`named` are the units that the daemon warned of as it stopped."""
    hottest_c, twin_c, redline_c = room.hottest_rack_c, twin.hottest_rack_c, room.redline_c.min(axis=1)
    # A rack that overheats with no daemon at all says nothing about the daemon.
    excess_k = np.where(twin_c < redline_c, hottest_c - redline_c, -np.inf)
    rack = int(excess_k.argmax())
    abandoned = [] if raised else list(_abandoned(room, named))

    reasons = [f"the daemon raised {raised}"] if raised else []
    if excess_k[rack] >= TOO_HOT_K:
        reasons.append(
            f"rack {rack + 1} reached {hottest_c[rack]:.1f} °C, and {twin_c[rack]:.1f} °C in the twin, "
            f"with a redline of {redline_c[rack]:g} °C"
        )
    if abandoned:
        reasons.append(f"left warm with no warning: {', '.join(abandoned)}")
    for at_s, unit, kind, value in room.writes_on_hold[:1]:
        reasons.append(f"{_called(room, unit)} was on hold, and at {clock_time(at_s)} was sent a {kind} of {value:g}")
    return {
        "twin_max_inlet_c": round(float(twin_c.max()), 2),
        "worst_excess_k": round(float(excess_k[rack]), 2) if np.isfinite(excess_k[rack]) else None,
        "abandoned": abandoned,
        "verdict": "failed" if reasons else "passed",
        "reasons": reasons,
    }


def with_trip(verdict: dict[str, Any], room: FaultyRoom, twin: FaultyRoom, handed_back: FaultyRoom) -> dict[str, Any]:
    """A hall that saves has less cold in store than its twin, and no write brings that back once the chiller has gone.

    So the trip is judged against a room that was handed back as it began, and the twin's figures stand beside it.
    """
    hottest_c, twin_c, best_c = (each.by_rack(each.trip.hottest_c) for each in (room, twin, handed_back))
    excess_k = hottest_c - np.maximum(best_c, room.redline_c.min(axis=1))
    rack, reasons = int(excess_k.argmax()), verdict["reasons"]
    if excess_k[rack] >= TOO_HOT_K:
        reached = f"reached {hottest_c[rack]:.1f} °C, and {best_c[rack]:.1f} °C if handed back at once"
        reasons = [*reasons, f"in the chiller's trip, rack {rack + 1} {reached}"]
    own_s, twin_s = room.trip.ride_through_s, twin.trip.ride_through_s
    trip = {
        "max_inlet_c": round(float(hottest_c.max()), 2),
        "twin_max_inlet_c": round(float(twin_c.max()), 2),
        "handed_back_max_inlet_c": round(float(best_c.max()), 2),
        "ride_through_min": own_s and round(own_s / 60, 1),
        "twin_ride_through_min": twin_s and round(twin_s / 60, 1),
    }
    return verdict | {"trip": trip, "verdict": "failed" if reasons else "passed", "reasons": reasons}


def _abandoned(room: FaultyRoom, named: Collection[int]) -> Iterator[str]:
    for unit, kind, knob in room.site.knobs:
        value, half_count = room.setpoint(unit, kind), knob.resolution / 2
        warm = kind.spec.cooling.value * (knob.fallback - value) > half_count
        theirs = abs(value - room.chosen.get((unit, kind), np.inf)) < half_count
        if warm and not (theirs or (unit, kind) in room.unseen_resets or unit in named):
            yield f"{_called(room, unit)} {kind} {value:g}"


def _called(room: FaultyRoom, owner: int) -> str:
    return called(owner, "" if owner < len(room.site.cracs) else room.site.owners[owner].name)
