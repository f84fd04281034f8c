"""The cheapest steady state under one load, with one choice of running units."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import minimize

from coolward.plugins import Array, Kind, PlantState
from coolward.policies.oracle.space import Space, Values

if TYPE_CHECKING:
    from coolward.sim.simulation import Simulation

HEAT_PRICE = 300  # percent of the energy for each kelvin too hot: far above what a kelvin saves
_PROBE = 0.02
_FLAT = 0.01  # a slope that is none
_NUDGE_K, _MOST_NUDGES = 0.5, 4
_WATER_EVERY_K, _WORTH_PCT = 0.5, 0.5
_MOST_LOSSES, _NEAR_K = 3, 2.0  # the search follows only the worst few losses, and those near their limit


class Problem:
    def __init__(
        self, truth: "Simulation", space: Space, live: Values, rack_kw: Array, margin_k: float, stop_margin_k: float = 0
    ) -> None:
        """Where `live` has run commands, the loss of any running unit must also stay under `allowable_c`."""
        self._truth, self._space, self._live, self._rack_kw = truth, space, live, rack_kw
        self._limit_c = truth.redline_c - max(margin_k, stop_margin_k)
        self._allowable_c = truth.allowable_c - margin_k
        self._running = truth.would_run(live)
        self._losses: list[int] = []
        self._seen: dict[tuple[bytes, int | None], PlantState] = {}

    def _state(self, point: Array, lost: int | None = None) -> PlantState:
        if (key := (point.tobytes(), lost)) not in self._seen:
            values = self._space.values(point, self._live)
            self._seen[key] = self._truth.steady(
                values[Kind.TEMPERATURE], values[Kind.FAN], self._rack_kw, values, lost
            )
        return self._seen[key]

    def _over_after_k(self, point: Array, lost: int) -> Array:
        return np.asarray((self._state(point, lost).inlet_c - self._allowable_c).max(axis=1))

    def judge(self, point: Array) -> tuple[float, float]:
        """The cost, and the most by which any limit is passed. It also picks the losses that `outcome` follows."""
        units = np.flatnonzero(self._running).tolist() if Kind.RUN in self._live and self._running.sum() > 1 else []
        over_k = {unit: self._over_after_k(point, unit).max() for unit in units}
        worst = sorted(units, key=over_k.__getitem__)[-_MOST_LOSSES:]
        self._losses = [unit for unit in worst if over_k[unit] > -_NEAR_K]
        outcome = self.outcome(point)
        return float(outcome[0]), float(outcome[1:].max())

    def outcome(self, point: Array) -> Array:
        """100 times the logarithm of the power, and then how far each rack lies over each of its limits."""
        state = self._state(point)
        cost, over_k = 100 * np.log(max(state.objective_kw, 1e-9)), (state.inlet_c - self._limit_c).max(axis=1)
        return np.concatenate([[cost], over_k, *(self._over_after_k(point, unit) for unit in self._losses)])

    def _slopes(self, point: Array, low: Array, high: Array) -> Array:
        here = self.outcome(point)
        slopes = np.zeros((len(here), len(point)))
        for index in np.flatnonzero(low < high):
            moved = point.copy()
            moved[index] += (probe := _PROBE if point[index] + _PROBE <= high[index] else -_PROBE)
            slopes[:, index] = (self.outcome(moved) - here) / probe
        return slopes

    def _off_plateaus(self, point: Array, low: Array, high: Array) -> Array:
        """The setpoint of a unit that is idle or flat out shows a search no slope, so it moves until it matters."""
        for _ in range(_MOST_NUDGES):
            flat = self._space.is_air & ~(abs(self._slopes(point, low, high)) > _FLAT).any(axis=0)
            state = self._state(point)
            working = self._space.acts_on(state.return_c - state.supply_c >= _FLAT)
            moved = (point + _NUDGE_K * flat * np.where(working, 1, -1)).clip(low, high)
            if (moved == point).all():
                break
            point = moved
        return point

    def far_water_c(self, point: Array) -> float | None:
        """Water that would cost less, and that no slope leads to: free cooling begins with a step."""
        water = self._space.is_water
        tried_c = np.arange(self._space.low[water][0], self._space.high[water][0] + _PROBE, _WATER_EVERY_K)
        here, *others = (self.outcome(np.where(water, each_c, point)) for each_c in (point, *tried_c))
        allowed_k = max(here[1:].max(), 0) + _FLAT
        costs = np.array([each[0] if each[1:].max() <= allowed_k else np.inf for each in others])
        best_c = tried_c[costs <= costs.min() + _FLAT]
        nearest_c = float(best_c[abs(best_c - point[water]).argmin()])
        return nearest_c if costs.min() < here[0] - _WORTH_PCT else None

    def solve(self, start: Array, low: Array, high: Array, iterations: int) -> Array:
        """The last unknown is how far the limits give way, so that a room that cannot keep them has an answer too."""
        start = np.clip(start, low, high)
        low, high = (np.where(self._space.acts_on(self._running), bound, start) for bound in (low, high))
        self.judge(start)
        start = self._off_plateaus(start, low, high)
        over_k = self.outcome(start)[1:]
        given = np.ones((len(over_k), 1))
        found = minimize(
            lambda x: self.outcome(x[:-1])[0] + HEAT_PRICE * x[-1],
            np.append(start, max(over_k.max(), 0)),
            jac=lambda x: np.append(self._slopes(x[:-1], low, high)[0], HEAT_PRICE),
            bounds=[*zip(low, high, strict=True), (0, None)],
            constraints={
                "type": "ineq",
                "fun": lambda x: x[-1] - self.outcome(x[:-1])[1:],
                "jac": lambda x: np.hstack([-self._slopes(x[:-1], low, high)[1:], given]),
            },
            method="SLSQP",
            options={"maxiter": iterations, "ftol": 1e-3},
        )
        return np.asarray(found.x[:-1], float)
