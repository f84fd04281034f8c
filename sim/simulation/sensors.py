"""What a simulated room shows: every signal in one array, as noisy and as coarse as real instruments."""

from collections.abc import Mapping

import numpy as np

from coolward.plugins import Array, PlantLayout, Signal
from coolward.plugins.catalogue import CELSIUS, KILOWATTS, PASCALS, PERCENT, Point

# Each instrument's noise (one standard deviation) and resolution. Setpoints and states are exact.
_INSTRUMENTS = {CELSIUS: (0.1, 0.1), PERCENT: (0.3, 0.1), KILOWATTS: (0.02, 0.01), PASCALS: (0.2, 0.1)}
_OF_SIGNAL: dict[Point, tuple[float, float] | None] = {each: _INSTRUMENTS.get(each.spec.quantity) for each in Signal}
_EXACT = (0.0, 1e-6)


class Sensors:
    def __init__(self, truth: Mapping[Point, Array], layout: PlantLayout, seed: int) -> None:
        """`truth` fixes which signals there are, their shapes and their order."""
        sizes = [values.size for values in truth.values()]
        ends = np.cumsum(sizes).tolist()
        self.places = {signal: slice(end - size, end) for signal, size, end in zip(truth, sizes, ends, strict=True)}
        self.shapes = {signal: values.shape for signal, values in truth.items()}
        noise, resolution = np.repeat([_OF_SIGNAL.get(signal) or _EXACT for signal in truth], sizes, axis=0).T
        self._counts_per_unit = np.round(1 / resolution)
        self._counts_per_unit[self.places[Signal.INLET]] = 1 / layout.inlet_resolution_k
        self._noise = noise.copy()
        self._least = np.repeat([-np.inf if signal.spec.quantity is CELSIUS else 0 for signal in truth], sizes)
        self._random = np.random.default_rng([seed, 3])

        self._every_s = layout.report_every_s
        if self._every_s:  # an inlet's temperature and humidity come from one sensor, in one report
            slow = [np.arange(ends[-1])[place] for signal, place in self.places.items() if signal.spec.per_inlet]
            self._slow = np.concatenate(slow)
            self._turn_s = np.tile(self._random.uniform(0, self._every_s, len(slow[0])), len(slow))
            self._report: Array = np.full(len(self._slow), np.nan)  # the number of each one's last report
            self._held = np.zeros(len(self._slow))

    def report(self, truth: Mapping[Point, Array], time_s: float) -> None:
        """Slow sensors whose turn has come take a new reading, whether or not anybody polls them."""
        assert self._every_s
        report = (time_s - self._turn_s) // self._every_s
        np.copyto(self._held, self._fresh(truth)[self._slow], where=report != self._report)
        self._report = report

    def measure(self, truth: Mapping[Point, Array]) -> Array:
        values = self._fresh(truth)
        if self._every_s:
            values[self._slow] = self._held
        return values

    def _fresh(self, truth: Mapping[Point, Array]) -> Array:
        values: Array = np.concatenate(list(truth.values()), axis=None)
        values += self._noise * self._random.standard_normal(len(values))
        values *= self._counts_per_unit
        np.rint(values, out=values)
        values /= self._counts_per_unit
        np.maximum(values, self._least, out=values)  # a stopped unit's meter does not read below zero
        return values

    def index(self, signal: Point, owner: int, inlet: int) -> int:
        """Where a reading lies in what `measure` returns. Raises `LookupError` if the room has no such sensor."""
        owners, inlets = (*self.shapes[signal], 1)[:2]
        if owner >= owners or inlet >= inlets:
            raise IndexError(signal, owner, inlet)
        return int(self.places[signal].start + owner * inlets + inlet)
