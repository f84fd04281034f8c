"""What a simulated room shows: every signal in one array, as noisy and as coarse as real instruments."""

from collections.abc import Mapping

import numpy as np

from coolward.plugins import Array, Signal
from coolward.plugins.catalogue import CELSIUS, KILOWATTS, PERCENT, Point

# Each instrument's noise (one standard deviation) and resolution. Setpoints and states are exact.
_INSTRUMENTS = {CELSIUS: (0.1, 0.1), PERCENT: (0.3, 0.1), KILOWATTS: (0.02, 0.01)}
_OF_SIGNAL: dict[Point, tuple[float, float] | None] = {each: _INSTRUMENTS.get(each.spec.quantity) for each in Signal}
_EXACT = (0.0, 1e-6)


class Sensors:
    def __init__(self, truth: Mapping[Point, Array], seed: int) -> None:
        """`truth` fixes which signals there are, their shapes and their order."""
        sizes = [values.size for values in truth.values()]
        ends = np.cumsum(sizes).tolist()
        self.places = {signal: slice(end - size, end) for signal, size, end in zip(truth, sizes, ends, strict=True)}
        self.shapes = {signal: values.shape for signal, values in truth.items()}
        noise, resolution = np.repeat([_OF_SIGNAL.get(signal) or _EXACT for signal in truth], sizes, axis=0).T
        self._counts_per_unit = np.round(1 / resolution)
        self._noise = noise.copy()
        self._random = np.random.default_rng([seed, 3])

    def measure(self, truth: Mapping[Point, Array]) -> Array:
        values: Array = np.concatenate(list(truth.values()), axis=None)
        values += self._noise * self._random.standard_normal(len(values))
        values *= self._counts_per_unit
        np.rint(values, out=values)
        values /= self._counts_per_unit
        np.maximum(values, 0, out=values)  # a stopped unit's meter does not read below zero
        return values

    def index(self, signal: Point, owner: int, inlet: int) -> int:
        """Where a reading lies in what `measure` returns. Raises `LookupError` if the room has no such sensor."""
        owners, inlets = (*self.shapes[signal], 1)[:2]
        if owner >= owners or inlet >= inlets:
            raise IndexError(signal, owner, inlet)
        return int(self.places[signal].start + owner * inlets + inlet)
