"""Follows racks, units and sensors from one edition of a site file to the next."""

from collections.abc import Sequence
from typing import NamedTuple


class Identity(NamedTuple):
    name: str
    fingerprint: str = ""  # of its addresses; empty where they are not known


def earlier_places(earlier: Sequence[Identity], present: Sequence[Identity], by_name: bool = True) -> list[int | None]:
    """Where each of `present` stood in `earlier`, or None for a newcomer.

    The addresses decide, so that a rename changes nothing. What has moved to other addresses is known `by_name`.
    """
    places: list[int | None] = [None] * len(present)
    backwards = list(enumerate(earlier))[::-1]  # of two that are alike, the first is taken
    both, addresses, name = slice(2), slice(1, 2), slice(1)
    for fields in (both, addresses, name) if by_name else (both, addresses):
        taken = set(places)
        free = {old[fields]: place for place, old in backwards if place not in taken and all(old[fields])}
        places = [free.pop(new[fields], None) if at is None else at for new, at in zip(present, places, strict=True)]
    return places
