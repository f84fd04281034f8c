"""A quadratic programme with a fixed price for each variable that moves, solved by iterative reweighting."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from coolward.plugins import Array, Mask

_ROUNDS = 5


class Problem(NamedTuple):
    """Minimise `slope·x + curvature·x²/2`, plus `price` for each x that is not 0, subject to `rows @ x <= slack`."""

    slope: Array
    curvature: Array
    price: Array
    resolution: Array
    low: Array
    high: Array
    rows: Array
    slack: Array

    def cost(self, move: Array) -> float:
        return float(self.slope @ move + self.curvature @ move**2 / 2 + self.price @ (move != 0))

    def tied(self, ties: Array, free: Mask) -> "Problem":
        """The problem in `y`, where `x = ties @ y`. A variable that is not free goes along with those that are."""
        bounding = (ties * free[:, None]).astype(bool)
        low = np.where(bounding, self.low[:, None], -np.inf).max(axis=0)
        high = np.where(bounding, self.high[:, None], np.inf).min(axis=0)
        first = ties.argmax(axis=0)
        return Problem(
            slope=self.slope @ bounding,
            curvature=np.maximum(self.curvature @ bounding, self.curvature[first] * ~bounding.any(axis=0)),
            price=self.price[first] * ties.sum(axis=0),
            resolution=self.resolution[first],
            low=np.nan_to_num(low, neginf=0),
            high=np.nan_to_num(high, posinf=0),
            rows=self.rows @ ties,
            slack=self.slack,
        )


def solve(problem: Problem) -> Array | None:
    """None if it is infeasible. Each round turns the price into curvature, which drives small moves to zero."""
    move = _quadratic(problem)
    if move is None:
        return None
    for _ in range(_ROUNDS):
        if (np.abs(move) < problem.resolution / 10).all():
            break
        dearer = problem.curvature + problem.price / (move**2 + (problem.resolution / 5) ** 2)
        if (sparser := _quadratic(problem._replace(curvature=dearer))) is not None:
            move = sparser
    written = np.abs(move) >= problem.resolution / 3
    polished = _quadratic(problem._replace(low=problem.low * written, high=problem.high * written))
    return move if polished is None else polished


def _quadratic(problem: Problem) -> Array | None:
    """The problem without its prices, as Lawson and Hanson's least-distance problem."""
    free = problem.high > problem.low
    move = np.zeros_like(problem.slope)
    if not free.any():
        return move if (problem.slack >= 0).all() else None
    scale = problem.curvature[free] ** -0.5
    best = -problem.slope[free] * scale**2
    rows = np.vstack([problem.rows[:, free], np.eye(len(scale)), -np.eye(len(scale))])
    slack = np.r_[problem.slack, problem.high[free], -problem.low[free]] - rows @ best
    system = -np.vstack([(rows * scale).T, slack])
    system /= np.linalg.norm(system, axis=0) + 1e-12
    target = np.r_[np.zeros(len(scale)), 1]
    residual = system @ nnls(system, target, maxiter=20 * len(slack))[0] - target
    if residual[-1] > -1e-9:
        return None
    move[free] = best - scale * residual[:-1] / residual[-1]
    return move.clip(problem.low, problem.high)
