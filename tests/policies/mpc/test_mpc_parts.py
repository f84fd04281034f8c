import numpy as np
import pytest
from scipy.optimize import minimize

from coolward.policies.mpc.fit import Cases, improve
from coolward.policies.mpc.response import LOG_LAG, Drive, Response, imbalance, prior
from coolward.policies.mpc.smooth import Smooth
from coolward.policies.mpc.solver import Problem, solve

UNITS, RACKS = 3, 5


def some_parameters(random):
    mean, precision = prior(UNITS)
    return mean + 0.6 * random.multivariate_normal(0 * mean, np.linalg.inv(precision), RACKS)


def some_drive(random, cases):
    flow = random.uniform(0.45, 0.75, (cases, UNITS))
    own_load, near_load = random.normal(0, 0.05, (2, RACKS, cases))
    supply_c = random.uniform(19, 24, (cases, UNITS))
    return Drive(supply_c, flow, imbalance(flow), random.normal(0, 0.05, cases), own_load, near_load)


@pytest.mark.parametrize("seed", range(3))
def test_derivatives_match_differences(seed):
    random = np.random.default_rng(seed)
    parameters, drive = some_parameters(random), some_drive(random, 1)
    response = Response(parameters)
    now_c = response.settled_c(drive)
    by_parameter = [
        Response(parameters + nudge).settled_c(drive) - now_c for nudge in 1e-6 * np.eye(parameters.shape[1])
    ]
    np.testing.assert_allclose(response.jacobian(drive), np.stack(by_parameter, axis=1) / 1e-6, atol=1e-3)

    by_supply, by_flow, _ = response.slopes(drive)
    assert (by_supply > 0).all()
    for unit, nudge in enumerate(1e-6 * np.eye(UNITS)):
        warmer = drive._replace(supply_c=drive.supply_c + nudge)
        faster = drive._replace(flow=drive.flow + nudge, imbalance=imbalance(drive.flow + nudge))
        for slopes, nudged in ((by_supply, warmer), (by_flow, faster)):
            np.testing.assert_allclose(slopes[:, unit], (response.settled_c(nudged) - now_c)[:, 0] / 1e-6, atol=1e-3)


def test_the_fit_finds_shares_and_lags_among_gaps_and_outliers():
    random = np.random.default_rng(0)
    truth, drive = Response(some_parameters(random)), some_drive(random, 150)
    rate = random.normal(0, 0.004, (RACKS, 150))
    inlet_c = truth.settled_c(drive) - truth.lag_s[:, None] * rate + random.normal(0, 0.05, rate.shape)
    inlet_c[0, :40] = np.nan
    inlet_c[1, 7] += 8
    parameters = np.tile(prior(UNITS)[0], (RACKS, 1))
    for _ in range(20):
        parameters, error_k = improve(parameters, Cases(drive, inlet_c, rate, np.ones(150)))
    np.testing.assert_allclose(Response(parameters).mixture, truth.mixture, atol=0.04)
    np.testing.assert_allclose(parameters[:, LOG_LAG], np.log(truth.lag_s), atol=0.15)
    assert error_k[2:].max() < 0.07


def test_a_smoothed_ramp_keeps_its_rate_and_a_gap_starts_afresh():
    smooth = Smooth(ramp=2)
    for step in range(200):
        smooth.add(10, ramp=np.array([0.1 * step, np.nan if step == 198 else 0.1 * step]))
    assert smooth.rate_per_s("ramp") == pytest.approx([0.01, 0], rel=0.01)
    assert smooth.value("ramp")[1] == pytest.approx(19.9)


def some_problem(random, price):
    rows, ones = random.uniform(0, 1, (8, 6)), np.ones(6)
    return Problem(
        -random.uniform(0.5, 1, 6), ones, price * ones, 0.01 * ones, -ones, ones, rows, random.normal(0, 0.5, 8)
    )


@pytest.mark.parametrize("seed", range(10))
def test_with_free_writes_the_solver_agrees_with_slsqp(seed):
    problem = some_problem(np.random.default_rng(seed), 0)
    limits = {"type": "ineq", "fun": lambda move: problem.room - problem.rows @ move}
    peer = minimize(problem.cost, problem.low, bounds=[(-1, 1)] * 6, constraints=limits, method="SLSQP", tol=1e-10)
    np.testing.assert_allclose(solve(problem), peer.x, atol=0.005)


def test_dear_writes_make_fewer_moves_and_keep_the_limits():
    problem = some_problem(np.random.default_rng(1), 0.3)
    move = solve(problem)
    assert 0 < np.count_nonzero(move) < np.count_nonzero(solve(problem._replace(price=np.zeros(6))))
    assert (problem.rows @ move <= problem.room + 1e-6).all()


def test_limits_that_cannot_be_kept_have_no_answer():
    assert solve(some_problem(np.random.default_rng(1), 0)._replace(room=np.full(8, -50.0))) is None
