"""Each rack's hottest inlet, as a mixture of the units' supply air plus recirculated heat. See docs/develop/mpc.md.

A rack's parameters are one row: the scalars below, then for each unit the logit of its share of the mixture, the logit
of its share of the airflow, and a slope for its imbalance. The constants here define what stored parameters mean.
"""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array

OFFSET, GAIN, LOG_RISE, LOG_STEEPNESS, HALL_LOAD, OWN_LOAD, NEAR_LOAD, LOG_LAG = range(8)
SCALARS = 8
NOMINAL_FLOW = 0.6  # the share of full flow at which `LOG_RISE` is stated
NOMINAL_SUPPLY_C = 22.0  # the supply temperature about which `GAIN` acts
KNEE_K = 6.0  # recirculation grows exponentially up to about this rise, and in a straight line beyond it

# The mean and standard deviation of each scalar before anything is measured. They are wide on purpose.
_PRIOR = np.array([(0.3, 1.5), (1, 0.05), (1.0, 1.5), (1.0, 0.5), (0, 1), (0.2, 0.7), (0.5, 1), (np.log(120), 0.6)])
_LOGIT_SD = 1.5  # shares are log-normal: a few units matter much, and most little
_AIR_FOLLOWS_MIXTURE = 0.7  # a plenum spreads pressure further than it spreads temperature
_AIR_LOGIT_SD = 0.7
_BALANCE_SD = 3.0  # divided by the square root of the number of units


class Inputs(NamedTuple):
    """What acts on the racks, in each of several samples."""

    supply_c: Array  # samples × units
    flow: Array  # samples × units, as a share of the mean unit's full flow
    imbalance: Array  # samples × units: see `imbalance`
    hall_load: Array  # samples: the log of the hall's load over its reference
    own_load: Array  # racks × samples: the log of a rack's share of the load over its reference
    near_load: Array  # racks × samples: the same for the racks that share its units


def prior(units: int) -> tuple[Array, Array]:
    """The mean and the precision matrix of one rack's parameters."""
    precision = np.diag(
        np.r_[
            _PRIOR[:, 1] ** -2, np.full(units, _LOGIT_SD**-2), np.zeros(units), np.full(units, units / _BALANCE_SD**2)
        ]
    )
    departure = np.hstack([-_AIR_FOLLOWS_MIXTURE * np.eye(units), np.eye(units)]) / _AIR_LOGIT_SD
    precision[SCALARS:-units, SCALARS:-units] += departure.T @ departure
    return np.r_[_PRIOR[:, 0], np.zeros(3 * units)], precision


def imbalance(flow: Array) -> Array:
    """Each unit's flow over the mean, less 1. Where jets meet, one faster fan can warm a rack."""
    return np.asarray(flow * (flow.shape[1] / flow.sum(axis=1, keepdims=True)) - 1)


def _rise_k(exponent: Array) -> Array:
    return np.asarray(KNEE_K * np.log1p(np.exp(np.minimum(exponent, 50)) / KNEE_K))


class _Terms(NamedTuple):
    """Each is racks × samples."""

    mixed_flow: Array
    mixture_c: Array
    air: Array
    shortage: Array  # the log of load over air
    exponent: Array
    rise_k: Array
    inlet_c: Array

    @property
    def growth_k(self) -> Array:
        """The rise's derivative by its exponent."""
        return -KNEE_K * np.expm1(-self.rise_k / KNEE_K)


