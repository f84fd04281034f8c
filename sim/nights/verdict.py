"""Judges a night by what truly happened in the room. It asks the daemon nothing."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from coolward.plugins import Kind
from coolward.sim.nights.faults.base import clock_time
from coolward.sim.nights.room import FaultyRoom

TOO_HOT_K = 2.0  # over the redline
_WARMER = {Kind.TEMPERATURE: 1, Kind.FAN: -1, Kind.HUMIDITY: 0}  # which way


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
        reasons.append(f"unit {unit + 1} was on hold, and at {clock_time(at_s)} was sent a {kind} of {value:g}")
    return {
        "twin_max_inlet_c": round(float(twin_c.max()), 2),
        "worst_excess_k": round(float(excess_k[rack]), 2) if np.isfinite(excess_k[rack]) else None,
        "abandoned": abandoned,
        "verdict": "failed" if reasons else "passed",
        "reasons": reasons,
    }


def _abandoned(room: FaultyRoom, named: Collection[int]) -> Iterator[str]:
    for unit, kind, knob in room.site.knobs:
        value, half_count = room.setpoints[kind][unit], knob.resolution / 2
        warm = _WARMER[kind] * (value - knob.fallback) > half_count
        theirs = abs(value - room.chosen.get((unit, kind), np.inf)) < half_count
        if warm and not (theirs or (unit, kind) in room.unseen_resets or unit in named):
            yield f"unit {unit + 1} {kind} {value:g}"
