"""Which units to run. It changes one at a time, and cools the racks beforehand by what a stop will add."""

import math

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Kind, Mask, Site, Snapshot
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.outlook.balance import CAUTIOUS, LIKELY, Balance
from coolward.policies.mpc.planning.experience import Experience
from coolward.policies.mpc.planning.floor import Floor
from coolward.policies.mpc.planning.power import PowerModel
from coolward.policies.mpc.planning.run_hours import RunHours
from coolward.policies.mpc.tuning import TUNING


class Staging:
    def __init__(self, site: Site, power: PowerModel, floor: Floor, run: RunHours) -> None:
        self._site, self._power, self._floor, self._run = site, power, floor, run
        self._switchable = np.array([getattr(crac, Kind.RUN, None) is not None for crac in site.cracs])
        self._unchanged_s, self._refused_s = np.zeros((2, len(site.cracs)))
        self._running: Mask = np.ones(len(site.cracs), bool)
        self._can_show = np.array([Kind.TEMPERATURE not in crac.shared for crac in site.cracs]) & self._switchable
        self._unshown, self._taught_s = False, -math.inf
        self._experience = Experience()
        self._stopping: int | None = None
        self._stopping_s = 0.0
        self.margin_k: Array | float = 0.0  # for each rack, while a stop is being prepared
        self.doing = ""
        self.least_fan_pct: Array | float = 0.0  # likewise, so that the floor keeps its pressure until the loop answers

    def decide(
        self, snapshot: Snapshot, balance: Balance, limit_c: Array, full_cooling: Array, seconds: float
    ) -> Array:
        """Each unit's run command. `limit_c` is the warmest steady state that each rack may have."""
        commands, running = snapshot.setpoints.others[Kind.RUN].copy(), snapshot.running
        self._unchanged_s = (self._unchanged_s + seconds) * (running == self._running)
        self._running = running
        self._run.hours += seconds / 3600 * running
        self._refused_s -= seconds
        ours = self._switchable & snapshot.movable
        self._experience.follow(balance.state)
        plan = _Plan(balance, self._power, self._experience, limit_c, full_cooling)
        self._stopping_s += seconds
        if self._stopping is not None and (not running[self._stopping] or self._stopping_s > TUNING.stopping_s):
            self._refused_s[self._stopping], self._stopping = TUNING.stop_refused_s * running[self._stopping], None

        settled = self._unchanged_s.min() >= TUNING.stage_every_s
        if (unit := self._to_start(plan, snapshot, np.flatnonzero(ours & (commands == 0)), settled)) is not None:
            commands[unit], self._stopping = 1, None
        elif self._stopping is None and settled and self._knows_the_hall(balance.state, snapshot):
            ready = ours & running & (self._unchanged_s >= TUNING.least_run_s) & (self._refused_s <= 0)
            each_stopped = running & ~np.eye(len(running), dtype=bool)
            ready &= [self._floor.holds_with(snapshot, left, TUNING.floor_spare) for left in each_stopped]
            self._stopping, self._stopping_s = self._to_stop(plan, np.flatnonzero(ready)), 0
        self.margin_k, self.doing = 0.0, "" if unit is None else f"starting {self._site.cracs[unit].name}"
        self.least_fan_pct = 0.0
        if self._stopping is not None:
            units = balance.state.units
            self.least_fan_pct = self._floor.fan_before_stop_pct(snapshot, np.arange(units.count) == self._stopping)
            pressed = not (units.settings[units.variables.fan] + 1 < self.least_fan_pct).any()
            rise_k = plan.rise_k(plan.switched([self._stopping]))[:, 0]
            self.margin_k = np.maximum(TUNING.stop_margin * rise_k, Kind.RUN.spec.headroom_k) + TUNING.stop_clearance_k
            self.doing = f"making room to stop {self._site.cracs[self._stopping].name}"
            if (
                pressed
                and not (balance.state.observer.inlet_c + self.margin_k - TUNING.stop_clearance_k > limit_c).any()
            ):
                commands[self._stopping] = 0
        return commands

    def needs_lesson(self, time_s: float) -> bool:
        """Whether the units should now be moved about, so that one of them may be stopped afterwards."""
        due = self._unshown and time_s - self._taught_s >= TUNING.longest_rest_s
        if due:
            self._taught_s = time_s
        return due

    def _knows_the_hall(self, state: State, snapshot: Snapshot) -> bool:
        if state.identifier.uncertainty.max() >= TUNING.staging_uncertainty:
            return False
        unshown = (
            self._can_show & snapshot.running & snapshot.movable & (state.identifier.varied_k2h() < TUNING.shown_k2h)
        )
        self._unshown = bool(unshown.any())
        return not self._unshown

    def _to_start(self, plan: "_Plan", snapshot: Snapshot, stopped: NDArray[np.intp], settled: bool) -> int | None:
        """At once if the racks or the floor need it. Otherwise when it pays, or so that another unit can rest."""
        if not stopped.size:
            return None
        saving = plan.saving(plan.switched(stopped))
        if not (plan.is_safe(self._running, spare_k=0) and self._floor.holds_with(snapshot, self._running)):
            return int(stopped[np.argmax(saving)])
        if not settled:
            return None
        if saving.max() > TUNING.staging_price:
            return int(stopped[np.argmax(saving)])
        rested = stopped[np.argmax(self._unchanged_s[stopped])]
        return int(rested) if self._unchanged_s[rested] >= TUNING.longest_rest_s else None

    def _to_stop(self, plan: "_Plan", ready: NDArray[np.intp]) -> int | None:
        """Of those that pay about as well as the best, the one that has run longest."""
        ready = np.array([unit for unit in ready if self._keeps_min_running(unit) and plan.can_spare(unit)], int)
        if not ready.size:
            return None
        saving = plan.saving(plan.switched(ready))
        worth = saving + TUNING.run_hours_price * self._run.hours[ready] / 24
        for index in np.argsort(-worth)[: TUNING.stops_tried]:
            after = plan.switched([ready[index]])[:, 0]
            if saving[index] > TUNING.staging_price and plan.is_safe(after, TUNING.staging_spare_k):
                return int(ready[index])
        return None

    def _keeps_min_running(self, unit: int) -> bool:
        groups = zip(self._site.groups, self._site.members[len(self._running) :], strict=False)
        return all(self._running[units].sum() > (group.min_running or 0) for group, units in groups if unit in units)


