"""Runs the episodes, and keeps the network that does best on trial days."""

import copy
import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs

from coolward.policies.papers.training.algorithms import Learner
from coolward.policies.papers.training.task import Task
from coolward.sim.environment import EPISODE_STEPS

_TRIAL_SEED = 2**31  # beyond every training seed


class Episode(NamedTuple):
    reward: float
    cooling_kwh: float


class Trial(NamedTuple):
    """The mean of a few episodes with no exploration."""

    cost: float  # the energy, raised for every step that had a hot spot
    cooling_kwh: float
    headroom_k: float  # the least, under the redline

    @property
    def verdict(self) -> str:
        if self.headroom_k > 0:
            return f"every inlet stayed {self.headroom_k:.1f} K under its redline"
        return f"an inlet went {-self.headroom_k:.1f} K over its redline, so train for longer, or with faster fans"


class Trainer(BaseCallback):
    def __init__(self, learner: Learner, task: Task, trial_task: Task, after_episode: Callable[[], object]) -> None:
        super().__init__()
        self._learner, self._task, self._trial_task, self._after_episode = learner, task, trial_task, after_episode
        self._sums = np.zeros((len(task.controls), len(Episode._fields)))
        self.episodes: list[Episode] = []
        self.actor = learner.actor
        self.best = Trial(math.inf, math.inf, math.inf)

    def train(self, rounds: int) -> None:
        """In a round, each room plays one episode. After the first third, a trial follows every round."""
        torch.set_num_threads(1)
        self._first_trial = rounds // 3 * EPISODE_STEPS
        self._learner.algorithm.set_logger(Logger(None, []))
        self._learner.algorithm.learn(rounds * EPISODE_STEPS * self._task.num_envs, self)
        self._trim()

    def _on_step(self) -> bool:
        self._sums += [(info["reward"], info["cooling_kwh"]) for info in self._task.room_infos]
        if self.n_calls % EPISODE_STEPS:
            return True
        for sums in self._sums:
            self.episodes.append(Episode(*sums))
            self._after_episode()
        self._sums[:] = 0
        if self.n_calls > self._first_trial:
            self._keep_if_best(self._learner.actor)
        return True

    @torch.no_grad()
    def _trim(self) -> None:
        """Tries two changes of bias on the best network.

        An offset on the inlets brings every algorithm equally near the redline, where each would stop by its own
        errors. And a near tie may go to moving all units together: equation 17 is blind to what uneven supplies cost.
        """
        best, controls = self.actor, self._task.controls[0]
        racks, table = len(controls.site.racks), controls.table
        uneven = table is not None and table.ndim == 2 and np.ptp(table, axis=1) > 0
        ties = (0, self._learner.near_tie) if np.any(uneven) else (0,)
        for offset_k, tie in product(self._task.offsets_k, ties):
            actor = copy.deepcopy(best)
            first, *_, last = (layer for layer in actor if isinstance(layer, torch.nn.Linear))
            first.bias.sub_(first.weight[:, :racks] @ torch.tensor(offset_k * self._task.scaling.gain[:racks]).float())
            last.bias.sub_(tie * torch.tensor(uneven))
            self._keep_if_best(actor)

    def _keep_if_best(self, actor: torch.nn.Sequential) -> None:
        if (trial := self._try(actor)).cost < self.best.cost:
            self.best, self.actor = trial, copy.deepcopy(actor)

    @torch.no_grad()
    def _try(self, actor: torch.nn.Sequential) -> Trial:
        """The same days each time, of which half roam."""
        task = self._trial_task
        task.seed(_TRIAL_SEED)
        task.set_options([{"roam": room % 2 == 0} for room in range(len(task.controls))])
        observations: VecEnvObs = task.reset()
        steps = []
        for _ in range(EPISODE_STEPS):
            outputs = actor(torch.as_tensor(observations)).numpy()
            observations = task.step(task.controls[0].choose(outputs))[0]
            steps += [
                (info["cooling_kwh"], max(info["hot_k"].max(), 0), info["headroom_k"]) for info in task.room_infos
            ]
        kwh, hot_k, headroom_k = np.array(steps).T
        cooling_kwh = kwh.mean() * EPISODE_STEPS
        return Trial(cooling_kwh * (1 + np.mean(hot_k**2)), cooling_kwh, headroom_k.min())