class InletModel:
    def __init__(self, parameters: Array) -> None:
        self.parameters = parameters
        of_units = parameters[:, SCALARS:].reshape(len(parameters), 3, -1)
        logits, self._balance = of_units[:, :2], of_units[:, 2].copy()
        shares = np.exp(logits - logits.max(axis=2, keepdims=True))
        shares /= shares.sum(axis=2, keepdims=True)
        self.mixture, self.air = shares[:, 0].copy(), shares[:, 1].copy()
        self.lag_s: Array = np.exp(parameters[:, LOG_LAG])
        self.mean_lag_s = float(np.exp(parameters[:, LOG_LAG].mean()))
        self._scalars = parameters[:, :SCALARS].T[..., None].copy()
        self._steepness = np.exp(self._scalars[LOG_STEEPNESS])

    def near_load(self, own_load: Array) -> Array:
        return np.asarray(self.air @ (self.air.T @ own_load / self.air.sum(axis=0)[:, None]))

    def steady_c(self, inputs: Inputs) -> Array:
        """Racks × samples."""
        return self._terms(inputs).inlet_c

    def slopes(self, inputs: Inputs) -> tuple[Array, Array, Array]:
        """Derivatives in one sample: by each unit's supply and flow (racks × units), and by the hall's load (racks)."""
        terms = self._terms(inputs)
        weight = self._scalars[GAIN] * self.mixture / terms.mixed_flow
        by_flow = weight * (inputs.supply_c - terms.mixture_c) + terms.growth_k * self._exponent_by_flow(inputs, terms)
        by_load = terms.growth_k * np.maximum(self._steepness + self._scalars[HALL_LOAD], 0)
        return weight * inputs.flow, by_flow, by_load[:, 0]

    def by_own_load_k(self, inputs: Inputs, share: Array) -> Array:
        """The derivative by the log of a rack's own load, which is this `share` of the hall's."""
        scalars, nearness = self._scalars[..., 0], (self.air**2 / self.air.sum(axis=0)).sum(axis=1)
        by_share = scalars[OWN_LOAD] * (1 - share) + scalars[NEAR_LOAD] * (nearness - share)
        return np.asarray(self._terms(inputs).growth_k[:, 0] * by_share + self.slopes(inputs)[2] * share)

    def jacobian(self, inputs: Inputs) -> Array:
        """Racks × parameters × samples. The lag does not move a steady state, so its row is zero."""
        terms, units = self._terms(inputs), self.air.shape[1]
        growth_k, flow = terms.growth_k, inputs.flow.T
        by = np.zeros((*self.parameters.shape, len(inputs.flow)))
        by[:, OFFSET] = 1
        by[:, GAIN] = terms.mixture_c - NOMINAL_SUPPLY_C
        by[:, LOG_RISE] = growth_k
        by[:, LOG_STEEPNESS] = growth_k * self._steepness * terms.shortage
        by[:, HALL_LOAD] = growth_k * inputs.hall_load
        by[:, OWN_LOAD] = growth_k * inputs.own_load
        by[:, NEAR_LOAD] = growth_k * inputs.near_load
        weight = self.mixture[..., None] * flow * (self._scalars[GAIN] / terms.mixed_flow)[:, None]
        by[:, SCALARS : SCALARS + units] = weight * (inputs.supply_c.T - terms.mixture_c[:, None])
        by[:, -units:] = growth_k[:, None] * inputs.imbalance.T
        by[:, -2 * units : -units] = (
            self.air[..., None] * (1 - flow / terms.air[:, None]) * (growth_k * self._steepness)[:, None]
        )
        return by

    def _exponent_by_flow(self, inputs: Inputs, terms: _Terms) -> Array:
        balance = self._balance - self._balance @ inputs.flow.T / inputs.flow.sum()
        return np.asarray(balance / inputs.flow.mean() - self._steepness * self.air / terms.air)

    def _terms(self, inputs: Inputs) -> _Terms:
        scalars = self._scalars
        mixed_flow = self.mixture @ inputs.flow.T
        mixture_c = self.mixture @ (inputs.flow * inputs.supply_c).T / mixed_flow
        air = self.air @ inputs.flow.T
        shortage = inputs.hall_load - np.log(air / NOMINAL_FLOW)
        exponent = (
            scalars[LOG_RISE]
            + self._steepness * shortage
            + self._balance @ inputs.imbalance.T
            + scalars[HALL_LOAD] * inputs.hall_load
            + scalars[OWN_LOAD] * inputs.own_load
            + scalars[NEAR_LOAD] * inputs.near_load
        )
        rise_k = _rise_k(exponent)
        inlet_c = NOMINAL_SUPPLY_C + scalars[GAIN] * (mixture_c - NOMINAL_SUPPLY_C) + scalars[OFFSET] + rise_k
        return _Terms(mixed_flow, mixture_c, air, shortage, exponent, rise_k, inlet_c)
