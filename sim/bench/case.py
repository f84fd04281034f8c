"""One run of the benchmark."""

import asyncio
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from coolward.daemon.config.choice import parse_choice
from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import CoolwardError, Plant, Registry, Signal
from coolward.plugins.catalogue import Point
from coolward.sim.nights.draw import draw
from coolward.sim.nights.night import Night
from coolward.sim.rooms import for_policy, open_room
from coolward.sim.scenarios import RANDOM
from coolward.sim.simulation import Score, site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace

Result = dict[str, Any]

registry = cache(Registry)
trace_of = lru_cache(16)(open_trace)


@dataclass(frozen=True)
class Case:
    policy: str  # as typed, with its options
    room: str
    workload: str
    seed: int
    scenario: str = "none"
    rack_meters: bool = True
    hours: float = 24
    warm_up_hours: float = 6

    @property
    def without(self) -> set[Point]:
        return set() if self.rack_meters else {Signal.RACK_POWER}

    def plant(self) -> Plant:
        return open_room(self.room, self.seed, registry())

    def choice(self) -> PolicyChoice:
        """A policy that learns does so during the warm-up."""
        name, options = parse_choice(self.policy)
        fields = getattr(getattr(registry().load("policies", name), "Options", None), "model_fields", {})
        return PolicyChoice(name, {"learn_hours": self.warm_up_hours} | options if "learn_hours" in fields else options)


def play(case: Case, choice: PolicyChoice, model: Path | None) -> Result:
    try:
        score, verdict = (_play_night if case.scenario == RANDOM else _play_run)(case, choice, model)
    except CoolwardError as error:
        raise CoolwardError(f"{case.policy} in {case.room}: {error}") from error
    detail = {"redline_c": score.redline_c, "hottest_rack_c": score.hottest_rack_c, **score.curves}
    setting = {"options": choice.options, "simulated": True, "detail": detail}
    return asdict(case) | score.summary(case.policy) | verdict | setting


def night_of(case: Case) -> Night:
    plant, seconds = case.plant(), case.hours * 3600
    site, workload = site_of(plant.layout, case.room), trace_of(case.workload).deal(plant.layout, case.seed)
    plan = draw(case.seed, plant, site, seconds)
    return Night(plan, case.plant, site, workload, case.seed, seconds, case.warm_up_hours * 3600)


def _play_night(case: Case, choice: PolicyChoice, model: Path | None) -> tuple[Score, Result]:
    night = night_of(case)
    return night.score, night.play(choice, registry(), model, case.without)


def _play_run(case: Case, choice: PolicyChoice, model: Path | None) -> tuple[Score, Result]:
    plant = for_policy(case.plant(), choice.name, registry())
    run = Run(
        plant,
        site_of(plant.layout, case.room),
        trace_of(case.workload),
        case.seed,
        case.hours * 3600,
        scenario=case.scenario,
        warm_up_s=case.warm_up_hours * 3600,
        without=case.without,
    )
    asyncio.run(run.play(run.installation(choice, model)))
    return run.score, {}
