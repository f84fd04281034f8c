"""How each rack's hottest inlet answers the units and the load.

A settled inlet is a mixture of the units' supply air, plus recirculated heat that grows as load outruns the air that
reaches the rack. A rack's parameters are one row: the scalars below, then a logit for each unit's share of its mixture,
one for its share of the air, and a slope for its imbalance. No share is negative: warmer air never cools a rack.
"""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array

OFFSET, GAIN, LOG_RISE, LOG_STEEPNESS, HALL_LOAD, OWN_LOAD, NEAR_LOAD, LOG_LAG = range(8)
SCALARS = 8
USUAL_FLOW = 0.6  # the share of full flow at which `LOG_RISE` and `GAIN` are stated…
USUAL_SUPPLY_C = 22.0  # …and the supply
KNEE_K = 6.0  # recirculation grows exponentially up to about this rise, and in a straight line beyond it
_FAR_STEEPNESS, _FAR_MOST_K = 2.0, 15.0

# The mean and standard deviation of each scalar before anything is measured. They are wide on purpose.
_PRIOR = np.array([(0.3, 1.5), (1, 0.05), (1.0, 1.5), (1.0, 0.5), (0, 1), (0.2, 0.7), (0.5, 1), (np.log(120), 0.6)])
_LOGIT_SD = 1.5  # shares are log-normal: a few units matter much, and most little
_AIR_FOLLOWS_MIXTURE = 0.7  # a plenum spreads pressure further than it spreads temperature
_AIR_LOGIT_SD = 0.7
_BALANCE_SD = 3.0  # over the root of the number of units


class Drive(NamedTuple):
    """What acts on the racks, with a row for each case."""

    supply_c: Array  # cases × units
    flow: Array  # cases × units, as a share of the mean unit's full flow
    imbalance: Array  # cases × units: see `imbalance`
    hall_load: Array  # cases: the log of the hall's load over its usual one
    own_load: Array  # racks × cases: the log of a rack's share of the load over its usual one
    near_load: Array  # racks × cases: the same for the racks that share its units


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
    """Each unit's flow over the mean, less 1. Jets that meet can make one faster fan warm a rack."""
    return np.asarray(flow * (flow.shape[1] / flow.sum(axis=1, keepdims=True)) - 1)


def _rise_k(exponent: Array) -> Array:
    return np.asarray(KNEE_K * np.log1p(np.exp(np.minimum(exponent, 50)) / KNEE_K))


class _Terms(NamedTuple):
    """Each is racks × cases."""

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


