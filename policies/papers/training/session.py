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
from coolward.policies.papers.training.trainer import Trainer
from coolward.sim.environment import CoolingEnv
from coolward.sim.model_room import ModelRoom
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.models import model_for
from coolward.sim.workload import Trace

_ROOMS = 4  # played side by side


class RoomSetup(NamedTuple):
    build: Callable[[], Plant]
    site: Site
    model: ThermalModel | None


def site_setups(path: Path, registry: Registry) -> list[RoomSetup]:
    room = ModelRoom.of_site_file(path, registry)
    return [RoomSetup(lambda: room, room.site, room.model)] * _ROOMS


def simulated_setups(policy: type[Agent], room: str, seed: int, registry: Registry) -> list[RoomSetup]:
    """An agent that is to fit any hall meets those of the next few seeds too."""
    setups = []
    for index in range(_ROOMS):
        build = partial(open_room, room, seed + index if policy is DqnBranch else seed, registry)
        site = site_of(build().layout, room)
        with tempfile.TemporaryDirectory() as folder:
            path = model_for(policy.name, room, site, build, Path(folder, "model"), registry)
            setups.append(RoomSetup(build, site, load_model(path, registry) if path else None))
    return setups


class Session:
    def __init__(
        self, policy: type[Agent], setups: Sequence[RoomSetup], traces: Sequence[Trace], fan_pct: float, seed: int
    ) -> None:
        self._policy, self._setups, self._traces, self._fan_pct, self._seed = policy, setups, traces, fan_pct, seed
        self._controls = [policy.controls(setup.site, fan_pct, setup.model) for setup in setups]
        plant = setups[0].build()
        self._kind = UnitTask if policy is DqnBranch else Task
        self._scaling = self._kind.scaling_for(
            self._controls[0], plant.layout, sees_load=not isinstance(plant, ModelRoom)
        )

    def played(self, episodes: int) -> int:
        return math.ceil(episodes / len(self._setups)) * len(self._setups)

    def train(self, episodes: int, after_episode: Callable[[], object]) -> Trainer:
        task = self._task()
        algorithm, _, _ = self._policy.name.partition("-")
        trainer = Trainer(LEARNERS[algorithm](task, self._seed), task, self._task(), after_episode)
        trainer.train(self.played(episodes) // len(self._setups))
        return trainer

    def card(self, command: str) -> Card:
        room = None if self._policy is DqnBranch else TrainingRoom.of(self._setups[0].site)
        return Card(policy=self._policy.name, command=command, scaling=self._scaling, fan_pct=self._fan_pct, room=room)

    def _task(self) -> Task:
        rooms = [CoolingEnv(setup.build, setup.site, self._traces) for setup in self._setups]
        return self._kind(rooms, self._controls, self._scaling)
