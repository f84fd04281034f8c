"""What `ga` and `greedy` maximise: little energy, or the GA paper's closeness to each point's standard."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from coolward.plugins import Array, CoolwardError, PolicyContext, Snapshot
from coolward.plugins.loader import choices
from coolward.plugins.physics import relative_humidity_pct
from coolward.policies.papers.forecast import Expected
from coolward.policies.papers.planner import Planner, PlannerOptions, Space

Fitness = Callable[[Array], Array]  # a row for each candidate in, a value for each out

PCT_PER_K = 5.0  # a point this far from its humidity standard is as bad as one that is 1 K off
# Equation 6's thresholds, in K from the standard, and the score at each. The paper gives none of them.
_THRESHOLDS_K = (0, 1, 2, 3, 4, 6, 60)
_SCORES = (100, 98, 92, 80, 60, 0, -2000)
_LOW_SCORE = 80
_STANDARD_UNDER_REDLINE_K = 5.0

# Fitness is in percent of the cooling power, or in points of score.
_UNSAFE_PER_K = {"energy": 30.0, "standard": 200.0}  # a few times what a kelvin can gain
_COST_OF_MOVING_ALL = 0.15  # so that setpoints do not hunt between equally good answers
# The model knows no humidifier's power. Steam costs more than condensing, and units that disagree cost most.
_HUMIDITY_COST_PER_PCT, _DISAGREEMENT_COST_PER_PCT = 0.02, 0.3


def hierarchical_score(distance_k: Array) -> Array:
    """Equations 6 and 7, for candidates × points.

    The low and the high scores each count by their share of the L2-normalised shortfall, so a few bad points
    outweigh many good ones.
    """
    scores = np.interp(distance_k, _THRESHOLDS_K, _SCORES)
    low = scores < _LOW_SCORE
    lows = np.count_nonzero(low, axis=1)
    low_sum = np.sum(scores * low, axis=1)
    low_score = low_sum / np.maximum(lows, 1)
    high_score = (scores.sum(axis=1) - low_sum) / np.maximum(scores.shape[1] - lows, 1)
    squares = (_SCORES[0] - scores) ** 2
    low_pro = np.sum(squares * low, axis=1) / np.maximum(squares.sum(axis=1), 1e-9)
    score: Array = low_score * low_pro + high_score * (1 - low_pro)
    return score


class ObjectiveOptions(PlannerOptions):
    objective: Literal["energy", "standard"] = Field(
        "energy", description="the least energy inside the limits, or each inlet as near as can be to its standard"
    )
    standard_c: float | dict[str, float] = Field(
        {}, description="the inlets' standard, for all or by rack; 5 K under the redline unless given"
    )
    standard_humidity_pct: float = Field(45, gt=0, lt=100, description="the inlets' standard relative humidity")


class Optimiser(Planner):
    """A candidate is each unit's supply, then the humidity setpoint of each unit that has one."""

    def __init__(self, context: PolicyContext[Any]) -> None:
        super().__init__(context)
        racks, given = self.site.racks, context.options.standard_c
        names = [rack.name for rack in racks]
        by_rack = given if isinstance(given, dict) else dict.fromkeys(names, given)
        if unknown := sorted(by_rack.keys() - set(names)):
            raise CoolwardError(f"standard_c names {unknown[0]}, which is not a rack. {choices(unknown[0], names)}")
        standard_c = [by_rack.get(rack.name, rack.redline_c - _STANDARD_UNDER_REDLINE_K) for rack in racks]
        self._standard_c = np.repeat(standard_c, [rack.inlets for rack in racks])

    @abstractmethod
    def maximise(self, fitness: Fitness, space: Space, kinds: Array) -> Array:
        """`kinds` has a row for temperature and maybe one for humidity, with a usual step at each of its places."""

    def search(self, snapshot: Snapshot, supply: Space, fan_pct: Array) -> tuple[Array, Array | None]:
        units, live_pct = len(supply.start), snapshot.setpoints.humidity_pct
        assert live_pct is not None
        humidified = np.flatnonzero(~np.isnan(live_pct) & snapshot.movable & self.forecast.knows_humidity)
        space = Space(*np.hstack([supply, self._humidity_space(snapshot, live_pct)[:, humidified]]))
        live_kw = self.forecast.power_kw(supply.start[None], fan_pct)

        def humidity_of(candidates: Array) -> Array:
            humidity_pct = np.tile(live_pct, (len(candidates), 1))
            humidity_pct[:, humidified] = candidates[:, units:]
            return humidity_pct

        def fitness(candidates: Array) -> Array:
            expected = self.forecast.expect(candidates[:, :units], fan_pct, humidity_of(candidates))
            unsafe_k = np.maximum(self.options.margin_k - expected.headroom_k, 0)
            moved = np.mean(np.abs(candidates[:, :units] - supply.start) > supply.resolution / 2, axis=1)
            penalty: Array = _UNSAFE_PER_K[self.options.objective] * unsafe_k + _COST_OF_MOVING_ALL * moved
            if self.options.objective == "standard":
                return hierarchical_score(self._distance_k(expected)) - penalty
            power_pct = 100 * self.forecast.power_kw(candidates[:, :units], fan_pct) / live_kw
            return -power_pct - _moisture_cost(candidates[:, units:]) - penalty

        is_supply = np.arange(len(space.start)) < units
        kinds = np.array([is_supply * self.site.limits.supply_step_c, ~is_supply * self.site.limits.humidity_step_pct])
        best = self.maximise(fitness, space, kinds[kinds.any(axis=1)])
        return best[:units], humidity_of(best[None])[0] if len(humidified) else None

    def _humidity_space(self, snapshot: Snapshot, live_pct: Array) -> Array:
        """A step either way, within each unit's range and the site's dew-point limits at the units' return air."""
        limits, knobs = self.site.limits, [crac.humidity for crac in self.site.cracs]
        low, high, resolution = np.array([(k.low, k.high, k.resolution) if k else (0, 0, 1) for k in knobs], float).T
        driest = np.fmax.reduce(relative_humidity_pct(snapshot.return_c, limits.dew_point_min_c), initial=0)
        wettest = np.fmin.reduce(relative_humidity_pct(snapshot.return_c, limits.dew_point_max_c), initial=100)
        step = np.maximum(limits.humidity_step_pct, resolution)
        wanted = np.clip([[np.ceil(driest)], [np.floor(wettest)]], low, high)
        return np.array([live_pct, *np.clip(wanted, live_pct - step, live_pct + step), resolution])

    def _distance_k(self, expected: Expected) -> Array:
        distances = [expected.inlet_c - self._standard_c]
        if expected.inlet_humidity_pct is not None:
            distances.append((expected.inlet_humidity_pct - self.options.standard_humidity_pct) / PCT_PER_K)
        distance_k: Array = np.abs(np.hstack(distances))
        return distance_k


def _moisture_cost(humidity_pct: Array) -> Array | float:
    if not humidity_pct.size:
        return 0.0
    level_pct, spread_pct = humidity_pct.mean(axis=1), humidity_pct.std(axis=1)
    cost: Array = _HUMIDITY_COST_PER_PCT * level_pct + _DISAGREEMENT_COST_PER_PCT * spread_pct
    return cost
