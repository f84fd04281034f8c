"""Scores a run from the plant's true values."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from coolward.daemon.events import Alarmed, Event, Intervened, Observer, Polled, Proposed, Writing
from coolward.plugins import Array, Kind
from coolward.sim.simulation.world import Simulation

_CURVE_EVERY_S = 600
_LOSS_EVERY_S = 900  # sooner than a unit can be stopped and started again


def objective_kwh(result: Mapping[str, Any]) -> float:
    """What a policy is judged by: cooling, and what warm air adds to the servers' fans."""
    return float(result["cooling_kwh"] + result["server_fan_kwh"])


class Score(Observer):
    """Heat, starts and the floor's pressure count from the start, and all else from the end of the warm-up."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._time_s = simulation.time_s
        site = simulation.site
        self.redline_c = site.limits.redline_c
        self._hottest_c = np.array(simulation.state.inlet_c, float)
        self._over_s = self._over_ks = self._scored_s = self._cooling_kj = self._server_fan_kj = 0.0
        self._unsensed = np.array(simulation.plant.layout.unsensed_racks, int)
        self._sensed_over_s = self._unsensed_over_s = 0.0
        self._rack_kj = np.zeros(len(simulation.rack_kw))
        self._supply_cs, self._fan_pcts = np.zeros((2, len(site.cracs)))
        self._liquid_kj = 0.0
        self._loops = [number for number, group in enumerate(site.groups) if group.pressure]
        self._least_pa = self._worst_loss_c = math.nan
        self._loss_due_s = simulation.time_s if len(simulation.plant.layout.switchable) else math.inf
        self._interventions = 0
        self._writes: Counter[tuple[str, Kind]] = Counter()
        self._decisions_ms: list[float] = []
        self._failure: str | None = None
        self.curves: dict[str, list[float]] = {"hour": [], "it_kw": [], "supply_c": [], "fan_pct": []}

    def notice(self, event: Event) -> None:
        if isinstance(event, Polled):
            self.catch_up()
        elif isinstance(event, Alarmed) and event.alarm.code == "policy-failed":
            self._failure = f"{event.alarm.happened} {event.alarm.did}"
        elif self._simulation.time_s < 0:
            return
        elif isinstance(event, Proposed) and not event.early:
            self._decisions_ms.append(event.decision_ms)
        elif isinstance(event, Intervened):
            self._interventions += 1
        elif isinstance(event, Writing):
            self._writes[event.crac, event.kind] += 1

    def catch_up(self) -> None:
        """Counts the time since the last call at the plant's present state."""
        simulation = self._simulation
        state, now_s = simulation.state, simulation.time_s
        seconds, self._time_s = now_s - self._time_s, now_s
        np.maximum(self._hottest_c, state.inlet_c, out=self._hottest_c)
        if (over_k := float((state.inlet_c - simulation.redline_c).max())) > 0:
            self._over_s += seconds
            self._over_ks += seconds * over_k
            over = state.inlet_c > simulation.redline_c
            self._sensed_over_s += seconds * bool(over[simulation.sensed].any())
            self._unsensed_over_s += seconds * bool(over[self._unsensed].any())
        self._watch_levers()
        if (seconds := min(seconds, now_s)) <= 0:
            return
        fan_pct = self._fan_pct
        self._liquid_kj += seconds * float(simulation.liquid_kw.sum())
        self._scored_s += seconds
        self._cooling_kj += seconds * float(np.asarray(state.cooling_kw).sum())
        if state.server_fan_kw is not None:
            self._server_fan_kj += seconds * float(state.server_fan_kw.sum())
        self._rack_kj += seconds * simulation.rack_kw
        self._supply_cs += np.multiply(seconds, state.supply_c)
        self._fan_pcts += seconds * fan_pct
        if now_s >= len(self.curves["hour"]) * _CURVE_EVERY_S:
            now = (now_s / 3600, simulation.rack_kw.sum(), state.supply_c.mean(), fan_pct.mean())
            for curve, value in zip(self.curves.values(), now, strict=True):
                curve.append(round(float(value), 2))

    def _watch_levers(self) -> None:
        simulation, live = self._simulation, self._simulation.setpoints
        if self._loops and simulation.state.pressure_pa is not None:
            self._least_pa = np.fmin(self._least_pa, simulation.state.pressure_pa[self._loops].min())
        if simulation.time_s >= self._loss_due_s and Kind.RUN in live:
            self._loss_due_s = simulation.time_s + _LOSS_EVERY_S
            inlet_c = simulation.after_any_loss_c(live[Kind.TEMPERATURE], live[Kind.FAN], simulation.rack_kw, live)
            self._worst_loss_c = np.fmax(self._worst_loss_c, inlet_c[np.isfinite(simulation.redline_c)].max())

    @property
    def _fan_pct(self) -> Array:
        """The setpoints, unless a pressure loop drives the fans."""
        true_pct = self._simulation.state.fan_pct
        return true_pct if self._loops and true_pct is not None else self._simulation.setpoints[Kind.FAN]

    @property
    def hottest_rack_c(self) -> list[float]:
        sensed = np.isfinite(self._simulation.redline_c)
        return [round(float(c), 2) for c in self._hottest_c.max(axis=1, where=sensed, initial=-np.inf)]

    @property
    def mean_rack_kw(self) -> Array:
        return self._rack_kj / self._scored_s if self._scored_s else self._simulation.rack_kw

    def summary(self, policy: str) -> dict[str, Any]:
        scored_s = self._scored_s
        supply_c = self._supply_cs / scored_s if scored_s else self._simulation.state.supply_c
        fan_pct = self._fan_pcts / scored_s if scored_s else self._fan_pct
        it_kj = float(self._rack_kj.sum()) + self._server_fan_kj + self._liquid_kj
        return {
            "policy": policy,
            "hours": round(scored_s / 3600, 4),
            "cooling_kwh": round(self._cooling_kj / 3600, 3),
            "it_kwh": round(it_kj / 3600, 3),
            "server_fan_kwh": round(self._server_fan_kj / 3600, 3),
            "total_kwh": round((self._cooling_kj + it_kj) / 3600, 3),
            "mean_supply_c": round(float(np.mean(supply_c)), 2),
            "mean_fan_pct": round(float(fan_pct.mean()), 1),
            "max_inlet_c": max(self.hottest_rack_c),
            "minutes_over_redline": round(self._over_s / 60, 2),
            "sensed_minutes_over_redline": round(self._sensed_over_s / 60, 2),
            "unsensed_minutes_over_redline": round(self._unsensed_over_s / 60, 2) if len(self._unsensed) else None,
            "degree_minutes_over_redline": round(self._over_ks / 60, 3),
            "most_starts_a_day": self._simulation.most_starts_a_day,
            "min_pressure_pa": None if math.isnan(self._least_pa) else round(float(self._least_pa), 2),
            "max_inlet_after_loss_c": None if math.isnan(self._worst_loss_c) else round(float(self._worst_loss_c), 2),
            "guard_interventions": self._interventions,
            "writes": self._writes.total(),
            "most_writes_to_one_setpoint": max(self._writes.values(), default=0),
            "decision_ms_p99": round(float(np.percentile(self._decisions_ms or [0], 99)), 3),
            "failure": self._failure,
        }
