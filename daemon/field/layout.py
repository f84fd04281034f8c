"""Gives every input a place in one vector, in which each signal is a slice."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from coolward.daemon.wiring import OF_INLETS, PLAUSIBLE, Input, Signal, Wiring
from coolward.plugins import Array, Site

_OF_HALL = (Signal.IT_POWER, Signal.COOLING_POWER, Signal.FIRE, Signal.LEAK)
_OPTIONAL = (Signal.INLET_AGE, Signal.INLET_LINK, Signal.INLET_BATTERY)  # they take no room unless they are wired


class Layout:
    def __init__(self, site: Site, wiring: Wiring) -> None:
        self._inlets_per_rack = site.has_inlet.shape[1]
        self.wired = Counter(point.signal for point in wiring.inputs)
        sizes = dict.fromkeys(Signal, len(site.cracs)) | dict.fromkeys(OF_INLETS, site.has_inlet.size)
        sizes[Signal.RACK_POWER] = len(site.racks)
        sizes |= {signal: self.wired[signal] for signal in _OF_HALL}
        sizes |= {signal: 0 for signal in _OPTIONAL if not self.wired[signal]}
        ends = np.cumsum(list(sizes.values())).tolist()
        self.slices = {signal: slice(end - size, end) for (signal, size), end in zip(sizes.items(), ends, strict=True)}
        self.size: int = ends[-1]
        self.low, self.high = np.repeat(
            [PLAUSIBLE.get(signal, (-1e12, 1e12)) for signal in sizes], list(sizes.values()), axis=0
        ).T.copy()

    def places(self, inputs: Iterable[Input]) -> list[int]:
        return [
            self.slices[point.signal].start
            + (point.owner * self._inlets_per_rack + point.inlet if point.signal in OF_INLETS else point.owner)
            for point in inputs
        ]

    def parts(self, values: Array) -> dict[Signal, Array]:
        """Views, by signal."""
        return {signal: values[where] for signal, where in self.slices.items()}
