"""What cooling and the servers' fans would draw after a move, by the shared cost model."""

import math
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Mask, Signal, Site, Snapshot
from coolward.plugins.cost import RATED, CostModel, Operation, Water, known_mean
from coolward.plugins.physics import dew_point_c
from coolward.plugins.snapshot import Calibration
from coolward.policies.mpc.estimation.state import State
from coolward.policies.mpc.estimation.units import finite_or
from coolward.policies.mpc.planning.water import WaterReset
from coolward.policies.mpc.tuning import TUNING

_DIFFERENCE = 0.1  # the step of the finite differences, in K or percent


class Derivatives(NamedTuple):
    """Arrays follow the variables."""

    cooling_kw: float
    slope: Array
    curvature: Array
    gross_slope: Array  # the larger of the two that `slope` balances: cooling's and the servers'


class PowerModel:
    def __init__(self, site: Site, state: State, water: WaterReset | None) -> None:
        self._water = water
        self._fan_scale: Array | float = 1.0  # a measured fan speed over its setpoint
        self._air_share = 1.0
        self._site, self._state, self._cost = site, state, CostModel(site)
        self._scales, self._probe = RATED.scales, 0 * RATED.scales
        self._in_control_s = 0.0
        self._mean_share = 1.0  # of the rise at a rack's hottest inlet, that at its mean one
        self._humid_below_c = -np.inf

    def update(self, snapshot: Snapshot, seconds: float) -> None:
        self._scales = (snapshot.calibration or RATED).scales
        self._in_control_s = (self._in_control_s + seconds) * snapshot.movable.any()
        due = self._in_control_s % TUNING.probe_every_s > TUNING.probe_every_s - TUNING.probe_s
        self._probe = self._hoped_for(snapshot.calibration) if snapshot.calibration and due else 0 * self._scales
        units, self._air_share = self._state.units, self._cost.air_share(snapshot)
        measured_pct = snapshot.others.get(Signal.FAN_SPEED, math.nan)
        self._fan_scale = finite_or(measured_pct / units.settings[units.variables.fan].clip(1), 1).clip(0.2, 3)
        supply_c = units.supply_c[snapshot.running]
        mean_k, hottest_k = (known_mean(c) - known_mean(supply_c) for c in (snapshot.inlet_c, snapshot.hottest_inlet_c))
        if hottest_k > TUNING.min_rise_k:
            self._mean_share = float(np.clip(mean_k / hottest_k, 0.3, 1))
        # The supply air at which the inlets would pass their humidity limit lies this far above the dew point.
        limit_pct = self._site.humidity_range_pct[1].min().clip(1)
        above_dew_k = 20 - float(dew_point_c(np.array(20.0), limit_pct))
        self._humid_below_c = np.fmax(snapshot.dew_point_c + above_dew_k, -np.inf)

    @property
    def probing(self) -> bool:
        return bool(self._probe.any())

    def _hoped_for(self, calibration: Calibration) -> Array:
        """While the meter has yet to show what warmer air saves, hoping for much makes the move that will show it."""
        warmer = self._state.units.variables.vector(temperature=1, fan=0)
        now_kw, warmer_kw = self._terms_kw(np.array([0 * warmer, warmer]))
        direction = calibration.covariance @ (now_kw - warmer_kw)
        unsure_kw = math.sqrt(abs(direction @ (now_kw - warmer_kw)))
        if unsure_kw <= max(TUNING.known_gain_per_k * now_kw @ self._scales, (now_kw - warmer_kw) @ self._scales / 3):
            return np.zeros(len(direction))
        return np.asarray(TUNING.probe_sds * direction / unsure_kw)

    def after_kw(self, move: Array) -> float:
        state = self._state
        mixture_c = state.identifier.model.mixture @ state.units.after(move)[0]
        share = self._cost.server_fan_share(self._mean_inlet_c(mixture_c, state.steady_after_c(move)))
        return float(
            self._terms_kw(move[None])[0] @ self._scales + state.load.hall_kw * np.nan_to_num(known_mean(share))
        )

    def staged_kw(self, running: Mask, warmer_k: float, rise_k: Array) -> float:
        """With these units running, all their air so much warmer, and the racks' inlets risen over that air."""
        state, units = self._state, self._state.units
        fan_pct = units.settings[units.variables.fan] * self._fan_scale * running
        air = fan_pct * units.rated_flow_per_pct
        supply_c = np.where(units.running, units.steady_c, units.steady_c[units.running].mean()) + warmer_k
        operation = Operation(state.load.hall_kw * self._air_share * air / air.sum(), supply_c, fan_pct)
        mean_c = self._mean_inlet_c(state.identifier.model.mixture @ supply_c, state.steady_c + rise_k + warmer_k)
        servers_kw = state.load.hall_kw * np.nan_to_num(known_mean(self._cost.server_fan_share(mean_c)))
        return float(self._cost.terms_kw(operation) @ self._scales + servers_kw)

    def derivatives(self, gains: Array) -> Derivatives:
        """`gains` are those of each rack's hottest inlet."""
        state, units = self._state, self._state.units
        steps = _DIFFERENCE * np.eye(len(units.settings))
        power_kw = self._terms_kw(np.vstack([0 * steps[0], steps, -steps])) @ (self._scales + self._probe)
        up_kw, down_kw = (power_kw[1:] - power_kw[0]).reshape(2, -1)
        cooling = (up_kw - down_kw) / (2 * _DIFFERENCE)

        mixture = state.identifier.model.mixture
        mean_c, share = self._mean_inlet_c(mixture @ units.steady_c, state.steady_c), self._cost.server_fan_share
        per_k = np.nan_to_num(share(mean_c + 0.5) - share(mean_c - 0.5)) * (1 + TUNING.heat_cost)
        rack_kw_per_k = per_k * state.load.hall_kw / len(per_k)
        servers = rack_kw_per_k @ self._mean_inlet_c(mixture @ units.supply_gains, gains)

        too_humid_k = np.maximum(self._humid_below_c - units.steady_c, 0).clip(max=1)
        humidity = -TUNING.humidity_price * power_kw[0] / units.count * too_humid_k @ units.supply_gains
        gross = np.maximum(np.abs(cooling + humidity), np.abs(servers))
        return Derivatives(power_kw[0], cooling + servers + humidity, (up_kw + down_kw) / _DIFFERENCE**2, gross)

    def _mean_inlet_c(self, mixture_c: Array, hottest_c: Array) -> Array:
        return mixture_c + self._mean_share * (hottest_c - mixture_c)

    def _terms_kw(self, moves: Array) -> Array:
        units = self._state.units
        supply_c, flow = units.after(moves)
        warmed_k = supply_c - units.steady_c
        # Warming one unit hands some of its heat to the units that share its racks.
        heat = flow * np.maximum(units.rise_k + warmed_k @ units.return_gains.T - warmed_k, 0.1)
        heat_kw = self._state.load.hall_kw * self._air_share * heat / heat.sum(axis=1, keepdims=True)
        fan_pct = (units.settings + moves)[:, units.variables.fan] * units.running * self._fan_scale
        return self._cost.terms_kw(
            Operation(heat_kw, supply_c, fan_pct), self._water.after(moves) if self._water else Water()
        )
