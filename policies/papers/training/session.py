"""Puts a policy, its rooms and its algorithm together."""

import math
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from coolward.plugins import Plant, Registry, Site, ThermalModel
from coolward.plugins.model_file import load_model
from coolward.policies.papers.agent import Agent
from coolward.policies.papers.agent_file import Card, TrainingRoom
from coolward.policies.papers.dqn_branch import DqnBranch
from coolward.policies.papers.training.algorithms import LEARNERS
from coolward.policies.papers.training.task import Task, UnitTask
from coolward.policies.papers.training.trainer import Coach
from coolward.sim.environment import CoolingEnv
from coolward.sim.model_room import ModelRoom
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.models import model_for
from coolward.sim.workload import Trace

_ROOMS = 4  # played side by side


class Ground(NamedTuple):
    build: Callable[[], Plant]
    site: Site
    model: ThermalModel | None


def site_grounds(path: Path, registry: Registry) -> list[Ground]:
    room = ModelRoom.of_site_file(path, registry)
    return [Ground(lambda: room, room.site, room.model)] * _ROOMS


def simulated_grounds(policy: type[Agent], room: str, seed: int, registry: Registry) -> list[Ground]:
    """An agent that is to fit any hall meets those of the next few seeds too."""
    grounds = []
    for index in range(_ROOMS):
        build = partial(open_room, room, seed + index if policy is DqnBranch else seed, registry)
        site = site_of(build().layout, room)
        with tempfile.TemporaryDirectory() as folder:
            path = model_for(policy.name, room, site, build, Path(folder, "model"), registry)
            grounds.append(Ground(build, site, load_model(path, registry) if path else None))
    return grounds


class Session:
    def __init__(
        self, policy: type[Agent], grounds: Sequence[Ground], traces: Sequence[Trace], fan_pct: float, seed: int
    ) -> None:
        self._policy, self._grounds, self._traces, self._fan_pct, self._seed = policy, grounds, traces, fan_pct, seed
        self._controls = [policy.controls(ground.site, fan_pct, ground.model) for ground in grounds]
        plant = grounds[0].build()
        self._kind = UnitTask if policy is DqnBranch else Task
        self._scaling = self._kind.scaling_for(
            self._controls[0], plant.layout, sees_load=not isinstance(plant, ModelRoom)
        )

    def played(self, episodes: int) -> int:
        return math.ceil(episodes / len(self._grounds)) * len(self._grounds)

    def train(self, episodes: int, after_episode: Callable[[], object]) -> Coach:
        task = self._task()
        algorithm, _, _ = self._policy.name.partition("-")
        coach = Coach(LEARNERS[algorithm](task, self._seed), task, self._task(), after_episode)
        coach.train(self.played(episodes) // len(self._grounds))
        return coach

    def card(self, command: str) -> Card:
        room = None if self._policy is DqnBranch else TrainingRoom.of(self._grounds[0].site)
        return Card(policy=self._policy.name, command=command, scaling=self._scaling, fan_pct=self._fan_pct, room=room)

    def _task(self) -> Task:
        rooms = [CoolingEnv(ground.build, ground.site, self._traces) for ground in self._grounds]
        return self._kind(rooms, self._controls, self._scaling)
