import numpy as np
import pytest
from scipy.optimize import minimize

from coolward.policies.mpc.planning.solver import Problem, solve


def some_problem(random, price):
    rows, ones = random.uniform(0, 1, (8, 6)), np.ones(6)
    return Problem(
        -random.uniform(0.5, 1, 6), ones, price * ones, 0.01 * ones, -ones, ones, rows, random.normal(0, 0.5, 8)
    )


@pytest.mark.parametrize("seed", range(10))
def test_with_free_writes_the_solver_agrees_with_slsqp(seed):
    problem = some_problem(np.random.default_rng(seed), 0)
    limits = {"type": "ineq", "fun": lambda move: problem.slack - problem.rows @ move}
    peer = minimize(problem.cost, problem.low, bounds=[(-1, 1)] * 6, constraints=limits, method="SLSQP", tol=1e-10)
    np.testing.assert_allclose(solve(problem), peer.x, atol=0.005)


def test_dear_writes_make_fewer_moves_and_keep_the_limits():
    problem = some_problem(np.random.default_rng(1), 0.3)
    move = solve(problem)
    assert 0 < np.count_nonzero(move) < np.count_nonzero(solve(problem._replace(price=np.zeros(6))))
    assert (problem.rows @ move <= problem.slack + 1e-6).all()


def test_limits_that_cannot_be_kept_have_no_answer():
    assert solve(some_problem(np.random.default_rng(1), 0)._replace(slack=np.full(8, -50.0))) is None
