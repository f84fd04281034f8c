"""Rooms as an agent meets them: its own observations, actions and rewards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from coolward.plugins import Array, PlantLayout, Site
from coolward.policies.agent import Controls, State
from coolward.policies.agent_file import Scaling
from coolward.policies.dqn_branch import EachUnit
from coolward.sim.environment import CoolingEnv

DISCOUNT = 0.9  # table 3
_REWARD_SCALE = 0.1  # brings the reward for a step of 0.5 K to 0.5
# For `dqn-branch`, in K of a unit's own supply: each K of the worst hot spot that it reaches, and each K² by which it
# strays from its neighbours, who must then take its heat or give it theirs.
_HOT_COST, _SPREAD_COST = 25.0, 0.6


def state_of(site: Site, observation: Array) -> State:
    racks, units = len(site.racks), len(site.cracs)
    return State(
        observation[:racks], observation[racks : 2 * racks], observation[-2 * units : -units], observation[-units:]
    )


def scaling_for(controls: Controls, layout: PlantLayout, sees_load: bool) -> Scaling:
    """Inlets matter most within a kelvin or two of the redline, so they count from there."""
    site = controls.site
    if isinstance(controls, EachUnit):
        return Scaling(centre=np.array([1, 1, 1, 1, 0, 0]), gain=np.ones(6))
    idle_kw, peak_kw, ones = np.array(layout.idle_kw), np.array(layout.peak_kw), np.ones(len(site.cracs))
    centre = State(site.redline_c - 2, (idle_kw + peak_kw) / 2, (site.redline_c.min() - 7) * ones, controls.fan_pct)
    gain = State(np.full(len(site.racks), 1 / 2), sees_load / peak_kw, ones / 3, ones / 20)
    return Scaling(centre=np.concatenate(centre), gain=np.concatenate(gain))


class Task(VecEnvWrapper):
    """To the learner, each agent in each room is one environment."""

    def __init__(self, rooms: Sequence[CoolingEnv], controls: Sequence[Controls], scaling: Scaling) -> None:
        first = controls[0]
        units = len(first.site.cracs)
        super().__init__(
            DummyVecEnv([lambda room=room: room for room in rooms]),  # type: ignore[misc]
            spaces.Box(-np.inf, np.inf, scaling.centre.shape),
            spaces.Box(-1, 1, (units,)) if first.table is None else spaces.Discrete(len(first.table)),
        )
        self._agents = units if isinstance(first, EachUnit) else 1
        self.num_envs = len(rooms) * self._agents
        self.controls, self.scaling = controls, scaling
        self.room_infos: list[dict[str, Any]] = []  # of the last step

    def reset(self) -> NDArray[Any]:
        return self._observe(self.venv.reset())

    def step_async(self, actions: NDArray[Any]) -> None:
        by_room = actions.reshape(len(self.controls), self._agents, *actions.shape[1:])
        moves = [each.moves(by_room[room], self._states[room]).ravel() for room, each in enumerate(self.controls)]
        self.venv.step_async(np.array(moves))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, self.room_infos = self.venv.step_wait()
        assert isinstance(observations, np.ndarray)
        lessons, infos = [], []
        for room, (controls, before, info) in enumerate(zip(self.controls, self._states, self.room_infos, strict=True)):
            after = state_of(controls.site, info["terminal_observation"] if dones[room] else observations[room])
            info["reward"] = rewards[room]
            lessons.append(_lesson(controls, before, after, rewards[room], info["hot_k"]))
            if dones[room]:
                last = self.scaling(controls.observe(after))
                infos += [{"terminal_observation": row, "TimeLimit.truncated": True} for row in last]
            else:
                infos += [{} for _ in range(self._agents)]
        return self._observe(observations), np.concatenate(lessons), dones.repeat(self._agents), infos

    def _observe(self, observations: Any) -> NDArray[Any]:
        self._states = [state_of(each.site, row) for each, row in zip(self.controls, observations, strict=True)]
        rows = [each.observe(state) for each, state in zip(self.controls, self._states, strict=True)]
        return self.scaling(np.concatenate(rows)).astype(np.float32)


def _lesson(controls: Controls, before: State, after: State, reward: float, hot_k: Array) -> Array:
    """Each agent's reward, shaped by a potential: the worth of holding the supply where it is for ever.

    That leaves the best policy as it was, and spares the network from finding a gain of 0.5 in values of 250.
    """
    if isinstance(controls, EachUnit):
        was_c, now_c = before.supply_c, after.supply_c
        hot = (controls.reach**2 * np.maximum(hot_k, 0)).max(axis=1)
        rewards = now_c - _SPREAD_COST * controls.lead_k(now_c) ** 2 - _HOT_COST * hot
    else:
        was_c, now_c, rewards = before.supply_c.mean(keepdims=True), after.supply_c.mean(keepdims=True), reward
    shaped: Array = _REWARD_SCALE * (rewards + (DISCOUNT * now_c - was_c) / (1 - DISCOUNT))
    return shaped
