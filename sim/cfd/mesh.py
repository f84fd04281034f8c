"""A room's box mesh. Racks and units are holes in it, and the raised floor is a wall of no thickness."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, CoolwardError
from coolward.sim.hall.floor import Indices
from coolward.sim.room_file.schema import Patch, Room

MOST_CELLS = 2_000_000
INLETS = 3  # each is the mean over a third of a rack's front

_INSIDE, _WALLS, _TILE_BELOW, _TILE_ABOVE, _FIRST_PORT = -1, 0, 1, 2, 3
_AIR, _OUTSIDE = -1, -2


class _Faces(NamedTuple):
    patch: Indices
    owner: Indices
    neighbour: Indices
    corners: Indices  # faces × 4, anticlockwise as seen from outside the owner
    area_m2: Array


class Mesh:
    """Faces are in OpenFOAM's order: the inner ones first, then patch by patch."""

    def __init__(self, room: Room) -> None:
        self.room = room
        racks, units = range(len(room.racks)), range(len(room.units))
        self.patches = ["walls", "tileBelow", "tileAbove"]
        self.patches += [f"{side}{rack}" for rack in racks for side in ("front", "rear")]
        self.patches += [f"{side}{unit}" for unit in units for side in ("supply", "return")]

        self._edges_m = _grid(room)
        centres_m = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in self._edges_m), indexing="ij"), -1)
        self._body = np.full(centres_m.shape[:3], _AIR)  # the racks' numbers, then the units'
        self._tiled = np.zeros(self._body.shape[:2], bool)
        bodies = [(row.footprint(rack), row.height_m) for row, rack in room.racks]
        bodies += [(unit.footprint(), unit.height_m) for unit in room.units]
        for number, (footprint, height_m) in enumerate(bodies):
            self._body[*self._columns(footprint), self._span(2, 0, height_m)] = number
        for row in room.rows:
            self._tiled[self._columns(room.tile(row))] = True
        air = self._body == _AIR
        self._cell = air.cumsum().reshape(air.shape) - 1
        self.cell_m = centres_m[air]  # z is measured from the raised floor

        sides = [self._faces(axis, side) for axis in range(3) for side in (1, -1)]
        faces = _Faces(*map(np.concatenate, zip(*sides, strict=True)))
        order = np.lexsort((faces.neighbour, faces.owner, faces.patch))
        faces = _Faces._make(values[order] for values in faces)
        self._patch, self.owner, neighbour, corners, self._area_m2 = faces
        self.neighbour = neighbour[self._patch == _INSIDE]
        used, corners = np.unique(corners, return_inverse=True)
        self.corners: Indices = corners.reshape(-1, 4)
        self.point_m = np.stack(np.meshgrid(*self._edges_m, indexing="ij"), -1).reshape(-1, 3)[used.astype(int)]
        starts = np.searchsorted(self._patch, np.arange(len(self.patches) + 1)).tolist()
        self.faces = {name: slice(*span) for name, span in zip(self.patches, pairwise(starts), strict=True)}
        self.probe_m, self._probe_m2, self._probe_sensor = map(np.concatenate, zip(*self._probes(), strict=True))

    def area_m2(self, patch: str) -> float:
        return float(self._area_m2[self.faces[patch]].sum())

    def sensed(self, probes: Array) -> Array:
        """Each sensor's mean by area."""
        sensor_m2 = np.bincount(self._probe_sensor, self._probe_m2)
        return np.bincount(self._probe_sensor, probes * self._probe_m2) / sensor_m2

    def _probes(self) -> Iterator[tuple[Array, Array, Indices]]:
        """Each intake's cells, their areas and their sensors: the racks' inlets from the floor up, then the returns."""
        racks = self.room.racks
        intakes = [(f"front{rack}", INLETS * rack, INLETS / row.height_m) for rack, (row, _) in enumerate(racks)]
        intakes += [(f"return{unit}", INLETS * len(racks) + unit, 0) for unit in range(len(self.room.units))]
        for patch, first_sensor, sensors_per_m in intakes:
            faces = self.faces[patch]
            cell_m = self.cell_m[self.owner[faces]]
            yield cell_m, self._area_m2[faces], first_sensor + (cell_m[:, 2] * sensors_per_m).astype(int)

    def _span(self, axis: int, low_m: float, high_m: float) -> slice:
        return slice(*np.searchsorted(self._edges_m[axis], (low_m - 1e-6, high_m - 1e-6)))

    def _columns(self, floor: Patch) -> tuple[slice, slice]:
        return self._span(0, floor.x0, floor.x1), self._span(1, floor.y0, floor.y1)

    def _faces(self, axis: int, side: int) -> _Faces:
        """The faces on one side of the cells. An inner face belongs to the first of its two cells."""
        here = np.argwhere(self._body == _AIR)
        beyond = here + side * np.eye(3, dtype=int)[axis]
        patch = self._patch_beyond(here, beyond, axis, side)
        keep = (patch != _INSIDE) | (side > 0)
        here, beyond, patch = here[keep], beyond[keep], patch[keep]

        first, second = (axis + 1) % 3, (axis + 2) % 3
        offsets = np.zeros((4, 3), int)
        offsets[:, axis] = side > 0
        offsets[:, (first, second)[::side]] = (0, 0), (1, 0), (1, 1), (0, 1)
        points = np.add(self._body.shape, 1)
        return _Faces(
            patch=patch,
            owner=self._cell[*here.T],
            neighbour=self._cell[*np.where((patch == _INSIDE)[:, None], beyond, here).T],
            corners=(here[:, None] + offsets) @ (points[1] * points[2], points[2], 1),
            area_m2=np.diff(self._edges_m[first])[here[:, first]] * np.diff(self._edges_m[second])[here[:, second]],
        )

    def _patch_beyond(self, here: Indices, beyond: Indices, axis: int, side: int) -> Indices:
        body = np.pad(self._body, 1, constant_values=_OUTSIDE)[*(beyond + 1).T]
        patch = np.where(body == _AIR, _INSIDE, _WALLS)
        if axis == 2:
            floor = (body == _AIR) & (np.maximum(here, beyond)[:, 2] == self._span(2, 0, 0).start)
            tile = _TILE_BELOW if side > 0 else _TILE_ABOVE
            patch[floor] = np.where(self._tiled[*here[floor, :2].T], tile, _WALLS)
        # Each body has two ports on one axis: the first is met when going one way along it, the second the other way.
        ports = [(row.axis, -row.front) for row, _ in self.room.racks] + [(2, 1)] * len(self.room.units)
        port_axis, way = np.array(ports)[body.clip(0)].T
        return np.where((body >= 0) & (port_axis == axis), _FIRST_PORT + 2 * body + (way != side), patch)


def _grid(room: Room) -> list[Array]:
    """Along each axis, lines on every edge of the room's contents, and between them at most `cell_m` apart."""
    floors = [Patch.between(0, 0, *room.size_m[:2]), *(unit.footprint() for unit in room.units)]
    floors += [floor for row, rack in room.racks for floor in (row.footprint(rack), room.tile(row, rack))]
    heights_m = [-room.plenum_m, 0, room.size_m[2], *(unit.height_m for unit in room.units)]
    heights_m += [row.height_m * (inlet + 1) / INLETS for row in room.rows for inlet in range(INLETS)]
    edges_m = []
    for marks_m in (np.array(floors)[:, ::2], np.array(floors)[:, 1::2], np.array(heights_m)):
        lines_m = np.unique(marks_m.round(7))
        between = [np.linspace(a, b, math.ceil((b - a) / room.cell_m - 1e-9) + 1)[1:] for a, b in pairwise(lines_m)]
        edges_m.append(np.concatenate([lines_m[:1], *between]))
    if (cells := math.prod(len(edges) - 1 for edges in edges_m)) > MOST_CELLS:
        raise CoolwardError(f"The room needs {cells:,} cells, and the limit is {MOST_CELLS:,}. Raise its cell_m.")
    return edges_m
