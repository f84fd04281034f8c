"""`ppo-msp`: the DQN paper's first rival, with the same state and actions."""

from coolward.plugins import Site, ThermalModel
from coolward.policies.agent import Agent, Controls
from coolward.policies.dqn_msp import up_or_down_each


class PpoMsp(Agent):
    """A PPO actor moves each unit's supply up or down, at a fixed fan speed."""

    name = "ppo-msp"

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        return up_or_down_each(site, fan_pct)
