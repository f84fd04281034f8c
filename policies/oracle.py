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
_HEAT_PRICE = 300  # percent of the energy for each kelvin too hot: far above what a kelvin saves
_COLD_ITERATIONS, _WARM_ITERATIONS = 60, 2
_BRIEF_RISE = 0.05  # of a rack's load: the margin absorbs this much above the interval's mean


class OracleOptions(Options):
    margin_k: float = Field(0.5, ge=0, le=10, description="how far under its redline every inlet settles")


class _Problem:
    """The cheapest steady state under one load. A point is each unit's own setpoint, then its fan's."""

    def __init__(self, truth: "Simulation", rack_kw: Array, limit_c: Array, low: Array, high: Array) -> None:
        self._truth, self._rack_kw, self._limit_c = truth, rack_kw, limit_c
        self._low, self._high = low, high
        self._seen: dict[bytes, Array] = {}

    def outcome(self, point: Array) -> Array:
        """The cooling power, as 100 times its logarithm, and then how far each rack lies over its limit."""
        key = point.tobytes()
        if key not in self._seen:
            units = len(point) // 2
            state = self._truth.steady(point[:units], point[units:] * _PCT_PER_K, self._rack_kw)
            cost = 100 * np.log(max(np.sum(state.cooling_kw), 1e-9))
            self._seen[key] = np.append(cost, (state.inlet_c - self._limit_c).max(axis=1))
        return self._seen[key]

    def merit(self, point: Array) -> float:
        outcome = self.outcome(point)
        return float(outcome[0] + _HEAT_PRICE * max(outcome[1:].max(), 0))

    def slopes(self, point: Array) -> Array:
        here = self.outcome(point)
        slopes = np.zeros((len(here), len(point)))
        for index in np.flatnonzero(self._low < self._high):
            moved = point.copy()
            moved[index] += (probe := _PROBE if point[index] + _PROBE <= self._high[index] else -_PROBE)
            slopes[:, index] = (self.outcome(moved) - here) / probe
        return slopes

    def solve(self, start: Array, iterations: int) -> Array:
        """The last unknown is how far the limits give way, so that a room that cannot keep them has an answer too."""
        start = np.clip(start, self._low, self._high)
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
            options={"maxiter": iterations, "ftol": 1e-3},
        )
        return np.clip(found.x[:-1], self._low, self._high)


class Oracle:
    """The cheapest steady state under the coming load, from the true plant. For simulations only."""

    Options = OracleOptions
    sees_truth = True

    def __init__(self, context: PolicyContext[OracleOptions]) -> None:
        if context.truth is None:
            raise CoolwardError("it needs the true plant, so it runs only with --driver sim or in bench.")
        self._truth: Simulation = context.truth
        self._site = site = context.site
        self._limit_c = self._truth.redline_c - context.options.margin_k
        lowest_c, highest_c = site.supply_range_c(np.zeros(len(site.cracs)))
        slowest_pct, fastest_pct = site.fan_range_pct
        self._low = np.append(lowest_c, slowest_pct / _PCT_PER_K)
        self._high = np.append(highest_c, fastest_pct / _PCT_PER_K)
        self._best: Array | None = None

    def propose(self, snapshot: Snapshot) -> Setpoints:
        problem = _Problem(self._truth, self._coming_kw(), self._limit_c, self._low, self._high)
        if self._best is None:
            # More fan is not always cooler, so the first search begins from several speeds.
            units, span = len(self._site.cracs), self._high - self._low
            starts = (self._low + span * np.repeat([0.3, fan], units) for fan in (0.3, 0.6, 0.9))
            self._best = min((problem.solve(start, _COLD_ITERATIONS) for start in starts), key=problem.merit)
        else:
            self._best = problem.solve(self._best, _WARM_ITERATIONS)
        temperature_c, fan = np.split(self._best, 2)
        return Setpoints(temperature_c - snapshot.return_offset_k, fan * _PCT_PER_K, reason="the cheapest steady state")

    def _coming_kw(self) -> Array:
        times_s = self._truth.time_s + np.linspace(0, self._site.control_interval_s, 7)
        loads_kw = np.array([self._truth.load_kw(time_s) for time_s in times_s])
        return np.maximum(loads_kw.mean(axis=0), loads_kw.max(axis=0) * (1 - _BRIEF_RISE))
