"""What `ssp`, `greedy` and `ga` share: each interval they search the thermal model, at a fixed fan speed."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coolward.plugins import Array, Options, PolicyContext, Setpoints, Snapshot
from coolward.policies.papers.forecast import Forecast
from coolward.policies.papers.paper_policy import PAPER_FAN_PCT, PaperPolicy, fans

_FAN_RESERVE_K = 1.0  # the coldest supply must leave this much beyond the margin, or the fans speed up


class PlannerOptions(Options):
    fan_pct: float = Field(PAPER_FAN_PCT, gt=0, le=100, description="every fan's speed, unless no supply is safe at it")
    margin_k: float = Field(0.6, ge=0, le=10, description="how far under its redline each predicted inlet stays")


class Space(NamedTuple):
    """The setpoints that a search may choose from, with a place for each."""

    start: Array
    low: Array
    high: Array
    resolution: Array

    def fit(self, candidates: Array) -> Array:
        """Moves are whole counts, so that what is scored is what gets written."""
        counts = np.rint((candidates - self.start) / self.resolution)
        return np.minimum(np.maximum(self.start + counts * self.resolution, self.low), self.high)


class Planner(PaperPolicy):
    needs_model = True

    def __init__(self, context: PolicyContext[Any]) -> None:
        super().__init__(context.site)
        self.options = context.options
        self.forecast = Forecast(context.site, context.require_model())
        self._resolution_k = np.array([crac.temperature.resolution for crac in context.site.cracs])

    @abstractmethod
    def search(self, snapshot: Snapshot, supply: Space, fan_pct: Array) -> tuple[Array, Array | None]:
        """The supply setpoints and, if it moves them, the humidity setpoints."""

    def decide(self, snapshot: Snapshot) -> Setpoints:
        self.forecast.correct(snapshot)
        live_c = snapshot.setpoints.supply_c
        low_c, high_c = np.where(snapshot.movable, self.site.supply_range_c(snapshot.return_offset_k), live_c)
        # The guard allows one warming step, and half of a plan for two is no plan.
        space = Space(live_c, low_c, np.clip(live_c + self.step_c, low_c, high_c), self._resolution_k)
        fan_pct = self._fan_pct(snapshot, low_c)
        supply_c, humidity_pct = self.search(snapshot, space, fan_pct)
        [headroom_k] = self.forecast.expect(supply_c[None], fan_pct, humidity_pct).headroom_k
        return Setpoints(supply_c, fan_pct, humidity_pct, f"the model expects {headroom_k:.1f} K of headroom")

    def _fan_pct(self, snapshot: Snapshot, coldest_c: Array) -> Array:
        """A step towards the chosen speed, or else the slowest at which some supply temperature is safe."""
        live_pct, step_pct = fans(snapshot.setpoints), self.site.limits.fan_step_pct
        wanted_pct = np.maximum(self.options.fan_pct, live_pct - step_pct)
        for more_pct in np.arange(0, 100, max(step_pct, 5)):
            fan_pct = np.where(snapshot.movable, np.clip(wanted_pct + more_pct, *self.site.fan_range_pct), live_pct)
            if self.forecast.expect(coldest_c[None], fan_pct).headroom_k >= self.options.margin_k + _FAN_RESERVE_K:
                break
        return fan_pct
