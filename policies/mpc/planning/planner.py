"""States one decision as a `Problem`, and rounds its solution to what the registers hold."""

import numpy as np

from coolward.plugins import Array, Mask
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.planning.actuators import Actuators, Bounds
from coolward.policies.mpc.planning.power import PowerModel
from coolward.policies.mpc.planning.solver import Problem, solve
from coolward.policies.mpc.tuning import TUNING


def plan(
    state: State, power: PowerModel, actuators: Actuators, bounds: Bounds, slack_k: Array, offset: Array, reserved: bool
) -> Array:
    """The cheapest move that warms no rack by more than its slack. The excitation's `offset` shifts the optimum.

    `reserved` says that a rack is kept cooler against the loss of a unit.
    """
    units, variables, gains = state.units, state.units.variables, state.gains()
    may_stay = (slack_k >= 0).all()
    # A constraint that no move can meet is relaxed to 90 % of the cooling that one move can give.
    slack_k = np.maximum(slack_k, 0.9 * np.minimum(gains @ bounds.coolest, 0))
    tightest = np.argsort(slack_k)[: TUNING.constrained_racks + TUNING.constrained_racks_per_unit * units.count]
    power_kw, slope, curvature, gross_slope = power.derivatives(gains)
    least_slope = variables.vector(temperature=TUNING.least_slope_per_k * power_kw / units.count, fan=0)
    linear_pct = TUNING.linear_fan_share * units.settings[variables.fan].clip(10)
    linear_range = variables.vector(temperature=TUNING.linear_supply_k, fan=linear_pct)
    damping = np.maximum(gross_slope, least_slope) / (2 * linear_range) + 1e-6 * power_kw
    # The curvature along one setting overstates that of a joint move, in which no heat shifts between units.
    curvature = curvature.clip(0, 2 * damping) + damping
    even_slope, even_curvature = _evenness(state, slack_k, bounds.free, bool(offset.any()), reserved)
    offset = offset * np.where(units.on_return[variables.unit], TUNING.return_excitation, 1)
    price_kw = actuators.write_price_kw(power_kw, slack_k.min())
    # Where the fan cannot show which racks a unit serves, its air must, even if that costs next to nothing.
    showing = (offset != 0) & ~units.own_fan[variables.unit] & (variables.vector(temperature=1, fan=0) > 0)
    price_kw = np.where(showing, np.minimum(price_kw, TUNING.lesson_price * damping * offset**2), price_kw)
    problem = Problem(
        slope=slope + damping * even_slope - curvature * offset,
        curvature=curvature + damping * even_curvature,
        price=price_kw,
        resolution=variables.resolution,
        low=np.minimum(bounds.coolest, bounds.warmest),
        high=np.maximum(bounds.coolest, bounds.warmest),
        rows=np.vstack([gains[tightest], actuators.headroom_use]),
        slack=np.r_[slack_k[tightest], bounds.headroom_k],
    )
    ties, problem = variables.tied, problem.tied(variables.tied, bounds.free)
    cooler = (-variables.warmer * variables.resolution)[variables.leaders]
    move = solve(problem)
    if move is None:
        move = np.where(cooler > 0, problem.high, problem.low)
    move = np.round(move / problem.resolution) * problem.resolution
    violation_k = np.nan_to_num(state.steady_after_c(ties @ move) - state.steady_c) - slack_k
    move = _restore_feasibility(problem, move, cooler, gains @ ties, violation_k)
    return state.no_move if may_stay and problem.cost(move) >= 0 else ties @ move


def _evenness(state: State, slack_k: Array, free: Mask, excited: bool, reserved: bool) -> tuple[Array, Array]:
    """The slope and curvature of a penalty on differences between units. It grows as the model fits worse."""
    units, variables, identifier = state.units, state.units.variables, state.identifier
    residual_k = np.nan_to_num(identifier.residual_k[np.argsort(slack_k)[:5]]).mean()
    from_uncertainty = TUNING.evenness_uncertainty * identifier.uncertainty.mean() * (not excited)
    distrust = min((residual_k / TUNING.evenness_residual_k) ** 2 + from_uncertainty, TUNING.max_evenness)
    # A reserve that one unit's cold air provides is lost with that unit.
    supply_weight = TUNING.max_evenness if reserved else distrust * TUNING.supply_evenness
    slope, curvature = np.zeros((2, variables.size))
    for kind, among, weight in (
        (variables.temperature, ~units.on_return, supply_weight),
        (variables.fan, np.ones(units.count, bool), distrust),
        (variables.temperature, units.on_return, TUNING.return_evenness),
        (variables.fan, units.on_return, TUNING.return_evenness),
    ):
        if (members := np.arange(variables.size)[kind][among & free[kind]]).size:
            slope[members] += weight * (units.settings[members] - units.settings[members].mean())
            curvature[members] += weight
    return slope, curvature


def _restore_feasibility(problem: Problem, move: Array, cooler: Array, gains: Array, violation_k: Array) -> Array:
    """Rounding and linearisation can leave a rack over its limit. Adds the cheapest counts of cooling until none is."""
    for _ in range(4 * len(move)):
        worst = np.argmax(violation_k)
        possible = np.abs((move + cooler).clip(problem.low, problem.high) - move) > problem.resolution / 2
        relief_k = -gains[worst] * cooler * possible
        if violation_k[worst] <= TUNING.tolerance_k or relief_k.max() <= 1e-4:
            break
        cost_kw = np.abs(problem.slope * cooler) + problem.price * (move == 0) + 1e-9
        best = np.argmax(np.minimum(relief_k, violation_k[worst]) / cost_kw)
        move[best] = round(move[best] + cooler[best], 9)
        violation_k = violation_k + gains[:, best] * cooler[best]
    return move
