"""Units on return control compete: colder air from the others satisfies one's return, and it then stops cooling."""

from collections.abc import Collection, Sequence

from coolward.daemon.guard import moves
from coolward.daemon.guard.hall_state import HallState
from coolward.daemon.guard.ownership import QUICK_TRIES, Owner, Track
from coolward.plugins import Kind, Site

UNEVEN_K = 1.0  # under its floor, before a temperature is raised to it


def floors_c(site: Site, room: HallState, tracks: Sequence[Track], obedient: Collection[int]) -> dict[int, float]:
    """By owner: no temperature goes further under its fallback than each working unit on return control can follow."""
    if not site.on_return.any():
        return {}
    working = set(site.on_return.nonzero()[0].tolist()) - room.stopped - room.warm_since.keys()
    following, depths_k = {}, []
    for (owner, kind, knob), track in zip(site.knobs, tracks, strict=True):
        if kind is Kind.TEMPERATURE:
            if owner in obedient and owner not in room.unreachable and track.failures < QUICK_TRIES:
                following[owner] = knob
            if working.intersection(site.members[owner]):
                depths_k.append(max(0, knob.fallback - (knob.low if owner in following else track.value)))
    if not depths_k:
        return {}
    depth_k = min(depths_k)
    floors = {owner: moves.fit(Kind.TEMPERATURE, knob, knob.fallback - depth_k) for owner, knob in following.items()}
    return {owner: c for owner, c in floors.items() if c > moves.coolest(Kind.TEMPERATURE, following[owner])}


def too_cold(site: Site, tracks: Sequence[Track], floors: dict[int, float]) -> frozenset[int]:
    """The owners whose temperature we have left under its floor."""
    return frozenset(
        owner
        for owner, floor_c in floors.items()
        for knob in site.knobs_of[owner]
        if site.knobs[knob][1] is Kind.TEMPERATURE
        and tracks[knob].owner is Owner.OURS
        and tracks[knob].value < floor_c - UNEVEN_K
    )
