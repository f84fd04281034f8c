"""The DQN paper's four agents: its controller `dqn-msp`, its baseline `dqn-ssp`, and `ppo-msp` and `ddpg-msp`."""

from itertools import product

import numpy as np

from coolward.plugins import CoolwardError, Site, ThermalModel
from coolward.policies.papers.agent import Agent, Controls

_MOST_UNITS = 12  # 4,097 actions


def _up_or_down_each(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
    """Every unit goes a step up or a step down, or else all stay: 17 actions for four units."""
    units = len(site.cracs)
    if units > _MOST_UNITS:
        raise CoolwardError(f"{units} units make 2^{units} actions, and the limit is 2^{_MOST_UNITS}. Use dqn-branch.")
    return Controls(site, fan_pct, np.array([*product((1, -1), repeat=units), (0,) * units], float))


class DqnMsp(Agent):
    """A deep Q-network moves each unit's supply up or down, at a fixed fan speed."""

    name = "dqn-msp"
    controls = staticmethod(_up_or_down_each)


class PpoMsp(Agent):
    """A PPO actor moves each unit's supply up or down, at a fixed fan speed."""

    name = "ppo-msp"
    controls = staticmethod(_up_or_down_each)


class DqnSsp(Agent):
    """A deep Q-network moves all supplies up or down together, at a fixed fan speed."""

    name = "dqn-ssp"

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        return Controls(site, fan_pct, np.outer([1, -1, 0], np.ones(len(site.cracs))))


class DdpgMsp(Agent):
    """A DDPG actor moves each unit's supply by up to a step, at a fixed fan speed."""

    name = "ddpg-msp"
