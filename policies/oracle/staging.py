"""Which units the oracle runs: it tries one start, one stop or one swap at a time, for as long as that pays."""

import itertools
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coolward.plugins import Array, Kind, Mask
from coolward.policies.oracle.problem import HEAT_PRICE, Problem
from coolward.policies.oracle.space import Space, Values

if TYPE_CHECKING:
    from coolward.sim.simulation import Simulation

_EVERY_S = 1800
_COST_AHEAD_S, _PEAK_AHEAD_S = np.arange(0, 7200, 600), np.arange(0, 2700, 60)
_WORTH_PCT = 0.3  # a change that saves less is not worth a start
_PCT_PER_K = 10  # about what it costs to cool by a kelvin, where colder air alone has not done so
_FINALISTS, _ITERATIONS = 2, 6
_DAY_S, _MOST_COMMANDS = 86_400, 3  # after this many in a day, the guard does not let a unit stop


class _Choice(NamedTuple):
    cost: float
    run: Array
    point: Array


class Staging:
    def __init__(self, truth: "Simulation", space: Space, margin_k: float) -> None:
        self._truth, self._space, self._margin_k = truth, space, margin_k
        site = truth.site
        self._commanded = np.array([hasattr(crac, Kind.RUN) for crac in site.cracs])
        groups = zip(site.groups, site.members[len(site.cracs) :], strict=False)
        self._needs = [(units, group.min_running) for group, units in groups if group.min_running]
        self._commands: list[tuple[float, Mask]] = []
        self._seen: Array = np.ones(len(site.cracs))
        self._run, self._due_s = self._seen, -math.inf

    def wanted(self, live: Values, movable: Mask) -> Array:
        now_s, changed = self._truth.time_s, live[Kind.RUN] != self._seen
        self._commands = [(at_s, units) for at_s, units in (*self._commands, (now_s, changed)) if now_s - at_s < _DAY_S]
        self._seen, spent = live[Kind.RUN], sum(units for _, units in self._commands) >= _MOST_COMMANDS
        free = self._commanded & movable & ~(spent & (live[Kind.RUN] == 1)) & ~self._truth.fault.stopped
        self._run = np.where(free, self._run, live[Kind.RUN])
        if now_s >= self._due_s:
            self._due_s, self._run = now_s + _EVERY_S, self._best(live, free)
        return self._run

    def _best(self, live: Values, free: Mask) -> Array:
        truth = self._truth
        usual_kw = np.mean([truth.load_kw(truth.time_s + ahead_s) for ahead_s in _COST_AHEAD_S], axis=0)
        peak_kw = np.max([truth.load_kw(truth.time_s + ahead_s) for ahead_s in _PEAK_AHEAD_S], axis=0)

        def problem(run: Array, rack_kw: Array) -> Problem:
            return Problem(truth, self._space, live | {Kind.RUN: run}, rack_kw, self._margin_k)

        def solved(run: Array, start: Array) -> _Choice:
            usual = problem(run, usual_kw)
            point = usual.solve(start, self._space.low, self._space.high, _ITERATIONS)
            short_k = max(problem(run, peak_kw).judge(self._space.coolest)[1], 0)
            return _Choice(self._at_the_limit(usual, point) + HEAT_PRICE * short_k, run, point)

        def ranked(runs: list[Array]) -> list[Array]:
            allowed = [run for run in runs if self._enough(live | {Kind.RUN: run})]
            return sorted(allowed, key=lambda run: self._at_the_limit(problem(run, usual_kw), best.point))[:_FINALISTS]

        best = solved(self._run, self._space.point(live))
        for _ in range(2 * free.sum()):
            flips = np.eye(len(free))[free]
            stops = ranked([best.run - flip for flip in flips if flip @ best.run])
            starts = ranked([best.run + flip for flip in flips if not flip @ best.run])
            swaps = ranked([stop + start - best.run for stop, start in itertools.product(stops, starts)])
            tried = (solved(run, best.point) for run in (*stops, *starts[:1], *swaps))
            if (rival := min(tried, key=lambda each: each.cost, default=best)).cost > best.cost - _WORTH_PCT:
                break
            best = rival
        return best.run

    def _enough(self, values: Values) -> bool:
        """With one unit running, there is no loss that the hall could bear."""
        running = self._truth.would_run(values)
        return running.sum() > 1 and all(running[units].sum() >= least for units, least in self._needs)

    def _at_the_limit(self, problem: Problem, point: Array) -> float:
        """The cost once all the air has been made as much colder or warmer as the nearest limit calls for."""
        space = self._space
        moved = (point - problem.judge(point)[1] * space.is_air).clip(space.low, space.high)
        outcome = problem.outcome(moved)
        over_k = max(float(outcome[1:].max()), 0)
        return float(outcome[0]) + _PCT_PER_K * over_k
