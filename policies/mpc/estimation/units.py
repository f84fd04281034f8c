"""An observer of the cooling units: their settings, their supply air, and where that air will settle."""

import math

import numpy as np

from coolward.plugins import Array, Kind, Mask, Site, Snapshot
from coolward.policies.mpc.tuning import TUNING
from coolward.policies.mpc.variables import Variables

_MIN_FLOW = 1e-3  # keeps the logarithm finite when every unit has stopped


def finite_or(values: Array, otherwise: Array | float) -> Array:
    return np.where(np.isfinite(values), values, otherwise)


class Units:
    def __init__(self, site: Site, snapshot: Snapshot) -> None:
        self.variables = variables = Variables(site)
        self.count, self.on_return, self.running = len(site.cracs), site.on_return, snapshot.running
        self.own_fan: Mask = np.array([bool(crac.fan) and Kind.FAN not in crac.shared for crac in site.cracs])
        airflow_m3s = np.array([crac.airflow_m3s for crac in site.cracs])
        self.rated_flow_per_pct = airflow_m3s / airflow_m3s.mean() / 100
        self.settings = finite_or(variables.live(snapshot), variables.fallback)
        assumed_c = self.settings[variables.temperature] - TUNING.default_rise_k * site.on_return
        self.supply_c = finite_or(snapshot.supply_c, assumed_c)
        self.steady_c = self.supply_c  # where the supply air will settle
        self.rise_k: Array = np.full(self.count, TUNING.default_rise_k)  # from supply to return
        self.saturated: Mask = np.zeros(self.count, bool)  # it cannot reach its setpoint
        self.failing = False  # the hall's supply air is warming although no setting asked for that
        self.unswitched_s = math.inf  # since a unit started or stopped
        self.lag_s = 60.0  # of the supply air behind its setpoint
        self.return_gains: Array = np.eye(self.count)  # units × units: of each return, from each supply
        self.supply_gains: Array = np.eye(variables.size)[variables.temperature]  # units × variables
        self._pole_s = np.where(site.on_return, TUNING.return_pole_s, TUNING.supply_pole_s)
        self._pending_k = np.zeros(self.count)  # the part of past moves that has yet to reach the supply air
        self._asked_k = 0.0  # the recent move to colder air, of all units together
        self._swing_k2 = TUNING.failing_k**2
        self.swing_k: Array = np.zeros(self.count)  # rms, of each supply about its mean, as when a valve hunts
        self._unit_swing_k2, self._mean_error_k = np.zeros(self.count), np.full(self.count, np.nan)
        self._lag_sums = np.array([self.lag_s, 1]) * 1e-5  # of a least-squares fit of the lag

    def update(self, snapshot: Snapshot, seconds: float) -> None:
        settings = finite_or(self.variables.live(snapshot), self.settings)
        moved_k = self.supply_gains @ (settings - self.settings)
        # A unit that starts blows the room's air at first, and will come down to its setpoint.
        started = snapshot.running & ~self.running & ~self.on_return
        moved_k += started * (settings[self.variables.temperature] - self.steady_c - moved_k)
        self.unswitched_s = self.unswitched_s + seconds if (snapshot.running == self.running).all() else 0
        self.settings, self.running = settings, snapshot.running
        self._pending_k = (self._pending_k + moved_k) * math.exp(-seconds / self.lag_s)
        steady_c = self.steady_c + moved_k
        self.supply_c = finite_or(snapshot.supply_c, steady_c - self._pending_k)
        innovation_k = self.supply_c + self._pending_k - steady_c
        # What lies within a unit's usual swing will pass, so it says little of where the air will settle.
        self._follow_swing(seconds)
        swinging_k = innovation_k.clip(-2 * self.swing_k, 2 * self.swing_k)
        innovation_k -= swinging_k
        self.steady_c = steady_c - np.expm1(-seconds / self._pole_s) * innovation_k
        self.steady_c -= math.expm1(-seconds / TUNING.swing_pole_s) * swinging_k
        common_k = float(np.average(innovation_k, weights=self.flow))
        threshold_k = max(TUNING.failing_k, TUNING.failing_sds * math.sqrt(self._swing_k2))
        # Air that follows a colder setpoint more slowly than was thought is not warming.
        asked_k = -float(np.average(moved_k, weights=self.flow))
        self._asked_k = max(self._asked_k + asked_k, 0) * math.exp(-seconds / (TUNING.slowest_lags * self.lag_s))
        self.failing = common_k > threshold_k + self._asked_k / 2
        share = -math.expm1(-seconds / TUNING.swing_memory_s)
        self._swing_k2 += share * (min(abs(common_k), threshold_k) ** 2 - self._swing_k2)

    def _follow_swing(self, seconds: float) -> None:
        error_k = (self.supply_c + self._pending_k - self.settings[self.variables.temperature]) * ~self.on_return
        swing_k = finite_or(error_k - self._mean_error_k, 0) * self.running * (np.abs(self._pending_k) < 1)
        self._mean_error_k = error_k - swing_k * math.exp(-seconds / TUNING.swing_pole_s)
        # A fault is clipped, or it would pass for a swing.
        square = np.minimum(np.abs(swing_k), 2 * self.swing_k + TUNING.first_swing_k) ** 2
        self._unit_swing_k2 -= math.expm1(-seconds / TUNING.swing_memory_s) * (square - self._unit_swing_k2)
        self.swing_k = np.sqrt(np.maximum(self._unit_swing_k2 - TUNING.supply_noise_k**2, 0))

    def identify(self, snapshot: Snapshot, mixture: Array, error_k: Array, rate_k_per_s: Array) -> None:
        """Runs at each sample. `error_k` is the smoothed setpoint less the supply, and `rate_k_per_s` the supply's."""
        rise_k = snapshot.return_c - self.supply_c
        known = np.isfinite(rise_k) & self.running
        self.rise_k = np.where(known, rise_k, rise_k[known].mean() if known.any() else TUNING.default_rise_k).clip(0.1)
        controlled_c = np.where(self.on_return, snapshot.return_c + self._pending_k, self.steady_c)
        over_k = controlled_c - self.settings[self.variables.temperature]
        self.saturated = over_k > TUNING.saturated_k * (1 + self.on_return)
        tracking = ~self.on_return & ~self.saturated & np.isfinite(snapshot.supply_c)
        self._lag_sums += (error_k * rate_k_per_s) @ tracking, rate_k_per_s**2 @ tracking
        self.lag_s = float(np.clip(self._lag_sums[0] / self._lag_sums[1], 5, 600))

        # A unit takes back the air of the racks that it feeds, and so some of its neighbours' air.
        overlap = mixture.T @ mixture
        self.return_gains = overlap / overlap.sum(axis=1, keepdims=True)
        if self.on_return.any():
            self._close_return_loops()

    def _close_return_loops(self) -> None:
        """Under return control, a unit's supply warms when its fan speeds up or its neighbours' air gets colder.

        Such units are modelled as if they moved together, since any difference between them starts a fight.
        """
        variables, own, on_return = self.variables, np.eye(self.count), self.on_return[:, None]
        others = (1 - TUNING.own_return_share) * self.return_gains * ~self.on_return
        self.return_gains = np.where(on_return, others + own * (1 - others.sum(axis=1)), self.return_gains)
        k_per_pct = self.on_return * self.rise_k / self.settings[variables.fan].clip(10)
        direct = np.zeros((self.count, variables.size))
        direct[:, variables.temperature], direct[:, variables.fan] = own, np.diag(k_per_pct) * self.return_gains
        self.supply_gains = np.asarray(np.linalg.solve(np.where(on_return, self.return_gains, own), direct), float)

    @property
    def flow_per_pct(self) -> Array:
        return np.asarray(self.rated_flow_per_pct * self.running)

    @property
    def flow(self) -> Array:
        """As a share of the mean unit's full flow."""
        return np.maximum(self.settings[self.variables.fan] * self.flow_per_pct, _MIN_FLOW)

    def after(self, moves: Array) -> tuple[Array, Array]:
        """The steady supply temperatures and the flows, for each row of moves."""
        flow = (self.settings + moves)[..., self.variables.fan] * self.flow_per_pct
        return self.steady_c + moves @ self.supply_gains.T, np.maximum(flow, _MIN_FLOW)
