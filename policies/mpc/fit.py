"""Fits a `Response` to what was measured: one damped Gauss-Newton step a call, from the last call's answer.

A first-order lag settles at `inlet + lag × rate`, so the lag is one more parameter and no case needs to have settled.
"""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.response import GAIN, LOG_LAG, LOG_STEEPNESS, Drive, Response, prior

_LEAST_ERROR_K = 0.08  # no case is trusted more than this: neighbouring ones share their errors
_OUTLIER_SDS = 2.5
# Unmeasured load moves an inlet and its rate together, which shortens the fitted lag. This power of it undoes that.
_LAG_TILT = 0.2
_LONGEST_STEP = 1.0  # in any parameter; most are logarithms
_BOUNDS = {GAIN: (0.7, 1.3), LOG_STEEPNESS: (-1.0, 2.7), LOG_LAG: (np.log(10), np.log(900))}


class Cases(NamedTuple):
    drive: Drive
    inlet_c: Array  # racks × cases; NaN where a rack was not read
    rate_k_per_s: Array
    weight: Array


def improve(parameters: Array, cases: Cases) -> tuple[Array, Array]:
    """Better parameters for these racks, and the root-mean-square error of each before the step."""
    mean, precision = prior(cases.drive.flow.shape[1])
    weight = cases.weight * np.isfinite(cases.inlet_c)
    inlet_c, rate = np.nan_to_num(cases.inlet_c), np.nan_to_num(cases.rate_k_per_s)
    start = Response(parameters)

    def errors_k(response: Response) -> Array:
        error_k = response.settled_c(cases.drive) - inlet_c - response.lag_s[:, None] * rate
        return np.asarray(error_k * (start.lag_s / response.lag_s)[:, None] ** _LAG_TILT)

    error_k = errors_k(start)
    variance = (weight * error_k**2).sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-9)
    noise = (variance + _LEAST_ERROR_K**2)[:, None]
    weight = weight / (noise + (error_k / _OUTLIER_SDS) ** 2)

    def cost(trial: Array, error_k: Array) -> Array:
        return np.asarray((weight * error_k**2).sum(axis=1) + ((trial - mean) @ precision * (trial - mean)).sum(axis=1))

    jacobian = start.jacobian(cases.drive)
    jacobian[:, LOG_LAG] = -start.lag_s[:, None] * rate - _LAG_TILT * error_k
    root = np.sqrt(weight)
    jacobian *= root[:, None]
    gradient = jacobian @ (root * error_k)[..., None] + ((parameters - mean) @ precision)[..., None]
    step = -np.linalg.solve(jacobian @ jacobian.transpose(0, 2, 1) + precision, gradient)[..., 0]
    step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)

    best, least = parameters.copy(), cost(parameters, error_k)
    for share in (1, 0.4, 0.1):
        trial = parameters + share * step
        for index, (low, high) in _BOUNDS.items():
            trial[:, index] = trial[:, index].clip(low, high)
        trial_cost = cost(trial, errors_k(Response(trial)))
        better = trial_cost < least
        best[better], least[better] = trial[better], trial_cost[better]
        if better.all():
            break
    return best, np.sqrt(variance)
