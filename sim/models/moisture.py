"""Inlet humidity for the physical model. Warming air leaves its dew point alone, so that is what is fitted."""

from typing import NamedTuple, Self

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import dew_point_c, relative_humidity_pct
from coolward.sim.models.flows import Flows


class Moisture(NamedTuple):
    centre: Array
    slopes: Array  # terms × inlets
    dew_c: Array  # each inlet's mean; NaN where it has no humidity sensor

    @classmethod
    def fit(cls, flows: Flows, setpoint_pct: Array, inlet_c: Array, humidity_pct: Array) -> Self:
        dew_c = np.ma.masked_invalid(dew_point_c(inlet_c, np.maximum(humidity_pct, 1)))
        terms = _terms(flows, setpoint_pct)
        centre, mean_c = terms.mean(axis=0), dew_c.mean(axis=0)
        terms -= centre
        slopes = np.linalg.solve(terms.T @ terms + 0.1 * np.eye(len(centre)), terms.T @ (dew_c - mean_c).filled(0))
        return cls(centre, slopes, mean_c.filled(np.nan))

    def humidity_pct(self, flows: Flows, setpoint_pct: Array, inlet_c: Array) -> Array:
        dew_c = self.dew_c + (_terms(flows, setpoint_pct) - self.centre) @ self.slopes
        return np.minimum(relative_humidity_pct(inlet_c, dew_c), 100)


def _terms(flows: Flows, setpoint_pct: Array) -> Array:
    """Water mixes as heat does, by the units' shares; a dew point goes with its logarithm; a cold coil dries."""
    water = np.fmax(setpoint_pct, 1)
    mixed = (flows.share * water).sum(axis=1, keepdims=True)
    uneven = flows.share * (water / mixed - 1) * flows.share.shape[1]
    return np.hstack([10 * np.log(mixed), 10 * uneven, flows.mixed_c, np.log(flows.load_per_flow)])
