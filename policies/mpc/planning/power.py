"""What the units would draw after a move, from their ratings and, where there are meters, corrected by them."""

import math

import numpy as np
from scipy.optimize import nnls

from coolward.plugins import Array, Site
from coolward.plugins.physics import cooling_power_kw
from coolward.policies.mpc.estimation.load import Load
from coolward.policies.mpc.estimation.units import Units
from coolward.policies.mpc.tuning import TUNING

# The prior mean and standard deviation of the scale on each term of `_parts_kw`.
_RATED, _RATED_SD = np.array([1.0, 0, 1, 0]), np.array([0.5, 0.3, 0.5, 0.2])
_DIFFERENCE = 0.1  # the step of the finite differences, in K or percent


class PowerModel:
    def __init__(self, site: Site, units: Units, load: Load) -> None:
        self._cop, self._units, self._load = site.cop, units, load
        self._fan_kw = np.array([crac.fan_kw for crac in site.cracs])
        self._scales = _RATED
        self._normal_equations = np.zeros((len(_RATED), len(_RATED) + 1))

    def calibrate(self, metered_kw: float, seconds: float) -> None:
        """Fits the scales to the meter, by non-negative least squares with forgetting."""
        parts_kw = self._parts_kw(0 * self._units.settings[None])[0]
        # The meter of a chilled-water unit shows only its fans, and would make cold air seem free.
        if not metered_kw > TUNING.min_metered_share * (parts_kw @ _RATED):
            return
        expected_kw = parts_kw @ self._scales
        # A reading far from the expected one, as when a chiller trips, counts for little.
        row = np.r_[parts_kw, metered_kw] / math.hypot(TUNING.meter_sd * expected_kw, metered_kw - expected_kw)
        self._normal_equations *= math.exp(-seconds / TUNING.meter_memory_s)
        self._normal_equations += np.outer(row[:-1], row)
        precision = _RATED_SD**-2
        root = np.linalg.cholesky(self._normal_equations[:, :-1] + np.diag(precision))
        self._scales = nnls(root.T, np.linalg.solve(root, self._normal_equations[:, -1] + precision * _RATED))[0]

    def after_kw(self, move: Array) -> float:
        return float(self._parts_kw(move[None])[0] @ self._scales)

    def derivatives(self) -> tuple[float, Array, Array]:
        """The power now, and its slope and curvature along each setting."""
        steps = _DIFFERENCE * np.eye(len(self._units.settings))
        power_kw = self._parts_kw(np.vstack([0 * steps[0], steps, -steps])) @ self._scales
        up_kw, down_kw = (power_kw[1:] - power_kw[0]).reshape(2, -1)
        return power_kw[0], (up_kw - down_kw) / (2 * _DIFFERENCE), (up_kw + down_kw) / _DIFFERENCE**2

    def _parts_kw(self, moves: Array) -> Array:
        """Four terms: compressors as rated and at a constant CoP, and fans as rated and by a square law."""
        units = self._units
        supply_c, flow = units.after(moves)
        warmed_k = supply_c - units.steady_c
        # Warming one unit hands some of its heat to the units that share its racks.
        heat = flow * np.maximum(units.rise_k + warmed_k @ units.return_gains.T - warmed_k, 0.1)
        heat_kw = self._load.hall_kw * heat / heat.sum(axis=1, keepdims=True)
        fan_pct = (units.settings + moves)[:, units.variables.fan] * units.running
        compressors_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, 0, self._cop).sum(axis=1)
        total_kw = cooling_power_kw(heat_kw, supply_c, fan_pct, self._fan_kw, self._cop).sum(axis=1)
        flat_kw = cooling_power_kw(heat_kw, np.array(22.0), fan_pct, 0, self._cop).sum(axis=1)
        square_kw = (fan_pct / 100) ** 2 @ self._fan_kw
        return np.stack([compressors_kw, flat_kw, total_kw - compressors_kw, square_kw], axis=1)
