"""A Gymnasium environment over any of our rooms, with the DQN paper's state, reward and episode."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from coolward.plugins import Array, Plant, PlantState, Site
from coolward.sim.workload import DAY_S, Trace

EPISODE_STEPS = 144
HOT_SPOT_COST_K = 1.0  # equation 17's C: a hot rack costs as much as this much supply temperature
_CLEARANCE_K = 0.5  # beyond the guard's margin: one step of supply
_NOISE_K = 0.1


class CoolingEnv(gymnasium.Env[Array, Array]):
    """A step is one control interval.

    State: each rack's hottest inlet in °C, each rack's kW, then each unit's supply setpoint and each unit's fan speed.
    Action: each unit's move of supply, then each unit's move of fan, from -1 to 1 of the site's step.
    Reward: the mean supply temperature, less C for each rack within 0.5 K of the guard's margin.
    """

    def __init__(self, build: Callable[[], Plant], site: Site, traces: Sequence[Trace]) -> None:
        self.site = site
        self._build = build
        self._traces = traces
        self._hot_c = site.redline_c - site.limits.margin_c - _CLEARANCE_K
        self._step = np.array([[site.limits.supply_step_c], [site.limits.fan_step_pct]])
        humidity_pct = [crac.humidity.fallback for crac in site.cracs if crac.humidity]
        self._humidity = {"humidity_pct": np.array(humidity_pct)} if humidity_pct else {}
        units = len(site.cracs)
        self._range = np.stack([site.supply_range_c(np.zeros(units)), site.fan_range_pct], axis=1)
        self.observation_space = gymnasium.spaces.Box(0, 1000, (2 * len(site.racks) + 2 * units,), np.float64)
        self.action_space = gymnasium.spaces.Box(-1, 1, (2 * units,), np.float64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts from the fallback. Half of the days, or as `options["roam"]` says, roam from idle to peak load."""
        super().reset(seed=seed)
        random, cracs = self.np_random, self.site.cracs
        self._plant, self._steps = self._build(), 0
        self._sensed = self._plant.layout.sensed_racks
        self._day_kw = self._draw_day((options or {}).get("roam", random.random() < 0.5))
        self._setpoints = np.array([[crac.temperature.fallback for crac in cracs], self.site.fan_range_pct[1]])
        self._advance()
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        site = self.site
        moves = np.clip(action, -1, 1).reshape(2, -1) * self._step
        # As under the guard, supply warms only within the least measured headroom.
        moves[0] = np.minimum(moves[0], max((site.redline_c - self._read_c).min() - site.limits.margin_c, 0))
        self._setpoints = np.clip(self._setpoints + moves, *self._range)
        self._steps += 1
        state = self._advance()
        rack_c = state.inlet_c[self._sensed].max(axis=1)
        reward = self._supply_c.mean() - HOT_SPOT_COST_K * np.count_nonzero(rack_c > self._hot_c)
        info = {
            "cooling_kwh": float(np.sum(state.cooling_kw)) * site.control_interval_s / 3600,
            "hot_k": rack_c - self._hot_c,  # for each rack; negative while it is cool enough
            "headroom_k": float((site.redline_c - rack_c).min()),
        }
        return self._observe(), float(reward), False, self._steps == EPISODE_STEPS, info

    def _draw_day(self, roam: bool) -> Array:
        random, layout = self.np_random, self._plant.layout
        workload = self._traces[int(random.integers(len(self._traces)))].deal(layout, int(random.integers(2**31)))
        times_s = random.uniform(0, DAY_S) + np.arange(EPISODE_STEPS + 1) * self.site.control_interval_s
        day_kw = np.array([workload.rack_kw(time_s) for time_s in times_s])
        if not roam:
            return day_kw
        # A trace seldom covers every load that the room can carry, and an agent must know them all.
        turns = np.linspace(0, random.uniform(0.5, 1), len(times_s)) + random.random()
        pull = np.sin(2 * np.pi * turns)[:, None]
        roaming_kw: Array = day_kw + np.abs(pull) * (np.where(pull > 0, layout.peak_kw, layout.idle_kw) - day_kw)
        return roaming_kw

    def _advance(self) -> PlantState:
        (setpoint_c, fan_pct), rack_kw = self._setpoints, self._day_kw[self._steps]
        state = self._plant.step(setpoint_c, fan_pct, rack_kw, self.site.control_interval_s, **self._humidity)
        self._supply_c = setpoint_c - self.site.on_return * (state.return_c - state.supply_c)
        self._read_c = self.np_random.normal(state.inlet_c[self._sensed], _NOISE_K).max(axis=1).round(1)
        return state

    def _observe(self) -> Array:
        return np.concatenate(
            [self._read_c, self._day_kw[self._steps, self._sensed], self._supply_c, self._setpoints[1]]
        )
