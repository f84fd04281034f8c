"""How far each setpoint may move, and what a write to it costs. Vectors are laid out like `Units.settings`."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask, Site, Snapshot
from coolward.policies.mpc.units import Units, live_settings

_K_PER_PCT = 0.2  # what the guard counts a percent of fan as, against the measured headroom
_MOST_COOLING = 2.0, 20.0  # K and percent in one move; a hall that needs more gets it at the next call
_SPREAD_K = 2.5  # no supply warms further than this above the mean, so that no unit undoes its neighbour's work
_LEAST_RISE = 0.3  # nor nearer to its own return than this share of the others' distance: every unit takes heat
_SHOWN_K = 0.15  # with no more than this still to come, a move has shown
_DEW_CLEARANCE_K = 2.5
_DAY_S = 86_400
_WRITES_PER_DAY = 76
_PRICE = 3e-3  # of a write within the budget, as a share of one setpoint's part of the hall's power
# How often that price has doubled: the least that any of these three gives.
_BY_DEBT = (0, 14, 28), (0, 3, 7)  # writes beyond the budget
_BY_RECENT = (25, 55), (0, 7)  # writes in the last day: a fresh start may spend ahead
_BY_SPARE_K = (1.5, 3), (7, 2)  # the way down from the fallbacks stays open


class Reach(NamedTuple):
    """The moves that go furthest each way, and what the guard lets a unit's two setpoints warm by together."""

    free: Mask
    coolest: Array
    warmest: Array
    headroom_k: Array


class Knobs:
    def __init__(self, site: Site, units: Units) -> None:
        self._site, self._units = site, units
        knobs = [crac.temperature for crac in site.cracs] + [crac.fan for crac in site.cracs]
        self.resolution: Array = np.array([knob.resolution if knob else 1.0 for knob in knobs])
        self.warmer: Array = np.repeat([1.0, -1.0], units.count)  # the direction of less cooling
        lowest, highest = np.array([(knob.low, knob.high) if knob else (100, 100) for knob in knobs]).T
        self._most, self._least = np.where(self.warmer > 0, (lowest, highest), (highest, lowest))
        self._step = np.repeat([site.limits.supply_step_c, site.limits.fan_step_pct], units.count)
        self._guard_k = np.repeat([1.0, _K_PER_PCT], units.count)
        self.shared_rows: Array = np.tile(np.eye(units.count), 2) * self._guard_k * self.warmer
        self._unshown_k = np.zeros(units.count)  # warming that the inlets have yet to show
        self._controlled = np.array([crac.control for crac in site.cracs])
        self._settings = units.settings
        self._debt, self._recent = np.zeros((2, len(knobs)))

    def read(self, seconds: float, lag_s: float, budgets: float) -> None:
        moved, self._settings = self._units.settings - self._settings, self._units.settings
        self._unshown_k = np.maximum(self._unshown_k + self.shared_rows @ moved, 0) * math.exp(-seconds / lag_s)
        written = np.abs(moved) > self.resolution / 2
        per_day = min(_WRITES_PER_DAY, self._site.limits.writes_per_day) * budgets
        self._debt = np.maximum(self._debt + written - per_day * seconds / _DAY_S, 0)
        self._recent = self._recent * math.exp(-seconds / _DAY_S) + written

    def price_kw(self, power_kw: float, spare_k: float) -> Array:
        doublings = np.minimum(np.interp(self._debt, *_BY_DEBT), np.interp(self._recent, *_BY_RECENT))
        doublings = np.minimum(doublings, np.interp(spare_k, *_BY_SPARE_K))
        return np.asarray(_PRICE * power_kw / len(doublings) * 2**doublings)

    def all_cooling(self, snapshot: Snapshot) -> Array:
        """The move to the most cooling that the units can give."""
        units = self._units
        cooling = (units.settings - self._most) * self.warmer
        above_dew_k = units.heading_c - snapshot.dew_point_c - _DEW_CLEARANCE_K
        cooling[: units.count] = np.fmin(cooling[: units.count], above_dew_k) * ~units.stuck
        # More of a unit's air helps nobody while that air is hotter than the redline.
        cooling[units.count :] *= units.air_c < self._site.redline_c.min()
        return -self.warmer * self._whole(cooling * self._free(snapshot))

    def reach(self, snapshot: Snapshot, pace: float) -> Reach:
        """`pace` is the share of the measured headroom that a unit may warm by."""
        units, free = self._units, self._free(snapshot)
        # Nothing warms while a rack is unread.
        headroom_k = float(np.min(self._site.redline_c - snapshot.rack_c)) - self._site.limits.margin_c
        headroom_k = pace * headroom_k if headroom_k > 0 and not (snapshot.doubtful or snapshot.leak) else 0.0
        unspent_k = np.maximum(headroom_k - np.maximum(self._unshown_k - _SHOWN_K, 0), 0)
        warming = np.minimum((self._least - units.settings) * self.warmer, np.tile(unspent_k, 2) / self._guard_k)
        warming = np.minimum(warming, np.maximum(self._step, self.resolution))
        steered_c = units.heading_c[free[: units.count] & ~units.stuck]
        spread_k = steered_c.sum() / max(len(steered_c), 1) + _SPREAD_K - units.heading_c
        idle_k = units.rise_k - _LEAST_RISE * units.rise_k.mean()
        warming[: units.count] = np.min([warming[: units.count], spread_k, idle_k], axis=0)
        most = np.maximum(np.repeat(_MOST_COOLING, units.count), self.resolution)
        return Reach(
            free,
            -self.warmer * self._whole(np.minimum(np.abs(self.all_cooling(snapshot)), most)),
            self.warmer * self._whole(warming * free),
            unspent_k,
        )

    def _free(self, snapshot: Snapshot) -> Mask:
        """In shadow mode nothing follows, and the plan shows what every unit would be asked."""
        movable = (snapshot.movable if snapshot.movable.any() else self._controlled) & snapshot.running
        return np.asarray(np.tile(movable, 2) & (self._most != self._least) & np.isfinite(live_settings(snapshot)))

    def _whole(self, distance: Array) -> Array:
        return np.floor(np.maximum(distance, 0) / self.resolution + 1e-3) * self.resolution
