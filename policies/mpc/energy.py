"""What the units would draw after a move, from their ratings and, where there are meters, corrected by them."""

import math

import numpy as np

from coolward.plugins import Array, Site
from coolward.plugins.physics import cooling_power_kw
from coolward.policies.mpc.load import Load
from coolward.policies.mpc.units import Units

_RATING_SD = 0.5  # how far the fan ratings and the CoP curve may be out
_METER_SD = 0.1  # of one comparison with a meter, most of it heat on its way through the room
_METER_MEMORY_S = 3 * 86_400
_NUDGE = 0.1


class Energy:
    def __init__(self, site: Site, units: Units, load: Load) -> None:
        self._cop, self._units, self._load = site.cop, units, load
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._scales = np.ones(2)  # on the compressors' power and on the fans'
        self._evidence = np.zeros((2, 3))

    def compare(self, metered_kw: float, seconds: float) -> None:
        if not metered_kw > 0:
            return
        row = np.r_[self._parts_kw(0 * self._units.settings[None])[0], metered_kw] / metered_kw / _METER_SD
        self._evidence = self._evidence * math.exp(-seconds / _METER_MEMORY_S) + np.outer(row[:2], row)
        trust = _RATING_SD**-2
        self._scales = np.linalg.solve(self._evidence[:, :2] + trust * np.eye(2), self._evidence[:, 2] + trust).clip(
            0.1
        )

    def power_kw(self, move: Array) -> float:
        return float(self._parts_kw(move[None])[0] @ self._scales)

    def shape(self) -> tuple[float, Array, Array]:
        """The power now, and its slope and curvature along each setting."""
        nudges = _NUDGE * np.eye(len(self._units.settings))
        power_kw = self._parts_kw(np.vstack([0 * nudges[0], nudges, -nudges])) @ self._scales
        up_kw, down_kw = (power_kw[1:] - power_kw[0]).reshape(2, -1)
        return power_kw[0], (up_kw - down_kw) / (2 * _NUDGE), (up_kw + down_kw) / _NUDGE**2

    def _parts_kw(self, moves: Array) -> Array:
        units = self._units
        supply_c, flow = units.after(moves)
        warmed_k = supply_c - units.heading_c
        # Warming one unit hands some of its heat to the units that share its racks.
        heat = flow * np.maximum(units.rise_k + warmed_k @ units.exchange.T - warmed_k, 0.1)
        heat_kw = self._load.hall_kw * heat / heat.sum(axis=1, keepdims=True)
        fan_pct = (units.settings + moves)[:, units.count :] * units.running
        compressors_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, 0, self._cop).sum(axis=1)
        total_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, self._fan_kw, self._cop).sum(axis=1)
        return np.stack([compressors_kw, total_kw - compressors_kw], axis=1)
