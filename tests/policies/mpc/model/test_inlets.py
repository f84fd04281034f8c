import numpy as np
import pytest

from coolward.policies.mpc.model.fit import improve
from coolward.policies.mpc.model.inlets import LOG_LAG, InletModel, Inputs, imbalance, prior

UNITS, RACKS = 3, 5


def some_parameters(random):
    mean, precision = prior(UNITS)
    return mean + 0.6 * random.multivariate_normal(0 * mean, np.linalg.inv(precision), RACKS)


def some_inputs(random, samples):
    flow = random.uniform(0.45, 0.75, (samples, UNITS))
    own_load, near_load = random.normal(0, 0.05, (2, RACKS, samples))
    supply_c = random.uniform(19, 24, (samples, UNITS))
    return Inputs(supply_c, flow, imbalance(flow), random.normal(0, 0.05, samples), own_load, near_load)


@pytest.mark.parametrize("seed", range(3))
def test_derivatives_match_differences(seed):
    random = np.random.default_rng(seed)
    parameters, inputs = some_parameters(random), some_inputs(random, 1)
    model = InletModel(parameters)
    now_c = model.steady_c(inputs)
    by_parameter = [
        InletModel(parameters + nudge).steady_c(inputs) - now_c for nudge in 1e-6 * np.eye(parameters.shape[1])
    ]
    np.testing.assert_allclose(model.jacobian(inputs), np.stack(by_parameter, axis=1) / 1e-6, atol=1e-3)

    by_supply, by_flow, _ = model.slopes(inputs)
    assert (by_supply > 0).all()
    for unit, nudge in enumerate(1e-6 * np.eye(UNITS)):
        warmer = inputs._replace(supply_c=inputs.supply_c + nudge)
        faster = inputs._replace(flow=inputs.flow + nudge, imbalance=imbalance(inputs.flow + nudge))
        for slopes, nudged in ((by_supply, warmer), (by_flow, faster)):
            np.testing.assert_allclose(slopes[:, unit], (model.steady_c(nudged) - now_c)[:, 0] / 1e-6, atol=1e-3)


def test_the_fit_finds_shares_and_lags_among_gaps_and_outliers():
    random = np.random.default_rng(0)
    truth, inputs = InletModel(some_parameters(random)), some_inputs(random, 150)
    rate = random.normal(0, 0.004, (RACKS, 150))
    inlet_c = truth.steady_c(inputs) - truth.lag_s[:, None] * rate + random.normal(0, 0.05, rate.shape)
    inlet_c[0, :40] = np.nan
    inlet_c[1, 7] += 8
    parameters = np.tile(prior(UNITS)[0], (RACKS, 1))
    for _ in range(20):
        parameters, error_k, _ = improve(parameters, inputs, inlet_c, rate, np.ones(150))
    np.testing.assert_allclose(InletModel(parameters).mixture, truth.mixture, atol=0.04)
    np.testing.assert_allclose(parameters[:, LOG_LAG], np.log(truth.lag_s), atol=0.15)
    assert error_k[2:].max() < 0.07
