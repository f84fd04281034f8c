"""What the papers' models share: raw inputs in, every inlet out, and one bound for each inlet."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Columns, Conditions, Mask, Prediction, Samples
from coolward.sim.models.envelope import COVERAGE, Envelope, flatten, held_out, take, usable
from coolward.sim.models.packing import Arrays, pack, unpack


class Scales(NamedTuple):
    used: Mask  # the inputs that moved
    input_spread: Array
    output_mean: Array  # the inlets, then any humidities; NaN for one that has no sensor
    output_spread: Array
    bound_k: Array


class Regressor(ABC):
    """A kind supplies `learn` and `apply`, which see centred and scaled values."""

    learns_humidity: ClassVar[bool] = False

    def __init__(
        self, columns: Columns, envelope: Envelope, scales: Scales, learnt: Mapping[str, NDArray[Any]]
    ) -> None:
        self.columns, self._envelope, self._scales, self.learnt = columns, envelope, scales, learnt

    @classmethod
    @abstractmethod
    def learn(cls, inputs: Array, outputs: Array, seed: int) -> Arrays: ...

    @abstractmethod
    def apply(self, inputs: Array) -> Array: ...

    @staticmethod
    def spread(values: Array) -> Array:
        return np.asarray(values.std(axis=0))

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Self:
        """A trial fit on most of the cases measures the bound. The model itself then gets them all."""
        samples = usable(samples)
        unseen = held_out(len(samples.inlet_c))
        test = take(samples, unseen)
        trial = cls._fit(take(samples, ~unseen), seed, np.zeros(len(samples.columns.inlets)))
        error_k = np.ma.masked_invalid(np.abs(trial.predict(test.conditions).inlet_c - test.inlet_c))
        usual_k = error_k.mean(axis=0).filled(error_k.mean()) + error_k.mean() / 4 + 1e-6
        return cls._fit(samples, seed, usual_k * np.quantile((error_k / usual_k).compressed(), COVERAGE))

    @classmethod
    def _fit(cls, samples: Samples, seed: int, bound_k: Array) -> Self:
        envelope = Envelope.around(inputs := flatten(samples.columns, samples.conditions))
        inputs = np.nan_to_num(envelope.fill(inputs) - envelope.typical)
        used = np.ptp(inputs, axis=0) > 1e-6
        readings = samples.inlet_c
        if cls.learns_humidity and samples.inlet_humidity_pct is not None:
            readings = np.hstack([readings, samples.inlet_humidity_pct])
        mean = np.ma.masked_invalid(readings).mean(axis=0).filled(np.nan)
        mean[: len(bound_k)] = np.nan_to_num(mean[: len(bound_k)], nan=float(np.nanmean(samples.inlet_c)))
        # A lost reading is taken to move with the rest of its case.
        outputs = np.where(np.isnan(readings - mean), np.nanmean(readings - mean, axis=1)[:, None], readings - mean)
        scales = Scales(used, cls.spread(inputs[:, used]), mean, cls.spread(outputs) + 1e-6, bound_k)
        learnt = cls.learn(inputs[:, used] / scales.input_spread, outputs / scales.output_spread, seed)
        return cls(samples.columns, envelope, scales, learnt)

    @classmethod
    def restore(cls, columns: Columns, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(columns, unpack(Envelope, arrays), unpack(Scales, arrays), arrays)

    def arrays(self) -> Arrays:
        return pack(self._envelope, self._scales) | dict(self.learnt)

    def predict(self, conditions: Conditions) -> Prediction:
        envelope, scales, given = self._envelope, self._scales, flatten(self.columns, conditions)
        inputs = (envelope.fill(given) - envelope.typical)[:, scales.used] / scales.input_spread
        outputs = self.apply(inputs).reshape(len(given), -1) * scales.output_spread + scales.output_mean
        inlet_c, humidity_pct = np.split(outputs, [len(self.columns.inlets)], axis=1)
        return Prediction(
            inlet_c=inlet_c,
            bound_k=np.tile(scales.bound_k, (len(given), 1)),
            outside=envelope.outside(given) | envelope.missing(given)[:, scales.used].any(axis=1),
            inlet_humidity_pct=humidity_pct if humidity_pct.size else None,
        )
