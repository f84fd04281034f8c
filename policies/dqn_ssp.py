"""`dqn-ssp`: the DQN paper's baseline, with one setpoint for all units."""

import numpy as np

from coolward.plugins import Site, ThermalModel
from coolward.policies.agent import Agent, Controls


class DqnSsp(Agent):
    """A deep Q-network moves all supplies up or down together, at a fixed fan speed."""

    name = "dqn-ssp"

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        return Controls(site, fan_pct, np.outer([1, -1, 0], np.ones(len(site.cracs))))
