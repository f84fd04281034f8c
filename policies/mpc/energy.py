"""What the units would draw after a move, from their ratings and, where there are meters, corrected by them."""

import math

import numpy as np
from scipy.optimize import nnls

from coolward.plugins import Array, Site
from coolward.plugins.physics import cooling_power_kw
from coolward.policies.mpc.load import Load
from coolward.policies.mpc.units import Units

# Scales on the parts of `_parts_kw`: as rated, and how far out they may be.
_RATED, _RATED_SD = np.array([1.0, 0, 1, 0]), np.array([0.5, 0.3, 0.5, 0.2])
_METER_SD = 0.05  # of one comparison with a meter, most of it heat on its way through the room
_METER_MEMORY_S = 3 * 86_400
_LEAST_METERED = 0.5
_NUDGE = 0.1


class Energy:
    def __init__(self, site: Site, units: Units, load: Load) -> None:
        self._cop, self._units, self._load = site.cop, units, load
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._scales = _RATED
        self._evidence = np.zeros((len(_RATED), len(_RATED) + 1))

    def compare(self, metered_kw: float, seconds: float) -> None:
        parts_kw = self._parts_kw(0 * self._units.settings[None])[0]
        # The meter of a chilled-water unit shows only its fans, and must not teach that cold air is free.
        if not metered_kw > _LEAST_METERED * (parts_kw @ _RATED):
            return
        expected_kw = parts_kw @ self._scales
        # A reading far from the expected one, as when a chiller trips, counts for little.
        row = np.r_[parts_kw, metered_kw] / math.hypot(_METER_SD * expected_kw, metered_kw - expected_kw)
        self._evidence = self._evidence * math.exp(-seconds / _METER_MEMORY_S) + np.outer(row[:-1], row)
        trust = _RATED_SD**-2
        root = np.linalg.cholesky(self._evidence[:, :-1] + np.diag(trust))
        self._scales = nnls(root.T, np.linalg.solve(root, self._evidence[:, -1] + trust * _RATED))[0]

    def power_kw(self, move: Array) -> float:
        return float(self._parts_kw(move[None])[0] @ self._scales)

    def shape(self) -> tuple[float, Array, Array]:
        """The power now, and its slope and curvature along each setting."""
        nudges = _NUDGE * np.eye(len(self._units.settings))
        power_kw = self._parts_kw(np.vstack([0 * nudges[0], nudges, -nudges])) @ self._scales
        up_kw, down_kw = (power_kw[1:] - power_kw[0]).reshape(2, -1)
        return power_kw[0], (up_kw - down_kw) / (2 * _NUDGE), (up_kw + down_kw) / _NUDGE**2

    def _parts_kw(self, moves: Array) -> Array:
        """Compressors and fans as rated, each beside a flatter curve: a CoP that stays the same, and a square law."""
        units = self._units
        supply_c, flow = units.after(moves)
        warmed_k = supply_c - units.heading_c
        # Warming one unit hands some of its heat to the units that share its racks.
        heat = flow * np.maximum(units.rise_k + warmed_k @ units.exchange.T - warmed_k, 0.1)
        heat_kw = self._load.hall_kw * heat / heat.sum(axis=1, keepdims=True)
        fan_pct = (units.settings + moves)[:, units.count :] * units.running
        compressors_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, 0, self._cop).sum(axis=1)
        total_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, self._fan_kw, self._cop).sum(axis=1)
        flat_kw = cooling_power_kw(heat_kw, np.array(22.0), fan_pct, 0, self._cop).sum(axis=1)
        square_kw = (fan_pct / 100) ** 2 @ self._fan_kw
        return np.stack([compressors_kw, flat_kw, total_kw - compressors_kw, square_kw], axis=1)
