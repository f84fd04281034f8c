"""The policy. Every call updates the state. A regular one also refits and plans; an early one may only add cooling."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from coolward.plugins import Array, CoolwardError, Kind, Options, PolicyContext, Setpoints, Site, Snapshot
from coolward.plugins.outlook import WHAT_IF, WORN_UNITS
from coolward.policies.mpc import explain
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.model.identifier import Identifier
from coolward.policies.mpc.outlook.balance import LIKELY, Balance
from coolward.policies.mpc.outlook.loss import course
from coolward.policies.mpc.outlook.wear import TEST_S, TEST_SCALE, Wear
from coolward.policies.mpc.outlook.what_if import WhatIfs
from coolward.policies.mpc.planning.actuators import Actuators
from coolward.policies.mpc.planning.excitation import Excitation
from coolward.policies.mpc.planning.floor import Floor
from coolward.policies.mpc.planning.limits import RackLimits
from coolward.policies.mpc.planning.planner import plan
from coolward.policies.mpc.planning.power import PowerModel
from coolward.policies.mpc.planning.rotation import Rotation
from coolward.policies.mpc.planning.run_hours import RunHours
from coolward.policies.mpc.planning.staging import Staging
from coolward.policies.mpc.planning.water import WaterReset
from coolward.policies.mpc.tuning import TUNING

MOST_RACKS, MOST_UNITS = 5_000, 200  # it then takes 400 MiB, of the 1 GiB that the systemd unit allows


class MpcOptions(Options):
    learn_hours: float = Field(0, ge=0, le=72, description="begin with this many hours of small moves, to learn faster")
    speed: float | None = Field(None, ge=1, description="only for a test rig: simulated seconds in each real one")


class Mpc:
    """Learns the hall from its own sensors, then sets every supply and fan for the least power. It needs no model."""

    Options = MpcOptions
    needs_model = False
    in_process = True

    def __init__(self, context: PolicyContext[MpcOptions]) -> None:
        site, self._folder = context.site, context.state_dir
        if len(site.racks) > MOST_RACKS or len(site.cracs) > MOST_UNITS:
            raise CoolwardError(
                f"it takes at most {MOST_RACKS:,} racks and {MOST_UNITS} units. "
                "Split the site into halls, or choose trim-respond."
            )
        self._speed = context.options.speed or 1
        intervals = {name: getattr(site, name) * self._speed for name in ("poll_interval_s", "control_interval_s")}
        self._site = site.model_copy(update=intervals)
        self._learn_s = context.options.learn_hours * self._speed * 3600
        self._identifier = Identifier(site)
        self._what_ifs, self._wear, self._run_hours = WhatIfs(site, self._folder), Wear(site), RunHours(site)
        if self._folder:
            for kept in (self._identifier, self._wear.record, self._run_hours):
                kept.restore(self._folder)
        self._controller: _Controller | None = None
        self._unsaved_decisions, self._saved_s = 0, -math.inf

    def propose(self, snapshot: Snapshot) -> Setpoints:
        snapshot = replace(snapshot, time_s=snapshot.time_s * self._speed)
        self._controller = self._controller or _Controller(
            self._site, self._identifier, self._what_ifs, self._wear, self._run_hours, self._learn_s, snapshot
        )
        self._controller.observe(snapshot)
        if snapshot.early:
            setpoints = self._controller.recheck(snapshot)
        else:
            learning = self._controller.excitation.active
            setpoints = self._controller.decide(snapshot)
            self._save_if_due(snapshot.time_s, learning)
        return replace(setpoints, recheck_s=TUNING.recheck_s / self._speed)

    def _save_if_due(self, time_s: float, learning: bool) -> None:
        self._unsaved_decisions += 1
        affordable = self._identifier.size_bytes <= TUNING.save_bytes_per_s * (time_s - self._saved_s)
        if self._folder and (learning or affordable or self._unsaved_decisions >= TUNING.save_every):
            for kept in (self._identifier, self._what_ifs, self._wear.record, self._run_hours):
                kept.save(self._folder)
            self._unsaved_decisions, self._saved_s = 0, time_s


class _Controller:
    """The control loop, in the hall's own time. It is initialised from the first snapshot."""

    def __init__(
        self,
        site: Site,
        identifier: Identifier,
        what_ifs: WhatIfs,
        wear: Wear,
        run_hours: RunHours,
        learn_s: float,
        snapshot: Snapshot,
    ) -> None:
        self._site, self._identifier, self._what_ifs, self._wear = site, identifier, what_ifs, wear
        self._state = state = State(site, identifier, snapshot)
        self.excitation = self._lesson = self._first_lesson = Excitation(learn_s, state.units.variables)
        water = getattr(site.water, Kind.WATER, None)
        self._water = WaterReset(site, water, state.units) if water else None
        self._power = PowerModel(site, state, self._water)
        floor = Floor(site, state.units)
        self._staging = Staging(site, self._power, floor, run_hours) if Kind.RUN in snapshot.setpoints.others else None
        self._commands: dict[str, Array] = {}
        self._rotation = Rotation(site, snapshot, floor)
        self._actuators = Actuators(site, state.units)
        self._decided_s = self._observed_s = snapshot.time_s
        self._limits = RackLimits(site, state)
        self._settings, self._reason = state.units.settings, ""

    def observe(self, snapshot: Snapshot) -> None:
        seconds, self._observed_s = max(snapshot.time_s - self._observed_s, 1e-3), snapshot.time_s
        self._state.update(snapshot, seconds)
        if self._water:
            self._water.update(snapshot, seconds)
        self._limits.note_touches(snapshot, seconds)
        self._rotation.follow(snapshot)
        self._wear.observe(snapshot, seconds)
        switching = self._staging and (self._staging.doing or self._state.units.unswitched_s < TUNING.least_run_s)
        budgets = TUNING.switching_budgets if switching else 2 if self.excitation.active else 1
        self._actuators.update(seconds, self._identifier.model.mean_lag_s, budgets)

    def decide(self, snapshot: Snapshot) -> Setpoints:
        closed_loop = bool(snapshot.movable.any())
        if closed_loop and not self.excitation.active and self._wear.begin_test():
            self.excitation = Excitation(TEST_S, self._state.units.variables, TEST_SCALE)
        elif self._staging and not self.excitation.active and self._staging.needs_lesson(snapshot.time_s):
            self.excitation = self._lesson = Excitation(TUNING.showing_s, self._state.units.variables)
        elif not self._wear.record.tested_excess:  # the test has found its unit
            self.excitation = self._lesson
        identifier, excitation = self._identifier, self.excitation
        # A pause, such as the other arm of a trial, does not count as time in control.
        seconds = min(snapshot.time_s - self._decided_s, 2 * self._site.control_interval_s)
        self._decided_s = snapshot.time_s
        self._state.refit(seconds, closed_loop, every_rack=excitation.active or identifier.uncertainty.max() > 0.5)
        self._power.update(snapshot, seconds)
        excitation.advance(seconds * closed_loop)

        balance, full_cooling = Balance(self._site, self._state, snapshot), self._actuators.full_cooling(snapshot)
        after_loss = course(balance, snapshot, full_cooling, LIKELY)
        unprotected = self._limits.update(snapshot, after_loss, seconds)
        unsure = float(np.median(identifier.uncertainty))
        doing = "learning" if excitation.active else "cautious while unsure of the hall" if unsure else "least power"
        if excitation.active and excitation is not self._lesson:
            doing = "moving the units a little, to find which one is short of air"
        if self._power.probing:
            doing = "trying warmer air, to see on the meter whether it pays"
        if self._staging and snapshot.running.any():
            limit_c = self._limits.normal_c - self._state.above_steady_k()
            self._commands = {Kind.RUN: self._staging.decide(snapshot, balance, limit_c, full_cooling, seconds)}
            doing = self._staging.doing or doing
        pace = 1 if excitation.active else 1 - TUNING.uncertainty_slowdown * unsure
        if self._rotation.under_way:
            doing, pace = "waiting for the units to finish changing over", 0
        details = self._plan(snapshot, doing, pace)
        if self._staging and snapshot.running.any():
            self._keep_ready(snapshot)
        details |= explain.details(self._site, identifier, self._limits.reserved, unprotected)
        details[WHAT_IF] = self._what_ifs.update(balance, snapshot, full_cooling, after_loss, seconds)
        details[WORN_UNITS] = self._wear.notices
        if self._first_lesson.duration_s:
            details["learning_pct"] = math.floor(100 * self._first_lesson.share_done)
        return self._setpoints(snapshot, details)

    def recheck(self, snapshot: Snapshot) -> Setpoints:
        if self._state.units.failing or self._rotation.begun or self._calls_for_cooling(self._limits.limit_c):
            self._plan(snapshot, "adding cooling", pace=0)
        return self._setpoints(snapshot, {})

    def _calls_for_cooling(self, limit_c: Array) -> bool:
        """Whether a rack will soon be over its limit, and is not already on its way to well under it."""
        state = self._state
        soon_c = state.inlet_after_c(TUNING.look_ahead_s)
        hottest_c = np.minimum(soon_c, state.steady_c + TUNING.deadband_k) + state.above_steady_k()
        return bool((hottest_c > limit_c).any())

    def _plan(self, snapshot: Snapshot, doing: str, pace: float) -> dict[str, Any]:
        """`pace` is the share of the measured headroom that the move may use. At 0 it only adds cooling."""
        state, units, actuators, power = self._state, self._state.units, self._actuators, self._power
        limit_c = self._limits.limit_c - self.excitation.margin_k * bool(pace)
        if self._staging and pace:
            limit_c = np.minimum(limit_c, self._limits.limit_c - self._staging.margin_k)
        steady_c = np.maximum(state.steady_c, state.steady_after_c(state.no_move, state.load.expected_logs))
        steady_c += state.above_steady_k()
        # A rack that is over its limit is aimed as far under it, so that it comes back sooner.
        slack_k = limit_c - TUNING.deadband_k - steady_c - np.maximum(state.observer.inlet_c - self._limits.limit_c, 0)
        slack_k = np.nan_to_num(slack_k if self._calls_for_cooling(limit_c) else np.maximum(slack_k, 0), nan=100)
        if units.failing:
            # The model cannot say how far this will go, and the guard lets fans speed up only while their air is cool.
            move, doing = actuators.full_cooling(snapshot), "the supply air is warming by itself, so all cooling is on"
        elif self._rotation.begun:
            colder = units.variables.vector(temperature=-TUNING.rotation_k, fan=0)
            move = np.maximum(colder, actuators.full_cooling(snapshot)) * (colder < 0)
            doing = "the units are changing over"
        else:
            bounds = actuators.bounds(snapshot, pace)
            offset, reserved = self.excitation.offset * bool(pace), (self._limits.reserved & (slack_k < 1)).any()
            move = plan(state, power, actuators, bounds, slack_k, offset, bool(reserved))

        binding = explain.binding_racks(self._site, slack_k - state.steady_after_c(move) + state.steady_c)
        saving_kw = power.after_kw(units.variables.fallback - units.settings) - power.after_kw(move)
        self._settings, self._reason = units.settings + move, explain.reason(doing, binding, saving_kw)
        return {"binding_racks": binding, "predicted_saving_kw": round(saving_kw, 1)}

    def _keep_ready(self, snapshot: Snapshot) -> None:
        """A unit that we have stopped follows the others' air, so that it can join them."""
        variables = self._state.units.variables
        setpoint_c = self._settings[variables.temperature]
        resting = ~snapshot.running & (snapshot.setpoints.others[Kind.RUN] == 0) & ~self._site.on_return
        short_k = np.round((setpoint_c - snapshot.return_offset_k)[snapshot.running].mean()) - setpoint_c
        setpoint_c += short_k.clip(max=variables.step[0]) * (resting & (np.abs(short_k) > 1))

    def _setpoints(self, snapshot: Snapshot, details: dict[str, Any]) -> Setpoints:
        variables = self._state.units.variables
        supply_c = self._settings[variables.temperature] - snapshot.return_offset_k
        others = {} if snapshot.early else dict(self._commands)
        if self._water:
            others[Kind.WATER] = self._water.propose(snapshot, self._settings - self._state.units.settings)
        least_pct = np.maximum(self._rotation.least_fan_pct, self._staging.least_fan_pct if self._staging else 0)
        fan_pct = np.maximum(self._settings[variables.fan], least_pct)
        return Setpoints(supply_c, fan_pct, reason=self._reason, details=details, others=others)