class Response:
    def __init__(self, parameters: Array) -> None:
        self.parameters = parameters
        of_units = parameters[:, SCALARS:].reshape(len(parameters), 3, -1)
        logits, self._balance = of_units[:, :2], of_units[:, 2].copy()
        shares = np.exp(logits - logits.max(axis=2, keepdims=True))
        shares /= shares.sum(axis=2, keepdims=True)
        self.mixture, self.air = shares[:, 0].copy(), shares[:, 1].copy()
        self.lag_s: Array = np.exp(parameters[:, LOG_LAG])
        self.usual_lag_s = float(np.exp(parameters[:, LOG_LAG].mean()))
        self._scalars = parameters[:, :SCALARS].T[..., None].copy()
        self._steepness = np.exp(self._scalars[LOG_STEEPNESS])

    def near_load(self, own_load: Array) -> Array:
        return np.asarray(self.air @ (self.air.T @ own_load / self.air.sum(axis=0)[:, None]))

    def settled_c(self, drive: Drive) -> Array:
        """Racks × cases."""
        return self._terms(drive).inlet_c

    def slopes(self, drive: Drive) -> tuple[Array, Array, Array]:
        """Derivatives in one case: by each unit's supply and flow (racks × units), and by the hall's load (racks)."""
        terms = self._terms(drive)
        pull = self._scalars[GAIN] * self.mixture / terms.mixed_flow
        by_flow = pull * (drive.supply_c - terms.mixture_c) + terms.growth_k * self._exponent_by_flow(drive, terms)
        by_load = terms.growth_k * np.maximum(self._steepness + self._scalars[HALL_LOAD], 0)
        return pull * drive.flow, by_flow, by_load[:, 0]

    def far_change_k(self, drive: Drive, supply_c: Array, flow: Array) -> tuple[Array, Array]:
        """Racks × cases: from the one case of `drive` to cases far from anything measured, such as a unit's loss.

        Slopes for imbalance hold only nearby, so here they become shares of the air. The first answer comes promptly.
        The second is added as the room heats up: a hall that is short of air breathes its own exhaust again and again.
        """
        now = self._terms(drive)
        shares = np.maximum(-self._exponent_by_flow(drive, now), 1e-6)
        shares += shares.mean(axis=1, keepdims=True)  # the neighbours' air spreads into a stopped unit's place
        shortage = np.log(shares @ drive.flow.T / (shares @ flow.T))
        prompt_k = _rise_k(now.exponent + self._steepness * shortage) - now.rise_k
        compounded = np.expm1(np.minimum(self._steepness, _FAR_STEEPNESS) * shortage)
        slow_k = np.maximum((now.rise_k + self._scalars[OFFSET].clip(0)) * compounded - prompt_k, 0)
        mixture_c = self.mixture @ (flow * supply_c).T / (self.mixture @ flow.T)
        return mixture_c - now.mixture_c + np.minimum(prompt_k, _FAR_MOST_K), np.minimum(slow_k, _FAR_MOST_K)

    def jacobian(self, drive: Drive) -> Array:
        """Racks × parameters × cases. The lag does not move a settled inlet, so its row is zero."""
        terms, units = self._terms(drive), self.air.shape[1]
        growth_k, flow = terms.growth_k, drive.flow.T
        by = np.zeros((*self.parameters.shape, len(drive.flow)))
        by[:, OFFSET] = 1
        by[:, GAIN] = terms.mixture_c - USUAL_SUPPLY_C
        by[:, LOG_RISE] = growth_k
        by[:, LOG_STEEPNESS] = growth_k * self._steepness * terms.shortage
        by[:, HALL_LOAD] = growth_k * drive.hall_load
        by[:, OWN_LOAD] = growth_k * drive.own_load
        by[:, NEAR_LOAD] = growth_k * drive.near_load
        pull = self.mixture[..., None] * flow * (self._scalars[GAIN] / terms.mixed_flow)[:, None]
        by[:, SCALARS : SCALARS + units] = pull * (drive.supply_c.T - terms.mixture_c[:, None])
        by[:, -units:] = growth_k[:, None] * drive.imbalance.T
        by[:, -2 * units : -units] = (
            self.air[..., None] * (1 - flow / terms.air[:, None]) * (growth_k * self._steepness)[:, None]
        )
        return by

    def _exponent_by_flow(self, drive: Drive, terms: _Terms) -> Array:
        balance = self._balance - self._balance @ drive.flow.T / drive.flow.sum()
        return np.asarray(balance / drive.flow.mean() - self._steepness * self.air / terms.air)

    def _terms(self, drive: Drive) -> _Terms:
        scalars = self._scalars
        mixed_flow = self.mixture @ drive.flow.T
        mixture_c = self.mixture @ (drive.flow * drive.supply_c).T / mixed_flow
        air = self.air @ drive.flow.T
        shortage = drive.hall_load - np.log(air / USUAL_FLOW)
        exponent = (
            scalars[LOG_RISE]
            + self._steepness * shortage
            + self._balance @ drive.imbalance.T
            + scalars[HALL_LOAD] * drive.hall_load
            + scalars[OWN_LOAD] * drive.own_load
            + scalars[NEAR_LOAD] * drive.near_load
        )
        rise_k = _rise_k(exponent)
        inlet_c = USUAL_SUPPLY_C + scalars[GAIN] * (mixture_c - USUAL_SUPPLY_C) + scalars[OFFSET] + rise_k
        return _Terms(mixed_flow, mixture_c, air, shortage, exponent, rise_k, inlet_c)
