"""Rooms in which a unit can be lost or can wear, whatever their physics."""

import numpy as np

from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from support.plenum_room import PlenumRoom


class BreakablePlenum(PlenumRoom):
    """A stopped unit's fan runs down to a trickle."""

    _stopped = False

    def break_units(self, stopped, uncooled):
        self._stopped = np.array(stopped)

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        return super().step(supply_c, np.where(self._stopped, 0.1, fan_pct), rack_kw, seconds)

    def settle(self, supply_c, fan_pct, rack_kw):
        """The steel is not waited for."""
        for _ in range(3):
            self._steel_c = self._air_c.copy()
            state = self.step(supply_c, fan_pct, rack_kw, 450)
        return state


class Wearing:
    """`air` is the share of its air that each unit still moves, and `warm_k` how much warmer than asked it runs."""

    def __init__(self, plant):
        self._plant, self.layout = plant, plant.layout
        self.air, self.warm_k = np.ones(plant.layout.cracs), np.zeros(plant.layout.cracs)

    def step(self, supply_c, fan_pct, rack_kw, seconds, **humidity):
        return self._plant.step(supply_c + self.warm_k, fan_pct * self.air, rack_kw, seconds, **humidity)


def room(name, seed):
    kind, _, size = name.partition(":")
    return BreakablePlenum(seed, size) if kind == "plenum" else open_room(name, seed, Registry())
