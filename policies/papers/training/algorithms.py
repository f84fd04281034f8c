"""The DQN paper's three algorithms, with its settings."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from stable_baselines3 import DDPG, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.noise import NormalActionNoise
from torch import nn

from coolward.policies.papers.training.task import Task
from coolward.sim.environment import EPISODE_STEPS

_UPDATES = 2  # of a Q-network, for each step of all the rooms
_ACTOR_RATE, _CRITIC_RATE = 0.01, 0.02
_NETWORK = {"net_arch": [64, 64], "activation_fn": nn.ReLU, "optimizer_kwargs": {"fused": True}}


class Learner(NamedTuple):
    algorithm: BaseAlgorithm
    actor: nn.Sequential  # from scaled observations to each action's score or, if they are continuous, the actions
    near_tie: float = 0  # a lead in score that could be mere error


class _OwnRates:
    """Stable-Baselines3 has one learning rate, and would put it back before every update."""

    def _update_learning_rate(self, optimizers: Any) -> None:
        pass


class _Ppo(_OwnRates, PPO):
    pass


class _Ddpg(_OwnRates, DDPG):
    pass


def dqn(task: Task, seed: int) -> Learner:
    """Table 3. Its ε is the chance of the greedy action: from 0.4, by 0.002 an episode, to 0.95 at 275 of 300."""
    algorithm = DQN(
        "MlpPolicy",
        task,
        learning_rate=0.001,
        gamma=task.discount,
        buffer_size=3000 * task.agents,
        batch_size=32 * task.agents,
        target_update_interval=100 * task.num_envs // _UPDATES,  # every 100 updates
        exploration_initial_eps=1 - 0.4,
        exploration_final_eps=1 - 0.95,
        exploration_fraction=275 / 300,
        train_freq=1,
        gradient_steps=_UPDATES,
        policy_kwargs=dict(_NETWORK),
        seed=seed,
        device="cpu",
    )
    algorithm.policy.optimizer.param_groups[0]["weight_decay"] = task.q_decay
    return Learner(algorithm, algorithm.q_net.q_net, near_tie=0.1)


def ppo(task: Task, seed: int) -> Learner:
    algorithm = _Ppo(
        "MlpPolicy",
        task,
        gamma=task.discount,
        clip_range=0.2,
        n_steps=EPISODE_STEPS,
        batch_size=EPISODE_STEPS,
        policy_kwargs=dict(_NETWORK),
        seed=seed,
        device="cpu",
    )
    policy = algorithm.policy
    actor = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
    critic = nn.Sequential(policy.mlp_extractor.value_net, policy.value_net)
    rates = [{"params": actor.parameters(), "lr": _ACTOR_RATE}, {"params": critic.parameters(), "lr": _CRITIC_RATE}]
    policy.optimizer = policy.optimizer_class(rates, **policy.optimizer_kwargs)
    return Learner(algorithm, actor, near_tie=1)


def ddpg(task: Task, seed: int) -> Learner:
    units = len(task.controls[0].site.cracs)
    algorithm = _Ddpg(
        "MlpPolicy",
        task,
        learning_rate=_ACTOR_RATE,
        gamma=task.discount,
        buffer_size=50_000,
        batch_size=128,
        learning_starts=2000,
        action_noise=NormalActionNoise(np.zeros(units), np.full(units, 0.3)),
        policy_kwargs=dict(_NETWORK),
        seed=seed,
        device="cpu",
    )
    # At the paper's rate the actor's tanh saturates for good, unless its weights decay.
    algorithm.actor.optimizer.param_groups[0]["weight_decay"] = 1e-3
    algorithm.critic.optimizer.param_groups[0]["lr"] = _CRITIC_RATE
    return Learner(algorithm, algorithm.actor.mu)


LEARNERS: dict[str, Callable[[Task, int], Learner]] = {"dqn": dqn, "ppo": ppo, "ddpg": ddpg}
