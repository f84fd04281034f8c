"""Each decision of the oracle."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from coolward.plugins import CoolwardError, Kind, Options, PolicyContext, Setpoints, Snapshot
from coolward.policies.oracle.problem import Problem
from coolward.policies.oracle.space import Space, Values
from coolward.policies.oracle.staging import Staging

if TYPE_CHECKING:
    from coolward.sim.simulation import Simulation

_ROUNDING = 0.2  # a count of a fan, or two of a temperature
_ITERATIONS = 2  # each decision goes on from the last one's answer
_AHEAD_S = (30, 120, 210)  # the coming load is the mean at these times: the room's lag smooths out the rest
_RECHECK_S = 60
_SLIP_K = 0.3  # between decisions, it adds cooling once the load would take an inlet this far past its limit
_NOISE_K = 0.2  # on top of the headroom that the guard wants to read before a stop


class OracleOptions(Options):
    margin_k: float = Field(0.5, ge=0, le=10, description="how far under its redline every inlet settles")


class Oracle:
    """The cheapest steady state under the coming load, from the true plant. For simulations only."""

    Options = OracleOptions
    needs_model = False
    sees_truth = True

    def __init__(self, context: PolicyContext[OracleOptions]) -> None:
        if context.truth is None:
            raise CoolwardError("it needs the true plant, so it runs only with --driver sim or in bench.")
        self._truth: Simulation = context.truth
        site, self._margin_k = context.site, context.options.margin_k
        self._space = Space(site)
        self._stop_margin_k = site.limits.margin_c + Kind.RUN.spec.headroom_k + _NOISE_K
        self._staging = Staging(self._truth, self._space, self._margin_k) if Kind.RUN in self._truth.setpoints else None
        self._answer = np.full(len(self._space.low), np.inf)

    def propose(self, snapshot: Snapshot) -> Setpoints:
        """It searches only as far as the guard lets one decision go, so that every state on its way is cool enough."""
        truth, space, running = self._truth, self._space, snapshot.running
        live: Values = {
            kind: np.where(np.isnan(read), values, read)
            for kind, values in truth.setpoints.items()
            if kind is not Kind.HUMIDITY and (read := snapshot.of(kind)) is not None
        }
        stop_margin_k = 0.0
        if self._staging:
            run = self._staging.wanted(live, snapshot.movable)
            stop_margin_k = self._stop_margin_k * bool((run < live[Kind.RUN]).any())
            live[Kind.RUN], running = run, running & (run == 1)
        rack_kw = np.mean([truth.load_kw(truth.time_s + ahead_s) for ahead_s in _AHEAD_S], axis=0)
        problem, point = Problem(truth, space, live, rack_kw, self._margin_k, stop_margin_k), space.point(live)
        if not snapshot.early or problem.judge(point)[1] > _SLIP_K:
            # The units round what they are given, which would undo every small step of the search.
            start = np.where(abs(self._answer - point) < _ROUNDING, self._answer, point)
            low, high = space.within_reach(point, snapshot.early)
            if space.is_water.any() and not snapshot.early and (water_c := problem.far_water_c(point)) is not None:
                low[space.is_water] = high[space.is_water] = np.clip(water_c, low, high)[space.is_water]
            point = self._answer = problem.solve(start, low, high, _ITERATIONS)
        values = space.values(point, live)
        values[Kind.TEMPERATURE] -= snapshot.return_offset_k
        if running.any():  # a stopped unit is kept ready to rejoin the others
            for kind in (Kind.TEMPERATURE, Kind.FAN):
                values[kind][~running] = values[kind][running].mean()
        return Setpoints.by_kind(values, reason="the cheapest steady state", recheck_s=_RECHECK_S)
