"""The policy. Every call updates the estimate. A regular one also learns and plans; an early one may add cooling."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from coolward.plugins import Array, Options, PolicyContext, Setpoints, Site, Snapshot
from coolward.policies.mpc import explain
from coolward.policies.mpc.energy import Energy
from coolward.policies.mpc.estimate import Estimate
from coolward.policies.mpc.knobs import Knobs
from coolward.policies.mpc.knowledge import Knowledge
from coolward.policies.mpc.lesson import Lesson
from coolward.policies.mpc.margin import Margin
from coolward.policies.mpc.planner import plan
from coolward.policies.mpc.reserve import Reserve

_RECHECK_S = 10.0
_DOUBT_SLOWS = 0.6  # while unsure, it leaves this share of the headroom untaken, as trim-respond does
_ACTING_S = 10.0  # from a call to the units' answer
_BAND_K = 0.08  # between where a rack is sent and where it calls for cooling
_LOOK_AHEAD_S = 40.0
_SAVE_EVERY = 6  # decisions, at the most
_SAVE_BYTES_PER_S = 500  # a small file is saved sooner, within this wear on flash storage: 43 MB a day


class MpcOptions(Options):
    learn_hours: float = Field(0, ge=0, le=72, description="begin with this many hours of small moves, to learn faster")
    speed: float | None = Field(None, ge=1, description="only for a test rig: simulated seconds in each real one")


class Mpc:
    """Learns the hall from its own sensors, then sets every supply and fan for the least power. It needs no model."""

    Options = MpcOptions

    def __init__(self, context: PolicyContext[MpcOptions]) -> None:
        site, self._folder = context.site, context.state_dir
        self._speed = context.options.speed or _rig_speed(site)
        intervals = {name: getattr(site, name) * self._speed for name in ("poll_interval_s", "control_interval_s")}
        self._site = site.model_copy(update=intervals)
        self._known = Knowledge(site)
        if self._folder:
            self._known.restore(self._folder)
        self._lesson = Lesson(context.options.learn_hours * self._speed, len(site.cracs))
        self._control: _Control | None = None
        self._unsaved_decisions, self._saved_s = 0, -math.inf

    def propose(self, snapshot: Snapshot) -> Setpoints:
        setpoints = self._propose(replace(snapshot, time_s=snapshot.time_s * self._speed))
        return replace(setpoints, recheck_s=_RECHECK_S / self._speed)

    def _propose(self, snapshot: Snapshot) -> Setpoints:
        control = self._control = self._control or _Control(self._site, self._known, self._lesson, snapshot)
        control.read(snapshot)
        if snapshot.early:
            return control.recheck(snapshot)
        learning = self._lesson.active
        setpoints = control.decide(snapshot)
        self._unsaved_decisions += 1
        affordable = self._known.size_bytes <= _SAVE_BYTES_PER_S * (snapshot.time_s - self._saved_s)
        if self._folder and (learning or affordable or self._unsaved_decisions >= _SAVE_EVERY):
            self._known.save(self._folder)
            self._unsaved_decisions, self._saved_s = 0, snapshot.time_s
        return setpoints


def _rig_speed(site: Site) -> float:
    """No real hall is polled within a second and steered within seconds, so such an interval stands for 300 s."""
    return 300 / site.control_interval_s if site.poll_interval_s < 1 and site.control_interval_s < 30 else 1


class _Control:
    """All that begins with the first snapshot."""

    def __init__(self, site: Site, known: Knowledge, lesson: Lesson, snapshot: Snapshot) -> None:
        self._site, self._lesson = site, lesson
        self.estimate = estimate = Estimate(site, known, snapshot)
        self._energy = Energy(site, estimate.units, estimate.load)
        self._knobs = Knobs(site, estimate.units)
        self._decided_s = self._read_s = snapshot.time_s
        answer_s = max(_RECHECK_S, site.poll_interval_s) + _ACTING_S
        self._margin = Margin(site, estimate, answer_s)
        self._reserve = Reserve(site, estimate, answer_s)
        self._limit_c = site.redline_c - site.limits.margin_c
        self._settings, self._reason = estimate.units.settings, ""

    def read(self, snapshot: Snapshot) -> None:
        seconds, self._read_s = max(snapshot.time_s - self._read_s, 1e-3), snapshot.time_s
        self.estimate.read(snapshot, seconds)
        self._margin.read(snapshot, seconds)
        self._knobs.read(seconds, self.estimate.known.response.usual_lag_s, budgets=2 if self._lesson.active else 1)

    def decide(self, snapshot: Snapshot) -> Setpoints:
        estimate, lesson, steered = self.estimate, self._lesson, bool(snapshot.movable.any())
        # A pause, such as the other arm of a trial, is not time spent steering.
        seconds = min(snapshot.time_s - self._decided_s, 2 * self._site.control_interval_s)
        self._decided_s = snapshot.time_s
        estimate.learn(seconds, steered, eager=lesson.active or estimate.known.doubt.max() > 0.5)
        self._energy.compare(snapshot.cooling_kw, seconds)
        lesson.advance(seconds * steered)

        reserve = self._reserve
        usual_limit_c = self._site.redline_c - self._margin.kelvins()
        reserve.review(self._knobs.all_cooling(snapshot), seconds)
        self._limit_c = np.fmin(usual_limit_c, reserve.limit_c)
        doubt = float(np.median(estimate.known.doubt))
        doing = "learning" if lesson.active else "cautious while unsure of the hall" if doubt else "least power"
        details = self._plan(snapshot, doing, pace=1 if lesson.active else 1 - _DOUBT_SLOWS * doubt)
        details |= explain.details(self._site, estimate.known, reserve.limit_c < usual_limit_c, reserve.unprotected)
        if lesson.seconds:
            details["learning_pct"] = math.floor(100 * lesson.share_done)
        return self._answer(snapshot, details)

    def recheck(self, snapshot: Snapshot) -> Setpoints:
        if self.estimate.units.failing or self._calls_for_cooling(self._limit_c):
            self._plan(snapshot, "adding cooling", pace=0)
        return self._answer(snapshot, {})

    def _calls_for_cooling(self, limit_c: Array) -> bool:
        """A rack that is on its way well under its limit needs no more."""
        estimate = self.estimate
        return bool((np.minimum(estimate.soon_c(_LOOK_AHEAD_S), estimate.heading_c + _BAND_K) > limit_c).any())

    def _plan(self, snapshot: Snapshot, doing: str, pace: float) -> dict[str, Any]:
        estimate, units, lesson = self.estimate, self.estimate.units, self._lesson
        limit_c = self._limit_c - lesson.margin_k * bool(pace)
        heading_c = np.maximum(estimate.heading_c, estimate.settled_c(estimate.still, estimate.load.later))
        # A rack that is already over its limit is sent as far under, to come back sooner.
        room_k = limit_c - _BAND_K - heading_c - np.maximum(estimate.tracker.inlet_c - self._limit_c, 0)
        room_k = np.nan_to_num(room_k if self._calls_for_cooling(limit_c) else np.maximum(room_k, 0), nan=100)
        reach = self._knobs.reach(snapshot, pace)
        if units.failing:
            # Nothing says where this will end, and the guard lets fans speed up only while their air is cool.
            move, doing = self._knobs.all_cooling(snapshot), "the supply air is warming by itself, so all cooling is on"
        else:
            move = plan(estimate, self._energy, self._knobs, reach, room_k, lesson.pull * bool(pace))

        binding = explain.binding_racks(self._site, room_k - estimate.settled_c(move) + estimate.heading_c)
        saving_kw = self._energy.power_kw(units.fallback - units.settings) - self._energy.power_kw(move)
        self._settings, self._reason = units.settings + move, explain.reason(doing, binding, saving_kw)
        return {"binding_racks": binding, "predicted_saving_kw": round(saving_kw, 1)}

    def _answer(self, snapshot: Snapshot, details: dict[str, Any]) -> Setpoints:
        setpoint_c, fan_pct = self._settings.reshape(2, -1)
        supply_c = setpoint_c - snapshot.return_offset_k
        return Setpoints(supply_c, fan_pct, reason=self._reason, details=details)
