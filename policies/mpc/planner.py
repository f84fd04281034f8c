"""States one decision as a `Problem`, and rounds its answer to what the registers hold."""

import numpy as np

from coolward.plugins import Array, Mask
from coolward.policies.mpc.energy import Energy
from coolward.policies.mpc.estimate import Estimate
from coolward.policies.mpc.knobs import Knobs, Reach
from coolward.policies.mpc.solver import Problem, solve

# The racks' limits curve, and are taken as straight. Within about this much supply, and this share of the fan speed,
# a saving is taken to have halved.
_STRAIGHT_K, _STRAIGHT_SHARE = 3.0, 1 / 6
_RETURN_STIFFNESS, _RETURN_PULL = 8.0, 0.5
_EVEN_ERROR_K, _EVEN_DOUBT, _MOST_EVEN = 0.08, 3.0, 15.0
_EVEN_SUPPLY = 0.3  # supplies mix in a simpler way than fans do, so the model is trusted more with them
_TOLERANCE_K = 0.04
_WATCHED, _WATCHED_PER_UNIT = 40, 6  # the racks nearest their limits; rounding checks them all


def plan(estimate: Estimate, energy: Energy, knobs: Knobs, reach: Reach, room_k: Array, pull: Array) -> Array:
    """The best move that warms no rack by more than its `room_k`. `pull` draws it away from the cheapest."""
    units = estimate.units
    rows = estimate.slopes()
    needless = (room_k >= 0).all()
    # A rack that one move cannot bring under its limit gets most of what there is.
    room_k = np.maximum(room_k, 0.9 * np.minimum(rows @ reach.coolest, 0))
    watched = np.argsort(room_k)[: _WATCHED + _WATCHED_PER_UNIT * units.count]
    power_kw, slope, curvature = energy.shape()
    straight = np.r_[np.full(units.count, _STRAIGHT_K), _STRAIGHT_SHARE * units.settings[units.count :].clip(10)]
    bend = np.abs(slope) / (2 * straight) + 1e-6 * power_kw
    # Heat that one unit hands to another comes back when they move together, so it may not hold them all back.
    curvature = curvature.clip(0, 2 * bend) + bend
    drawn, stiffness = _evenness(estimate, room_k, reach.free, learning=bool(pull.any()))
    pull = pull * np.where(np.tile(units.on_return, 2), _RETURN_PULL, 1)
    problem = Problem(
        slope + bend * drawn - curvature * pull,
        curvature + bend * stiffness,
        knobs.price_kw(power_kw, room_k.min()),
        knobs.resolution,
        np.minimum(reach.coolest, reach.warmest),
        np.maximum(reach.coolest, reach.warmest),
        np.vstack([rows[watched], knobs.shared_rows]),
        np.r_[room_k[watched], reach.headroom_k],
    )
    move = solve(problem)
    move = reach.coolest.copy() if move is None else np.round(move / knobs.resolution) * knobs.resolution
    over_k = np.nan_to_num(estimate.settled_c(move) - estimate.heading_c) - room_k
    move = _mend(problem, move, -knobs.warmer * knobs.resolution, rows, over_k)
    return estimate.still if needless and problem.cost(move) >= 0 else move


def _evenness(estimate: Estimate, room_k: Array, free: Mask, learning: bool) -> tuple[Array, Array]:
    """The slope and the curvature of a cost on unlike settings, in units of the plain curvature.

    A gain from unlike settings is believed only as far as the model deserves. Units that hold their return fight over
    the smallest difference, so they are always drawn together.
    """
    units, known = estimate.units, estimate.known
    error_k = np.nan_to_num(known.error_k[np.argsort(room_k)[:5]]).mean()
    distrust = min((error_k / _EVEN_ERROR_K) ** 2 + _EVEN_DOUBT * known.doubt.mean() * (not learning), _MOST_EVEN)
    supply = np.arange(2 * units.count) < units.count
    on_return = np.tile(units.on_return, 2)
    slope, curvature = np.zeros((2, len(supply)))
    for group, stiffness in (
        (supply & ~on_return, distrust * _EVEN_SUPPLY),
        (~supply, distrust),
        (supply & on_return, _RETURN_STIFFNESS),
        (~supply & on_return, _RETURN_STIFFNESS),
    ):
        if (members := group & free).any():
            slope[members] += stiffness * (units.settings[members] - units.settings[members].mean())
            curvature[members] += stiffness
    return slope, curvature


def _mend(problem: Problem, move: Array, cooler: Array, rows: Array, over_k: Array) -> Array:
    """Adds the cheapest counts of cooling until neither rounding nor curvature leaves a rack over its limit."""
    for _ in range(4 * len(move)):
        worst = np.argmax(over_k)
        possible = np.abs((move + cooler).clip(problem.low, problem.high) - move) > problem.resolution / 2
        relief_k = -rows[worst] * cooler * possible
        if over_k[worst] <= _TOLERANCE_K or relief_k.max() <= 1e-4:
            break
        cost_kw = np.abs(problem.slope * cooler) + problem.price * (move == 0)
        best = np.argmax(np.minimum(relief_k, over_k[worst]) / cost_kw)
        move[best] = round(move[best] + cooler[best], 9)
        over_k = over_k + rows[:, best] * cooler[best]
    return move