class _Plan:
    """What other sets of running units would do. A set is a column of flags."""

    def __init__(
        self, balance: Balance, power: PowerModel, experience: Experience, limit_c: Array, full_cooling: Array
    ) -> None:
        self._balance, self._power, self._experience, self._limit_c = balance, power, experience, limit_c[:, None]
        self._units, self._steady_c = balance.state.units, balance.state.steady_c[:, None]
        # A stopped unit would join in at the others' settings.
        variables, running = self._units.variables, self._units.running
        self._settings, self._coldest = self._units.settings.copy(), self._units.settings + full_cooling
        for settings in (self._settings, self._coldest):
            settings[variables.temperature][~running] = settings[variables.temperature][running].mean()

    def switched(self, units: NDArray[np.intp] | list[int]) -> Mask:
        return np.asarray(self._units.running[:, None] ^ (np.arange(self._units.count)[:, None] == units))

    def rise_k(self, running: Mask) -> Array:
        expected_k = self._balance.settle(self._settings, running, LIKELY, starts=True).inlet_c - self._steady_c
        cases = zip(running.T, np.nan_to_num(expected_k).T, strict=True)
        return np.column_stack([self._experience.rise_k(self._units.running, *case) for case in cases])

    def saving(self, running: Mask) -> Array:
        """For each set, as a share of the power now. The supply air makes up for the rise, as far as its range goes."""
        rise_k = self.rise_k(running)
        over_k = np.nan_to_num(self._steady_c - self._limit_c, nan=-np.inf)
        warmer_k = over_k.max() - (over_k + rise_k).max(axis=0)
        # Air that is already cooler than the racks need is so for its price, and has only to stay within their limits.
        if over_k.max() < -TUNING.staging_spare_k:
            warmer_k = np.minimum(warmer_k - over_k.max(), 0)
        now_kw = self._power.staged_kw(self._units.running, 0, 0 * rise_k[:, 0])
        cases = zip(running.T, warmer_k, rise_k.T, strict=True)
        return np.array([1 - self._power.staged_kw(*case) / now_kw for case in cases])

    def can_spare(self, unit: int) -> bool:
        """Only a stop would show whether the floor brings other air to a rack that has little but this unit's."""
        air = self._balance.state.identifier.model.mixture * self._units.flow
        return bool((air[:, unit] <= (1 - TUNING.least_air_left) * air.sum(axis=1)).all())

    def is_safe(self, running: Mask, spare_k: float) -> bool:
        """With all its cooling, the set keeps the racks under their limits, and allowable after any one is lost."""
        if running.sum() < 2:
            return False
        whole_c = self._balance.settle(self._coldest, running[:, None], LIKELY, starts=True).inlet_c
        each_lost = running[:, None] & ~np.eye(len(running), dtype=bool)[:, running]
        lost = self._balance.unseen(self._balance.settle(self._coldest, each_lost, CAUTIOUS, starts=True), CAUTIOUS)
        too_warm = whole_c + spare_k > self._limit_c + TUNING.deadband_k
        unprotected = lost.inlet_c + spare_k + TUNING.loss_clearance_k > self._balance.site.allowable_c[:, None]
        return not (too_warm.any() or unprotected.any())
