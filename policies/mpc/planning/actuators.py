"""The constraints on each setpoint's move, and the price of writing it."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask, Site, Snapshot
from coolward.plugins.physics import DEW_CLEARANCE_K
from coolward.policies.mpc.estimation.units import Units
from coolward.policies.mpc.tuning import TUNING

_DAY_S = 86_400


class Bounds(NamedTuple):
    free: Mask  # the variables that may move
    coolest: Array  # the furthest move towards more cooling
    warmest: Array  # and towards less
    headroom_k: Array  # what the guard lets all the moves of each unit use together


class Actuators:
    def __init__(self, site: Site, units: Units) -> None:
        self._site, self._units, self._variables = site, units, (variables := units.variables)
        low, high = np.array([(each.low, each.high) for each in variables.ranges]).T
        self._coolest, self._warmest = np.where(variables.warmer > 0, (low, high), (high, low))
        of_unit = variables.unit == np.arange(units.count)[:, None]
        self.headroom_use: Array = of_unit * variables.headroom_k * variables.warmer  # units × variables
        self._pending_k = np.zeros(units.count)  # headroom used by moves that have yet to reach the inlets
        self._controlled = np.array([owner.control for owner in site.owners])
        self._settings = units.settings
        self._overspent, self._recent_writes = np.zeros((2, variables.size))

    def update(self, seconds: float, lag_s: float, budgets: float) -> None:
        moved, self._settings = self._units.settings - self._settings, self._units.settings
        self._pending_k = np.maximum(self._pending_k + self.headroom_use @ moved, 0) * math.exp(-seconds / lag_s)
        written = np.abs(moved) > self._variables.resolution / 2
        per_day = min(TUNING.writes_per_day, self._site.limits.writes_per_day) * budgets
        self._overspent = np.maximum(self._overspent + written - per_day * seconds / _DAY_S, 0)
        self._recent_writes = self._recent_writes * math.exp(-seconds / _DAY_S) + written

    def write_price_kw(self, power_kw: float, slack_k: float) -> Array:
        doublings = np.interp(self._overspent, *TUNING.price_by_overspend)
        doublings = np.minimum(doublings, np.interp(self._recent_writes, *TUNING.price_by_recent_writes))
        doublings = np.minimum(doublings, np.interp(slack_k, *TUNING.price_by_slack_k))
        return np.asarray(TUNING.write_price * power_kw / len(doublings) * 2**doublings)

    def full_cooling(self, snapshot: Snapshot) -> Array:
        """The move to the most cooling that the units can give."""
        units, variables = self._units, self._variables
        distance = (units.settings - self._coolest) * variables.warmer
        above_dew_k = units.steady_c - snapshot.dew_point_c - (DEW_CLEARANCE_K + TUNING.dew_allowance_k)
        distance[variables.temperature] = np.fmin(distance[variables.temperature], above_dew_k) * ~units.saturated
        free = self._free(snapshot)
        if (units.on_return & snapshot.running & ~free[variables.temperature]).any():
            # More than the fallbacks would idle that unit. The guard allows only what makes up for lost air.
            distance = np.minimum(distance, (units.settings - variables.fallback) * variables.warmer)
        # A faster fan does not help while its unit's air is hotter than the redline.
        distance[variables.fan] *= units.supply_c < self._site.redline_c.min()
        return -variables.warmer * self._whole_counts(distance * free)

    def bounds(self, snapshot: Snapshot, pace: float) -> Bounds:
        """`pace` is the share of the measured headroom that a unit may use. An unread rack leaves no headroom."""
        units, variables, free = self._units, self._variables, self._free(snapshot)
        headroom_k = float(np.min(self._site.redline_c - snapshot.rack_c)) - self._site.limits.margin_c
        headroom_k = pace * headroom_k if headroom_k > 0 and not (snapshot.doubtful or snapshot.leak) else 0.0
        unused_k = np.maximum(headroom_k - np.maximum(self._pending_k - TUNING.settled_k, 0), 0)
        warming = np.minimum((self._warmest - units.settings) * variables.warmer, variables.step)
        warming = np.minimum(warming, unused_k[variables.unit] / variables.headroom_k)
        steered_c = units.steady_c[free[variables.temperature] & ~units.saturated]
        to_spread_k = steered_c.sum() / max(len(steered_c), 1) + TUNING.supply_spread_k - units.steady_c
        to_idle_k = units.rise_k - TUNING.min_rise_share * units.rise_k.mean()
        warming[variables.temperature] = np.min([warming[variables.temperature], to_spread_k, to_idle_k], axis=0)
        max_cooling = variables.vector(temperature=TUNING.max_cooling_k, fan=TUNING.max_cooling_pct)
        cooling = np.minimum(np.abs(self.full_cooling(snapshot)), np.maximum(max_cooling, variables.resolution))
        coolest = -variables.warmer * self._whole_counts(cooling)
        return Bounds(free, coolest, variables.warmer * self._whole_counts(warming * free), unused_k)

    def _free(self, snapshot: Snapshot) -> Mask:
        """In shadow mode no unit is movable, and the plan shows what every controlled unit would be asked."""
        variables = self._variables
        shared = [index not in snapshot.unsteered for index in range(variables.units, len(self._controlled))]
        movable = np.append(snapshot.movable, shared).astype(bool)
        movable = (movable if movable.any() else self._controlled)[variables.owner] & snapshot.running[variables.unit]
        return np.asarray(movable & (self._coolest != self._warmest) & np.isfinite(variables.live(snapshot)))

    def _whole_counts(self, distance: Array) -> Array:
        return np.floor(np.maximum(distance, 0) / self._variables.resolution + 1e-3) * self._variables.resolution
