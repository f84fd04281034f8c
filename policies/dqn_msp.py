"""`dqn-msp`: the DQN paper's controller, with a setpoint for each unit."""

from itertools import product

import numpy as np

from coolward.plugins import CoolwardError, Site, ThermalModel
from coolward.policies.agent import Agent, Controls

_MOST_UNITS = 12  # 4,097 actions


def up_or_down_each(site: Site, fan_pct: float) -> Controls:
    """Every unit goes a step up or a step down, or else all stay: 17 actions for four units."""
    units = len(site.cracs)
    if units > _MOST_UNITS:
        raise CoolwardError(f"{units} units make 2^{units} actions, and the limit is 2^{_MOST_UNITS}. Use dqn-branch.")
    return Controls(site, fan_pct, np.array([*product((1, -1), repeat=units), (0,) * units], float))


class DqnMsp(Agent):
    """A deep Q-network moves each unit's supply up or down, at a fixed fan speed."""

    name = "dqn-msp"

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        return up_or_down_each(site, fan_pct)
