"""Gives every input a place in one vector, in which each signal is a slice."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from coolward.daemon.config.wiring import Input, Wiring
from coolward.plugins import Array, Site
from coolward.plugins.catalogue import POINTS, Equipment, Point


class Layout:
    def __init__(self, site: Site, wiring: Wiring) -> None:
        self._inlets_per_rack = site.has_inlet.shape[1]
        self.wired = Counter(point.signal for point in wiring.inputs)
        sizes = {point: self._size(site, point) for point in POINTS}
        ends = np.cumsum(list(sizes.values())).tolist()
        self.slices = {signal: slice(end - size, end) for (signal, size), end in zip(sizes.items(), ends, strict=True)}
        self.size: int = ends[-1]
        self.low, self.high = np.repeat(
            [signal.spec.plausible for signal in sizes], list(sizes.values()), axis=0
        ).T.copy()

    def _size(self, site: Site, point: Point) -> int:
        """A meter, an interlock or a point with no field in the snapshot has places only if it is wired."""
        if point.spec.of not in (Equipment.RACK, Equipment.CRAC) or not (point.spec.field or self.wired[point]):
            return self.wired[point]
        if point.spec.per_inlet:
            return site.has_inlet.size
        return len(site.owners_of(point))

    def places(self, inputs: Iterable[Input]) -> list[int]:
        return [
            self.slices[point.signal].start
            + (point.owner * self._inlets_per_rack + point.inlet if point.signal.spec.per_inlet else point.owner)
            for point in inputs
        ]

    def parts(self, values: Array) -> dict[Point, Array]:
        """Views, by signal."""
        return {signal: values[where] for signal, where in self.slices.items()}
