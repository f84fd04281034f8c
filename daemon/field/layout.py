"""Gives every input a place in one vector, in which each signal is a slice."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from coolward.daemon.config.wiring import Input, Wiring
from coolward.plugins import Array, Setpoints, Site, Snapshot
from coolward.plugins.catalogue import POINTS, Point

_FIELDS = {*Snapshot.__slots__, *Setpoints.__slots__}


class Layout:
    def __init__(self, site: Site, wiring: Wiring) -> None:
        self._site, self._inlets_per_rack = site, site.has_inlet.shape[1]
        self.wired = Counter(point.signal for point in wiring.inputs)
        sizes = {point: self._size(site, point) for point in POINTS}
        ends = np.cumsum(list(sizes.values())).tolist()
        self.slices = {signal: slice(end - size, end) for (signal, size), end in zip(sizes.items(), ends, strict=True)}
        self.size: int = ends[-1]
        self.low, self.high = np.repeat(
            [signal.spec.plausible for signal in sizes], list(sizes.values()), axis=0
        ).T.copy()
        # Where each place takes its reading from: a group's setpoint is read once, and stands for each of its units.
        self.source = np.arange(self.size)
        for point in wiring.inputs if site.groups else ():
            places = self._places(point)
            self.source[places] = places[0]

    def _size(self, site: Site, point: Point) -> int:
        """A point has places only if it is wired, or is a field of the snapshot."""
        if not point.spec.of.is_named or not (self.wired[point] or point.spec.field in _FIELDS):
            return self.wired[point]
        if point.spec.per_inlet:
            return site.has_inlet.size
        return len(site.owners_of(point))

    def places(self, inputs: Iterable[Input]) -> list[int]:
        return [self._places(point)[0] for point in inputs]

    def _places(self, point: Input) -> list[int]:
        start = self.slices[point.signal].start
        if point.signal.spec.per_inlet:
            return [start + point.owner * self._inlets_per_rack + point.inlet]
        return [start + place for place in self._site.places(point.signal, point.owner)]

    def parts(self, values: Array) -> dict[Point, Array]:
        """Views, by signal."""
        return {signal: values[where] for signal, where in self.slices.items()}
