"""`oracle`: the limit for the others. It knows the true plant and the load, so it runs only in a simulation."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field
from scipy.optimize import minimize

from coolward.plugins import Array, CoolwardError, Options, PolicyContext, Setpoints, Snapshot

if TYPE_CHECKING:
    from coolward.sim.simulation import Simulation

_PCT_PER_K = 5  # the search counts fans in steps that matter about as much as a kelvin of supply
_PROBE = 0.02
_ROUNDING = 0.2  # a count of a fan, or two of a temperature
_FLAT = 0.01  # a slope that is none
_NUDGE_K, _MOST_NUDGES = 0.5, 4
_HEAT_PRICE = 300  # percent of the energy for each kelvin too hot: far above what a kelvin saves
_ITERATIONS = 2  # each decision goes on from the last one's answer
_AHEAD_S = (30, 120, 210)  # the coming load is the mean at these times: the room's lag smooths out the rest
_RECHECK_S = 60
_SLIP_K = 0.3  # between decisions, it adds cooling once the load would take an inlet this far past its limit


class OracleOptions(Options):
    margin_k: float = Field(0.5, ge=0, le=10, description="how far under its redline every inlet settles")


class _Problem:
    """The cheapest steady state under one load. A point is each unit's own setpoint, then its fan's."""

    def __init__(self, truth: "Simulation", rack_kw: Array, limit_c: Array, low: Array, high: Array) -> None:
        self._truth, self._rack_kw, self._limit_c = truth, rack_kw, limit_c
        self._low, self._high = low, high
        self._seen: dict[bytes, Array] = {}

    def outcome(self, point: Array) -> Array:
        """100 times the logarithm of the power, and then how far each rack lies over its limit."""
        key = point.tobytes()
        if key not in self._seen:
            units = len(point) // 2
            state = self._truth.steady(point[:units], point[units:] * _PCT_PER_K, self._rack_kw)
            cost = 100 * np.log(max(state.objective_kw, 1e-9))
            self._seen[key] = np.append(cost, (state.inlet_c - self._limit_c).max(axis=1))
        return self._seen[key]

    def slopes(self, point: Array) -> Array:
        here = self.outcome(point)
        slopes = np.zeros((len(here), len(point)))
        for index in np.flatnonzero(self._low < self._high):
            moved = point.copy()
            moved[index] += (probe := _PROBE if point[index] + _PROBE <= self._high[index] else -_PROBE)
            slopes[:, index] = (self.outcome(moved) - here) / probe
        return slopes

    def _off_plateaus(self, point: Array) -> Array:
        """The setpoint of a unit that is idle or flat out shows a search no slope, so it moves until it matters."""
        units = len(point) // 2
        for _ in range(_MOST_NUDGES):
            flat = ~(abs(self.slopes(point)[:, :units]) > _FLAT).any(axis=0)
            if not flat.any():
                break
            state = self._truth.steady(point[:units], point[units:] * _PCT_PER_K, self._rack_kw)
            nudge_k = _NUDGE_K * flat * np.where(state.return_c - state.supply_c < _FLAT, -1, 1)
            moved = (point + np.append(nudge_k, np.zeros(units))).clip(self._low, self._high)
            if (moved == point).all():
                break
            point = moved
        return point

    def solve(self, start: Array) -> Array:
        """The last unknown is how far the limits give way, so that a room that cannot keep them has an answer too."""
        start = self._off_plateaus(np.clip(start, self._low, self._high))
        given = np.ones((len(self._limit_c), 1))
        found = minimize(
            lambda x: self.outcome(x[:-1])[0] + _HEAT_PRICE * x[-1],
            np.append(start, max(self.outcome(start)[1:].max(), 0)),
            jac=lambda x: np.append(self.slopes(x[:-1])[0], _HEAT_PRICE),
            bounds=[*zip(self._low, self._high, strict=True), (0, None)],
            constraints={
                "type": "ineq",
                "fun": lambda x: x[-1] - self.outcome(x[:-1])[1:],
                "jac": lambda x: np.hstack([-self.slopes(x[:-1])[1:], given]),
            },
            method="SLSQP",
            options={"maxiter": _ITERATIONS, "ftol": 1e-3},
        )
        return np.asarray(found.x[:-1], float)


class Oracle:
    """The cheapest steady state under the coming load, from the true plant. For simulations only."""

    Options = OracleOptions
    needs_model = False
    sees_truth = True

    def __init__(self, context: PolicyContext[OracleOptions]) -> None:
        if context.truth is None:
            raise CoolwardError("it needs the true plant, so it runs only with --driver sim or in bench.")
        self._truth: Simulation = context.truth
        self._site = site = context.site
        self._limit_c = self._truth.redline_c - context.options.margin_k
        self._range_c = site.supply_range_c(np.zeros(len(site.cracs)))
        self._fan_range = site.fan_range_pct / _PCT_PER_K
        self._answer = np.full(2 * len(site.cracs), np.inf)

    def propose(self, snapshot: Snapshot) -> Setpoints:
        """It searches only as far as the guard lets one decision go, so that every state on its way is cool enough."""
        live, limits = snapshot.setpoints, self._site.limits
        assert live.fan_pct is not None
        temperature_c, fan = live.supply_c + snapshot.return_offset_k, live.fan_pct / _PCT_PER_K
        step_k, fan_step = (0, 0) if snapshot.early else (limits.supply_step_c, limits.fan_step_pct / _PCT_PER_K)
        point = np.append(temperature_c, fan)
        low = np.append(self._range_c[0], np.clip(fan - fan_step, *self._fan_range))
        high = np.append(np.clip(temperature_c + step_k, *self._range_c), self._fan_range[1])
        rack_kw = np.mean([self._truth.load_kw(self._truth.time_s + ahead_s) for ahead_s in _AHEAD_S], axis=0)
        problem = _Problem(self._truth, rack_kw, self._limit_c, low, high)
        if not snapshot.early or problem.outcome(point)[1:].max() > _SLIP_K:
            # The units round what they are given, which would undo every small step of the search.
            point = self._answer = problem.solve(np.where(abs(self._answer - point) < _ROUNDING, self._answer, point))
        temperature_c, fan = np.split(point, 2)
        supply_c, fan_pct = temperature_c - snapshot.return_offset_k, fan * _PCT_PER_K
        if snapshot.running.any():  # a stopped unit is kept ready to rejoin the others
            for values in (supply_c, fan_pct):
                values[~snapshot.running] = values[snapshot.running].mean()
        return Setpoints(supply_c, fan_pct, reason="the cheapest steady state", recheck_s=_RECHECK_S)
