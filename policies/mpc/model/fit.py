"""Fits an `InletModel` to samples, by one damped Gauss-Newton step in each call.

A first-order lag settles at `inlet + lag × rate`, so the lag is one more parameter and no sample need be steady.
"""

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.model.inlets import GAIN, LOG_LAG, LOG_STEEPNESS, InletModel, Inputs, prior
from coolward.policies.mpc.tuning import TUNING

_LONGEST_STEP = 1.0  # in any parameter; most are logarithms
_BOUNDS = {GAIN: (0.7, 1.3), LOG_STEEPNESS: (-1.0, 2.7), LOG_LAG: (np.log(10), np.log(900))}


def improve(parameters: Array, inputs: Inputs, inlet_c: Array, rate: Array, weight: Array) -> tuple[Array, Array]:
    """Better parameters, and each rack's rms residual before the step. `inlet_c` and its rate are racks × samples."""
    mean, precision = prior(inputs.flow.shape[1])
    weight = weight * np.isfinite(inlet_c)
    inlet_c, rate = np.nan_to_num(inlet_c), np.nan_to_num(rate)
    start = InletModel(parameters)

    def residuals_k(model: InletModel) -> Array:
        residual_k = model.steady_c(inputs) - inlet_c - model.lag_s[:, None] * rate
        return np.asarray(residual_k * (start.lag_s / model.lag_s)[:, None] ** TUNING.lag_bias_power)

    residual_k = residuals_k(start)
    variance = (weight * residual_k**2).sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-9)
    noise = (variance + TUNING.min_residual_k**2)[:, None]
    weight = weight / (noise + (residual_k / TUNING.outlier_sds) ** 2)

    def cost(trial: Array, residual_k: Array) -> Array:
        from_prior = ((trial - mean) @ precision * (trial - mean)).sum(axis=1)
        return np.asarray((weight * residual_k**2).sum(axis=1) + from_prior)

    jacobian = start.jacobian(inputs)
    jacobian[:, LOG_LAG] = -start.lag_s[:, None] * rate - TUNING.lag_bias_power * residual_k
    root = np.sqrt(weight)
    jacobian *= root[:, None]
    gradient = jacobian @ (root * residual_k)[..., None] + ((parameters - mean) @ precision)[..., None]
    step = -np.linalg.solve(jacobian @ jacobian.transpose(0, 2, 1) + precision, gradient)[..., 0]
    step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)

    best, least = parameters.copy(), cost(parameters, residual_k)
    for share in (1, 0.4, 0.1):
        trial = parameters + share * step
        for index, (low, high) in _BOUNDS.items():
            trial[:, index] = trial[:, index].clip(low, high)
        trial_cost = cost(trial, residuals_k(InletModel(trial)))
        better = trial_cost < least
        best[better], least[better] = trial[better], trial_cost[better]
        if better.all():
            break
    return best, np.sqrt(variance)
