"""States one decision as a `Problem`, and rounds its answer to what the registers hold."""

import numpy as np

from coolward.plugins import Array
from coolward.policies.mpc.energy import Energy
from coolward.policies.mpc.estimate import Estimate
from coolward.policies.mpc.knobs import Knobs, Reach
from coolward.policies.mpc.solver import Problem, solve

# The racks' limits curve, and are taken as straight. Within about this much supply, and this share of the fan speed,
# a saving is taken to have halved.
_STRAIGHT_K, _STRAIGHT_SHARE = 3.0, 1 / 6
_RETURN_STIFFNESS, _RETURN_PULL = 8.0, 0.5
_TOLERANCE_K = 0.04
_WATCHED, _WATCHED_PER_UNIT = 40, 6  # the racks nearest their limits; rounding checks them all


def plan(estimate: Estimate, energy: Energy, knobs: Knobs, reach: Reach, room_k: Array, pull: Array) -> Array:
    """The best move that warms no rack by more than its `room_k`. `pull` draws it away from the cheapest."""
    units = estimate.units
    rows = np.add(*estimate.slopes())
    needless = (room_k >= 0).all()
    # A rack that one move cannot bring under its limit gets most of what there is.
    room_k = np.maximum(room_k, 0.9 * np.minimum(rows @ reach.coolest, 0))
    watched = np.argsort(room_k)[: _WATCHED + _WATCHED_PER_UNIT * units.count]
    power_kw, slope, curvature = energy.shape()
    straight = np.r_[np.full(units.count, _STRAIGHT_K), _STRAIGHT_SHARE * units.settings[units.count :].clip(10)]
    bend = np.abs(slope) / (2 * straight) + 1e-6 * power_kw
    # Heat that one unit hands to another comes back when they move together, so it may not hold them all back.
    curvature = curvature.clip(0, 2 * bend) + bend
    # Units that hold their return fight over the smallest difference, so they are drawn together, and not pulled apart.
    held = np.tile(units.on_return, 2)
    stiffness = _RETURN_STIFFNESS * bend * held
    slope = slope + stiffness * units.apart() - curvature * pull * np.where(held, _RETURN_PULL, 1)
    problem = Problem(
        slope,
        curvature + stiffness,
        knobs.price_kw(power_kw),
        knobs.count,
        np.minimum(reach.coolest, reach.warmest),
        np.maximum(reach.coolest, reach.warmest),
        np.vstack([rows[watched], reach.shared_rows]),
        np.r_[room_k[watched], np.full(units.count, reach.headroom_k)],
    )
    move = solve(problem)
    move = reach.coolest.copy() if move is None else np.round(move / knobs.count) * knobs.count
    over_k = np.nan_to_num(estimate.settled_c(move) - estimate.heading_c) - room_k
    move = _mend(problem, move, -knobs.warmer * knobs.count, rows, over_k)
    return estimate.still if needless and problem.cost(move) >= 0 else move


def _mend(problem: Problem, move: Array, cooler: Array, rows: Array, over_k: Array) -> Array:
    """Adds the cheapest counts of cooling until neither rounding nor curvature leaves a rack over its limit."""
    for _ in range(4 * len(move)):
        worst = np.argmax(over_k)
        possible = np.abs((move + cooler).clip(problem.low, problem.high) - move) > problem.count / 2
        relief_k = -rows[worst] * cooler * possible
        if over_k[worst] <= _TOLERANCE_K or relief_k.max() <= 1e-4:
            break
        cost_kw = np.abs(problem.slope * cooler) + problem.price * (move == 0)
        best = np.argmax(np.minimum(relief_k, over_k[worst]) / cost_kw)
        move[best] = round(move[best] + cooler[best], 9)
        over_k = over_k + rows[:, best] * cooler[best]
    return move
