"""`dqn-branch`: one small Q-network, run once for each unit, so that actions grow with the units, not as 2^units.

A unit sees the racks that it reaches and the units that share them, in terms that mean the same in any hall.
So one agent serves every site, and the site's thermal model says which unit reaches which rack.
"""

import numpy as np

from coolward.plugins import Array, Conditions, Site, ThermalModel
from coolward.policies.papers.agent import Agent, Controls, State

_MOVES = np.array([1, 0.2, 0, -0.2, -1])  # of the site's step
_REACHES = np.array([0.8, 0.5, 0.25])  # of a rack's strongest unit: how wide a unit looks for its hottest rack
_FAR_K = 4.0  # a rack with more headroom than this is just cool


class EachUnit(Controls):
    def __init__(self, site: Site, fan_pct: float, model: ThermalModel) -> None:
        super().__init__(site, fan_pct, _MOVES)
        self.shares = shares = _supply_shares(site, model, self.fan_pct)
        reach = shares / shares.max(axis=0)
        self._within = reach >= np.minimum(_REACHES[:, None, None], reach.max(axis=1, keepdims=True))
        overlap = shares @ shares.T
        self._neighbours = overlap / overlap.sum(axis=1, keepdims=True)

    def lead_k(self, supply_c: Array) -> Array:
        """How much warmer each unit blows than the air around its racks."""
        lead_k: Array = supply_c - self._neighbours @ supply_c
        return lead_k

    def observe(self, state: State) -> Array:
        headroom_k = np.minimum(self.site.redline_c - state.rack_c, _FAR_K)
        nearby_k = np.where(self._within, headroom_k, _FAR_K).min(axis=2)
        hall_k = np.full(len(state.supply_c), headroom_k.min())
        return np.array([*nearby_k, hall_k, self.lead_k(state.supply_c), (state.fan_pct - self.fan_pct) / 10]).T


def _supply_shares(site: Site, model: ThermalModel, fan_pct: Array) -> Array:
    """Units × racks: the share of each rack's air that the model traces to each unit."""
    units = len(site.cracs)
    supply_c = site.redline_c.min() - 6 + np.vstack([np.eye(units), -np.eye(units)])
    inlet_c = model.predict(Conditions(supply_c, np.tile(fan_pct, (2 * units, 1)))).inlet_c
    firsts = np.cumsum([0, *(rack.inlets for rack in site.racks[:-1])])
    rise_k = np.maximum(np.add.reduceat(inlet_c[:units] - inlet_c[units:], firsts, axis=1), 1e-6)
    shares: Array = rise_k / rise_k.sum(axis=0)
    return shares


class DqnBranch(Agent):
    """Cooperating Q-learners with shared weights, one for each unit, move the supplies at a fixed fan speed."""

    name = "dqn-branch"
    needs_model = True

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        assert model is not None
        return EachUnit(site, fan_pct, model)
