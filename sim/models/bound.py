"""How wrong the physical model may be, learnt from its errors on cases that it was not fitted on."""

from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array
from coolward.sim.models.envelope import COVERAGE
from coolward.sim.models.flows import Flows

LEAST_K = 0.001
PRIOR_CASES = 10  # an inlet with few errors of its own borrows this many from the others


class Bound(NamedTuple):
    """An inlet's own factor, times powers of its rise and of how hard the case is."""

    inlet_k: Array
    powers: Array
    low: Array  # the range of the predictors that the powers were fitted on
    high: Array

    @classmethod
    def fit(cls, flows: Flows, rise_k: Array, error_k: Array) -> Self:
        known = np.isfinite(error_k)
        size_k = np.nan_to_num(np.abs(error_k)) + LEAST_K
        predictors = np.stack(np.broadcast_arrays(*_error_predictors(flows, rise_k)), axis=-1)
        terms = predictors[known] - predictors[known].mean(axis=0)
        # Errors within a case go together, so the ridge is worth a few whole cases.
        solver = np.linalg.inv(terms.T @ terms + 0.5 * known.shape[1] * np.eye(terms.shape[1]))
        powers, inlet_k = np.zeros(terms.shape[1]), np.ones(known.shape[1])
        for _ in range(8):  # Fisher scoring of a gamma regression
            ratio = size_k / np.exp(predictors @ powers) * known
            inlet_k = (ratio.sum(axis=0) + PRIOR_CASES * ratio[known].mean()) / (known.sum(axis=0) + PRIOR_CASES)
            ratio = (ratio / inlet_k)[known]
            powers += (
                0.7 * solver @ (terms.T @ np.minimum(ratio / ratio.mean() - 1, 10) - 0.5 * known.shape[1] * powers)
            )
        ratio = size_k / (np.exp(predictors @ powers) * inlet_k)
        return cls(
            inlet_k * np.quantile(ratio[known], COVERAGE),
            powers,
            predictors.min(axis=(0, 1)),
            predictors.max(axis=(0, 1)),
        )

    def of(self, flows: Flows, rise_k: Array) -> Array:
        terms = zip(_error_predictors(flows, rise_k), self.powers, self.low, self.high, strict=True)
        factor: Array = np.exp(sum(power * sign.clip(low, high) for sign, power, low, high in terms))
        return self.inlet_k * factor


def _error_predictors(flows: Flows, rise_k: Array) -> tuple[Array, ...]:
    unlike_supplies_k = np.sqrt((flows.share * flows.offset_k**2).sum(axis=1, keepdims=True))
    unlike_fans = (flows.share**2).sum(axis=1, keepdims=True) * flows.share.shape[1] - 1
    return (
        np.log(flows.load_per_flow),
        np.log(unlike_supplies_k + 1),
        np.log(unlike_fans + 0.03),
        np.log(np.abs(rise_k) + 0.3),
    )
