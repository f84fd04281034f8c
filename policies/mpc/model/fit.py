"""Fits an `InletModel` to samples, by one damped Gauss-Newton step in each call.

A first-order lag settles at `inlet + lag × rate`, so the lag is one more parameter and no sample need be steady.
"""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.model.inlets import GAIN, LOG_LAG, LOG_STEEPNESS, OWN_LOAD, InletModel, Inputs, prior
from coolward.policies.mpc.tuning import TUNING

_LONGEST_STEP = 1.0  # in any parameter; most are logarithms
_BOUNDS = {GAIN: (0.7, 1.3), LOG_STEEPNESS: (-1.0, 2.7), LOG_LAG: (np.log(10), np.log(900))}


class Fitted(NamedTuple):
    parameters: Array
    residual_k: Array  # root mean square, before the step
    own_load_sd: Array  # the standard deviation of that parameter


def improve(parameters: Array, inputs: Inputs, inlet_c: Array, rate: Array, weight: Array) -> Fitted:
    """`inlet_c` and its rate are racks × samples."""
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
    own_load = np.broadcast_to(np.eye(len(mean))[:, [OWN_LOAD]], gradient.shape)
    solved = np.linalg.solve(jacobian @ jacobian.transpose(0, 2, 1) + precision, np.dstack([-gradient, own_load]))
    step, own_load_variance = solved[..., 0], solved[:, OWN_LOAD, 1]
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
    return Fitted(best, np.sqrt(variance), np.sqrt(own_load_variance))
