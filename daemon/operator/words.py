"""Phrases that the status, the alarms and the commands share."""

import math
from collections.abc import Sequence

from coolward.daemon.guard.moves import cools, warming
from coolward.daemon.guard.ownership import Owner, Setpoint, Track
from coolward.plugins import Kind, Knob

_WHOSE = {Owner.OURS: "steered", Owner.RETURNING: "NOT yet handed back", Owner.THEIRS: "overridden"}


def listed(names: Sequence[str], most: int = 5) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")


def left_cooler(kind: Kind, knob: Knob, track: Track) -> str | None:
    """A hand-back takes no cooling away, so what it leaves beyond the fallback costs energy until someone sets it."""
    if track.owner is not Owner.LOCAL or not warming(kind, track.value, knob.fallback) > knob.resolution / 2:
        return None
    unit = kind.spec.quantity.symbol
    return f"its {kind} setpoint at {track.value:.4g} {unit}, more cooling than its fallback of {knob.fallback:g}"


def setpoint_in_words(setpoint: Setpoint, track: Track, live: float, air: str) -> str:
    """Such as "supply 21.5 °C (overridden)". `live` is NaN if its last poll gave nothing."""
    kind, unit = setpoint.kind, setpoint.kind.spec.quantity.symbol
    name = air if kind is Kind.TEMPERATURE else str(kind)

    def shown(value: float) -> str:
        return ("on" if value else "off") if kind is Kind.RUN else f"{value:.4g} {unit}"

    if math.isnan(live):
        notes = [] if math.isnan(track.value) else [f"last {shown(track.value)}"]
        notes += filter(None, [_WHOSE.get(track.owner)])
        return f"{name} unread" + (f" ({', '.join(notes)})" if notes else "")
    if track.owner is Owner.THEIRS and cools(kind) and not setpoint.is_safe(live):
        whose = f"overridden; less cooling than the fallback of {shown(setpoint.knob.fallback)}"
    elif track.owner is not Owner.LOCAL:
        whose = _WHOSE[track.owner]
    elif not setpoint.is_safe(live):
        whose = "the site's own value"
    else:
        whose = (
            "the fallback" if setpoint.is_among(live, (setpoint.knob.fallback,)) else "more cooling than the fallback"
        )
    return f"{name} {shown(live)} ({whose})"
