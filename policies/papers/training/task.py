"""Rooms as an agent meets them: its own observations, actions and rewards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from coolward.plugins import Array, PlantLayout, Site
from coolward.policies.papers.agent import Controls, State
from coolward.policies.papers.agent_file import Scaling
from coolward.policies.papers.dqn_branch import EachUnit
from coolward.sim.environment import CoolingEnv


class Task(VecEnvWrapper):
    """The papers' task, with one agent in each room. To the learner, each agent is one environment."""

    discount = 0.9  # table 3
    q_decay = 3e-4  # of a Q-network's weights: its memory holds so few days that it would learn their loads by heart
    offsets_k: tuple[float, ...] = tuple(np.arange(-2, 10) / 10)  # to try on the trained agent's inlets

    def __init__(self, rooms: Sequence[CoolingEnv], controls: Sequence[Controls], scaling: Scaling) -> None:
        table, units = controls[0].table, len(controls[0].site.cracs)
        super().__init__(
            DummyVecEnv([lambda room=room: room for room in rooms]),  # type: ignore[misc]
            spaces.Box(-np.inf, np.inf, scaling.centre.shape),
            spaces.Box(-1, 1, (units,)) if table is None else spaces.Discrete(len(table)),
        )
        self.agents = units if isinstance(controls[0], EachUnit) else 1  # in a room
        self.num_envs = len(rooms) * self.agents
        self.controls, self.scaling = controls, scaling
        self.room_infos: list[dict[str, Any]] = []  # of the last step

    @staticmethod
    def scaling_for(controls: Controls, layout: PlantLayout, sees_load: bool) -> Scaling:
        """Inlets matter most within a kelvin or two of the redline, so they count from there."""
        site = controls.site
        idle_kw, peak_kw = np.array([layout.idle_kw, layout.peak_kw])[:, layout.sensed_racks]
        ones = np.ones(len(site.cracs))
        centre = State(site.redline_c - 2, (idle_kw + peak_kw) / 2, (site.redline_c.min() - 7) * ones, controls.fan_pct)
        gain = State(np.full(len(site.racks), 1 / 2), sees_load / np.maximum(peak_kw, 1), ones / 3, ones / 20)
        return Scaling(centre=np.concatenate(centre), gain=np.concatenate(gain))

    def shaped_rewards(self, controls: Controls, was_c: Array, now_c: Array, info: dict[str, Any]) -> Array:
        """Equation 17's reward, shaped by a potential: the worth of holding the supply where it is for ever.

        That leaves the best policy as it was, and spares the network from finding a gain of 0.5 in values of 250.
        """
        shaping = (self.discount * now_c.mean() - was_c.mean()) / (1 - self.discount)
        return np.array([0.1 * (info["reward"] + shaping)])

    def reset(self) -> NDArray[Any]:
        return self._observe(self.venv.reset())

    def step_async(self, actions: NDArray[Any]) -> None:
        by_room = actions.reshape(len(self.controls), self.agents, *actions.shape[1:])
        moves = [each.moves(by_room[room], self._states[room]).ravel() for room, each in enumerate(self.controls)]
        self.venv.step_async(np.array(moves))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, self.room_infos = self.venv.step_wait()
        assert isinstance(observations, np.ndarray)
        shaped_rewards, infos = [], []
        for room, (controls, info) in enumerate(zip(self.controls, self.room_infos, strict=True)):
            info["reward"] = rewards[room]
            after = _state_of(controls.site, info["terminal_observation"] if dones[room] else observations[room])
            shaped_rewards.append(self.shaped_rewards(controls, self._states[room].supply_c, after.supply_c, info))
            if dones[room]:
                last = self.scaling(controls.observe(after))
                infos += [{"terminal_observation": row, "TimeLimit.truncated": True} for row in last]
            else:
                infos += [{} for _ in range(self.agents)]
        return self._observe(observations), np.concatenate(shaped_rewards), dones.repeat(self.agents), infos

    def _observe(self, observations: Any) -> NDArray[Any]:
        self._states = [_state_of(each.site, row) for each, row in zip(self.controls, observations, strict=True)]
        rows = [each.observe(state) for each, state in zip(self.controls, self._states, strict=True)]
        return self.scaling(np.concatenate(rows)).astype(np.float32)


class UnitTask(Task):
    """`dqn-branch`'s task, with an agent for each unit."""

    discount = 0.5  # what comes later is mostly the other units' doing
    q_decay = 0.0
    offsets_k = ()

    # In K of a unit's own supply, for each K².
    _HOT_COST = 10.0  # of each hot spot
    _LEAD_COST = 0.33  # of straying from the neighbours, since the colder unit takes the heat
    _MOVE_COST = 1.2  # of the move, since the neighbours often make it too
    _EARLY_K = 0.1  # a cost that grows as a square must start this much before the hot spot

    @staticmethod
    def scaling_for(controls: Controls, layout: PlantLayout, sees_load: bool) -> Scaling:
        return Scaling(centre=np.array([1, 1, 1, 1, 0, 0]), gain=np.ones(6))

    def shaped_rewards(self, controls: Controls, was_c: Array, now_c: Array, info: dict[str, Any]) -> Array:
        """The difference that each unit's own move made to the hall.

        Under a shared reward none of them would cool, since the others take up the headroom that it makes.
        """
        assert isinstance(controls, EachUnit)
        move_k, hot_k = now_c - was_c, info["hot_k"] + self._EARLY_K
        unmoved_k = hot_k - controls.shares * move_k[:, None]
        heating = np.sum(np.maximum(hot_k, 0) ** 2 - np.maximum(unmoved_k, 0) ** 2, axis=1)
        straying = move_k * (controls.lead_k(now_c) + controls.lead_k(was_c))
        gain_k: Array = move_k - self._HOT_COST * heating - self._LEAD_COST * straying - self._MOVE_COST * move_k**2
        return 3 * gain_k


def _state_of(site: Site, observation: Array) -> State:
    edge = 2 * len(site.racks)
    return State(*observation[:edge].reshape(2, -1), *observation[edge:].reshape(2, -1))
