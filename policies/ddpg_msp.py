"""`ddpg-msp`: the DQN paper's second rival. DDPG's actions are continuous."""

from coolward.plugins import Site, ThermalModel
from coolward.policies.agent import Agent, Controls


class DdpgMsp(Agent):
    """A DDPG actor moves each unit's supply by up to a step, at a fixed fan speed."""

    name = "ddpg-msp"

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        return Controls(site, fan_pct, table=None)
