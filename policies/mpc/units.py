"""Follows the cooling units: their settings, the air that they give, and the air that they are about to give.

Settings and moves are one vector: every unit's own temperature setpoint in °C, then every unit's fan in percent.
"""

import math

import numpy as np

from coolward.plugins import Array, Mask, Site, Snapshot

USUAL_RISE_K = 12.0  # from supply to return, where it is not measured
_LEAST_FLOW = 1e-3  # keeps the logarithm of a stopped hall finite
_CORRECTION_S, _RETURN_CORRECTION_S = 50.0, 300.0  # a unit that holds its return swings its supply on the way
_OWN_RETURN = 0.4  # at least this much of a unit's return is its own air
_STUCK_K = 1.0
_FAILING_K, _FAILING_SDS, _SWING_S = 0.4, 5, 1800.0  # compressors that cycle swing the supply all day


def first_known(values: Array, otherwise: Array | float) -> Array:
    return np.where(np.isfinite(values), values, otherwise)


def live_settings(snapshot: Snapshot) -> Array:
    assert snapshot.setpoints.fan_pct is not None
    return np.concatenate([snapshot.setpoints.supply_c + snapshot.return_offset_k, snapshot.setpoints.fan_pct])


class Units:
    def __init__(self, site: Site, snapshot: Snapshot) -> None:
        self.count = len(site.cracs)
        self.on_return = site.on_return
        airflow_m3s = np.array([crac.airflow_m3s for crac in site.cracs])
        self._flow_per_pct = airflow_m3s / airflow_m3s.mean() / 100
        fans_pct = [crac.fan.fallback if crac.fan else 100 for crac in site.cracs]
        self.fallback: Array = np.array([*(crac.temperature.fallback for crac in site.cracs), *fans_pct], float)
        self.settings = first_known(live_settings(snapshot), self.fallback)
        self.running: Mask = snapshot.running
        self.air_c = first_known(snapshot.supply_c, self.settings[: self.count] - USUAL_RISE_K * site.on_return)
        self.heading_c = self.air_c  # where the supply air will settle
        self.rise_k: Array = np.full(self.count, USUAL_RISE_K)
        self.stuck: Mask = np.zeros(self.count, bool)  # well over its setpoint: it has no more to give
        self.failing = False  # the hall's supply air is warming by itself
        self._swing_k2 = _FAILING_K**2
        self.lag_s = 60.0
        self.exchange: Array = np.eye(self.count)  # how each unit's return follows every supply
        self.carry: Array = np.eye(self.count, 2 * self.count)  # how each unit's supply follows a move
        self._correction_s = np.where(site.on_return, _RETURN_CORRECTION_S, _CORRECTION_S)
        self._coming_k = np.zeros(self.count)
        self._lag_evidence = np.array([self.lag_s, 1]) * 1e-5

    def read(self, snapshot: Snapshot, seconds: float) -> None:
        settings = first_known(live_settings(snapshot), self.settings)
        moved_k = self.carry @ (settings - self.settings)
        self.settings, self.running = settings, snapshot.running
        self._coming_k = (self._coming_k + moved_k) * math.exp(-seconds / self.lag_s)
        heading_c = self.heading_c + moved_k
        self.air_c = first_known(snapshot.supply_c, heading_c - self._coming_k)
        unasked_k = self.air_c + self._coming_k - heading_c
        self.heading_c = heading_c - np.expm1(-seconds / self._correction_s) * unasked_k
        shared_k = float(np.average(unasked_k, weights=self.flow))
        alarming_k = max(_FAILING_K, _FAILING_SDS * math.sqrt(self._swing_k2))
        self.failing = shared_k > alarming_k
        self._swing_k2 -= math.expm1(-seconds / _SWING_S) * (min(abs(shared_k), alarming_k) ** 2 - self._swing_k2)

    def review(self, snapshot: Snapshot, mixture: Array, behind_k: Array, rate_k_per_s: Array) -> None:
        """`behind_k` and `rate_k_per_s` are the smoothed supply air's distance from its setpoint, and its rate."""
        rise_k = snapshot.return_c - self.air_c
        known = np.isfinite(rise_k) & self.running
        self.rise_k = np.where(known, rise_k, rise_k[known].mean() if known.any() else USUAL_RISE_K).clip(0.1)
        controlled_c = np.where(self.on_return, snapshot.return_c + self._coming_k, self.heading_c)
        self.stuck = controlled_c - self.settings[: self.count] > _STUCK_K * (1 + self.on_return)
        follows = ~self.on_return & ~self.stuck & np.isfinite(snapshot.supply_c)
        self._lag_evidence += (behind_k * rate_k_per_s) @ follows, rate_k_per_s**2 @ follows
        self.lag_s = float(np.clip(self._lag_evidence[0] / self._lag_evidence[1], 5, 600))

        # A unit takes back the air of the racks that it feeds, and so some of its neighbours'.
        shared = mixture.T @ mixture
        self.exchange = shared / shared.sum(axis=1, keepdims=True)
        if self.on_return.any():
            self._hold_returns()

    def _hold_returns(self) -> None:
        """A unit that holds its return gives warmer air when there is more of it, or when its neighbours' is colder.

        Such units are planned as if they moved together: a difference between them is the start of a fight.
        """
        own, held = np.eye(self.count), self.on_return[:, None]
        others = (1 - _OWN_RETURN) * self.exchange * ~self.on_return
        self.exchange = np.where(held, others + own * (1 - others.sum(axis=1)), self.exchange)
        by_fan = np.diag(self.on_return * self.rise_k / self.settings[self.count :].clip(10)) * self.exchange
        self.carry = np.linalg.solve(np.where(held, self.exchange, own), np.hstack([own, by_fan]))

    @property
    def flow_per_pct(self) -> Array:
        return np.asarray(self._flow_per_pct * self.running)

    def after(self, moves: Array) -> tuple[Array, Array]:
        """The settled supply, and the flow as a share of the mean unit's full flow, for each row of moves."""
        flow = (self.settings + moves)[..., self.count :] * self.flow_per_pct
        return self.heading_c + moves @ self.carry.T, np.maximum(flow, _LEAST_FLOW)

    @property
    def flow(self) -> Array:
        return np.maximum(self.settings[self.count :] * self.flow_per_pct, _LEAST_FLOW)
