"""Loads a room file, or says all that is wrong with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.daemon.config.site_file.problems import Problems
from coolward.sim.hall.plan import MOST_RACKS
from coolward.sim.room_file.schema import Patch, Room

PAPER_ROOM = Path(__file__).with_name("paper.yaml")
EXHAUST_ROOM_M = 0.1


class _Claim(NamedTuple):
    """Floor that a row or a unit needs."""

    key: str
    number: int
    name: str
    floor: Patch
    height_m: float = 0


def load_room(path: Path) -> Room:
    problems = Problems(path)
    top = problems.read(path)
    if room := problems.validate(Room, top, ""):
        if (racks := sum(row.racks for row in room.rows)) > MOST_RACKS:
            problems.add(top.at("rows"), "rows", f"{racks} racks are too many. The limit is {MOST_RACKS}.")
        for claim, text in _clashes(room):
            problems.add(top[claim.key][claim.number].place, claim.key, text)
    problems.raise_any()
    assert room
    return room


def _clashes(room: Room) -> Iterator[tuple[_Claim, str]]:
    bodies = [_Claim("rows", n, f"row {n + 1}", row.footprint(), row.height_m) for n, row in enumerate(room.rows)]
    bodies += [_Claim("units", n, f"unit {n + 1}", u.footprint(), u.height_m) for n, u in enumerate(room.units)]
    tiles = [_Claim("rows", n, f"the strip of tiles of row {n + 1}", room.tile(row)) for n, row in enumerate(room.rows)]
    exhausts = [
        _Claim("rows", n, f"the exhaust of row {n + 1}", row.strip(-row.depth_m - EXHAUST_ROOM_M, -row.depth_m))
        for n, row in enumerate(room.rows)
    ]
    claims = bodies + tiles + exhausts
    floors = np.array([claim.floor for claim in claims])
    walls = Patch.between(0, 0, *room.size_m[:2])
    blamed = set()
    for index, claim in enumerate(claims):
        x0, y0, x1, y1 = claim.floor
        # An exhaust may blow over tiles, or into another exhaust.
        rivals = floors[: index if index < len(bodies + tiles) else len(bodies)]
        overlaps = np.flatnonzero(((rivals[:, :2] < (x1, y1)) & (rivals[:, 2:] > (x0, y0))).all(axis=1))
        where = f"{claim.name}, at x {x0:g} to {x1:g} and y {y0:g} to {y1:g},"
        if min(x0, y0) < 0 or x1 > walls.x1 or y1 > walls.y1:
            text = f"{where} goes through a wall. Move it, or correct size_m."
        elif overlaps.size:
            text = f"{where} overlaps {claims[overlaps[0]].name}. Move one of them."
        elif claim.height_m + EXHAUST_ROOM_M > room.size_m[2]:
            text = f"{claim.name} reaches the ceiling. Correct its height_m, or size_m."
        else:
            continue
        if (claim.key, claim.number) not in blamed:
            blamed.add((claim.key, claim.number))
            yield claim, text
