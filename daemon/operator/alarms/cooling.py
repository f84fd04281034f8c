"""What has really been done about a hall that needs cooling, from each unit's readings and our writes to it."""

import math
from collections import defaultdict

from coolward.daemon.guard import moves
from coolward.daemon.guard.ownership import Owner
from coolward.daemon.operator.words import listed
from coolward.daemon.runtime.situation import Situation


def cooling_in_words(situation: Situation) -> str:
    assert situation.snapshot
    if situation.snapshot.fire:
        return "Nothing: the fire interlock stops all writes."
    if not situation.in_control:
        return "Nothing: it is in shadow mode."
    groups = defaultdict(list)
    for unit, owner in enumerate(situation.site.owners):
        if situation.site.knobs_of[unit]:
            groups[_standing(situation, unit)].append(owner.name)
    return " ".join(f"{standing}: {listed(names)}." for standing, names in groups.items())


def _standing(situation: Situation, unit: int) -> str:
    guard, permits, knobs = situation.guard, situation.permits, situation.site.knobs_of[unit]
    if unit in permits.on_hold:
        return "On hold, so not written"
    if unit not in permits.control:
        return "Read only"
    if unit in guard.room.stopped:
        return "Not running"
    if guard.room.emergency_since is None and any(guard.tracks[knob].owner is Owner.THEIRS for knob in knobs):
        return "Overridden, so not written"
    cooling = [knob for knob in knobs if moves.cools(guard.setpoints[knob].kind)]
    if any(knob in permits.missed or math.isnan(situation.live[knob]) for knob in cooling):
        return "Cannot be read"
    pairs = [(guard.setpoints[knob], guard.tracks[knob]) for knob in cooling]
    if any(track.fault or track.ignored for _, track in pairs):
        return "Did not take its last write"
    if any(track.sent and moves.warming(each.kind, track.value, track.sent[-1]) < 0 for each, track in pairs):
        return "More cooling was sent, and is not confirmed yet"
    if all(each.is_among(track.value, (moves.coolest(each.kind, each.knob),)) for each, track in pairs):
        return "Setpoints confirmed at full cooling"
    if all(each.is_safe(track.value) for each, track in pairs):
        return "Setpoints confirmed at the fallback or cooler"
    return "Still giving less cooling than the fallbacks"
