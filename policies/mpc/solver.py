"""Picks the cheapest moves that keep every limit, and writes only the setpoints that are worth a write."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from coolward.plugins import Array

_ROUNDS = 5


class Problem(NamedTuple):
    """Least `slope·x + curvature·x²/2`, plus `price` for each x that is not 0, with `rows @ x <= room`."""

    slope: Array
    curvature: Array
    price: Array
    resolution: Array
    low: Array
    high: Array
    rows: Array
    room: Array

    def cost(self, move: Array) -> float:
        return float(self.slope @ move + self.curvature @ move**2 / 2 + self.price @ (move != 0))


def solve(problem: Problem) -> Array | None:
    """None if no move keeps every limit. Each round makes small moves dearer, until they vanish or grow."""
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
        return move if (problem.room >= 0).all() else None
    scale = problem.curvature[free] ** -0.5
    best = -problem.slope[free] * scale**2
    rows = np.vstack([problem.rows[:, free], np.eye(len(scale)), -np.eye(len(scale))])
    room = np.r_[problem.room, problem.high[free], -problem.low[free]] - rows @ best
    system = -np.vstack([(rows * scale).T, room])
    system /= np.linalg.norm(system, axis=0) + 1e-12
    target = np.r_[np.zeros(len(scale)), 1]
    residual = system @ nnls(system, target, maxiter=20 * len(room))[0] - target
    if residual[-1] > -1e-9:
        return None
    move[free] = best - scale * residual[:-1] / residual[-1]
    return move.clip(problem.low, problem.high)
