"""One run of the benchmark."""

import asyncio
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from coolward.daemon.choice import parse_choice
from coolward.daemon.installation import PolicyChoice
from coolward.daemon.wiring import Signal
from coolward.plugins import CoolwardError, Plant, Registry
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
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
    def without(self) -> set[Signal]:
        return set() if self.rack_meters else {Signal.RACK_POWER}

    def plant(self) -> Plant:
        return open_room(self.room, self.seed, registry())

    def choice(self) -> PolicyChoice:
        """A policy that learns does so during the warm-up."""
        name, options = parse_choice(self.policy)
        fields = getattr(getattr(registry().load("policies", name), "Options", None), "model_fields", {})
        return PolicyChoice(name, {"learn_hours": self.warm_up_hours} | options if "learn_hours" in fields else options)


def play(case: Case, choice: PolicyChoice, model: Path | None) -> Result:
    plant = case.plant()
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
    try:
        asyncio.run(run.play(run.installation(choice, model)))
    except CoolwardError as error:
        raise CoolwardError(f"{case.policy} in {case.room}: {error}") from error
    detail = {"redline_c": plant.layout.redline_c, "hottest_rack_c": run.score.hottest_rack_c, **run.score.curves}
    return (
        asdict(case) | run.score.summary(case.policy) | {"options": choice.options, "simulated": True, "detail": detail}
    )
