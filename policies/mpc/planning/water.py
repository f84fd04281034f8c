"""The chilled water's reset: as warm as the valves allow, for as long as that saves more than it costs in pumping."""

import math

import numpy as np

from coolward.plugins import Array, Knob, Signal, Site, Snapshot
from coolward.plugins.cost import APPROACH_BY_VALVE, RATED, CostModel, Water, known_mean
from coolward.policies.mpc.estimation.units import Units
from coolward.policies.mpc.tuning import TUNING

_TRIED_K = np.arange(-2, 8, 0.1)  # from the present water


class WaterReset:
    def __init__(self, site: Site, knob: Knob, units: Units) -> None:
        self._site, self._knob, self._units, self._cost = site, knob, units, CostModel(site)
        self._owner = len(site.cracs) + len(site.groups)
        self._served = np.isin(np.arange(units.count), site.members[self._owner])
        self._now, self._live_c = Water(), knob.fallback
        self._room_k: Array = np.zeros(units.count)  # how much warmer each unit could take it
        self._wanted_c, self._cooled_s = knob.fallback, -math.inf
        self._pays = self._steered = True
        self._cheapest_approach_k = -math.inf  # of the mean supply air to the water

    def update(self, snapshot: Snapshot, seconds: float) -> None:
        """A unit's room is judged by its valve or, without one, by the least approach that a coil needs."""
        units, self._now = self._units, self._cost.water(snapshot)
        live_c = self._knob.fallback + float(self._now.warmer_k)
        approach_k = np.maximum(units.supply_c - live_c, 1)
        valve_pct = snapshot.others.get(Signal.VALVE, np.full(units.count, np.nan))
        room_k = approach_k * (1 - (valve_pct.clip(1) / TUNING.valve_pct) ** APPROACH_BY_VALVE)
        room_k = np.where(np.isnan(room_k), approach_k - TUNING.least_approach_k, room_k)
        high_k = (units.steady_c - units.settings[units.variables.temperature]) * ~units.on_return + units.saturated
        room_k = np.where(
            (high_k > TUNING.supply_high_k) & ~(valve_pct < TUNING.valve_pct), np.minimum(room_k, -high_k), room_k
        )
        room_k = np.fmin(room_k, self._mean_supply_c - self._cheapest_approach_k - live_c)
        # It falls at once and recovers slowly, so that a hunting valve is judged at its most open.
        earlier_k = self._room_k - (live_c - self._live_c) * (live_c > self._live_c)
        self._room_k = room_k + np.minimum(earlier_k - room_k, 0) * math.exp(-seconds / TUNING.valve_memory_s)
        self._live_c, self._steered = live_c, self._owner not in snapshot.unsteered

    def after(self, moves: Array) -> Water:
        """Where the water would settle after each row of moves. Warmer air or more of it leaves the valves room."""
        if not (self._pays and self._steered):
            return self._now
        warmer_k = (
            np.clip(self._live_c + self._room_after_k(moves), self._knob.low, self._knob.high) - self._knob.fallback
        )
        return self._now._replace(warmer_k=warmer_k)

    def propose(self, snapshot: Snapshot, move: Array) -> Array:
        """Colder water goes with the move that needs it, and warmer water waits until the valves show room."""
        room_k = float(np.minimum(self._room_after_k(move), self._room_after_k(0 * move)))
        if not snapshot.early:
            self._pays, self._wanted_c = self._would_pay(snapshot), self._live_c
            self._cheapest_approach_k = self._mean_supply_c - self._cheapest_c(snapshot) if self._pays else -math.inf
            if not self._pays and self._live_c > self._knob.fallback:
                self._wanted_c = max(self._live_c - TUNING.water_retreat_k, self._knob.fallback)
            elif self._pays and room_k > TUNING.water_deadband_k:
                self._wanted_c += min(room_k, self._site.limits.water_step_c)
        if room_k < -TUNING.water_deadband_k and snapshot.time_s - self._cooled_s >= TUNING.water_lag_s:
            self._wanted_c, self._cooled_s = min(self._wanted_c, self._live_c + room_k), snapshot.time_s
            self._room_k = self._room_k - room_k
        return np.clip([self._wanted_c], self._knob.low, self._knob.high)

    def _room_after_k(self, moves: Array) -> Array:
        units, working = self._units, self._served & self._units.running
        supply_c, flow = units.after(moves)
        by_flow_k = (units.steady_c - self._live_c) * (1 - (flow / units.flow) ** -TUNING.approach_by_flow)
        room_k = (self._room_k + supply_c - units.steady_c + by_flow_k)[..., working]
        if not working.any():
            return np.zeros(room_k.shape[:-1])
        # A soft minimum, so that each unit that is near the limit shares its price.
        least_k = room_k.min(axis=-1, keepdims=True)
        weight = np.exp((least_k - room_k) / TUNING.water_softness_k)
        return np.asarray((weight * room_k).sum(axis=-1) / weight.sum(axis=-1))

    @property
    def _mean_supply_c(self) -> float:
        return known_mean(self._units.steady_c[self._served & self._units.running])

    def _cheapest_c(self, snapshot: Snapshot) -> float:
        """Warmer water opens the valves, and beyond this the pumps take more than the chillers save."""
        tried = self._now._replace(warmer_k=self._now.warmer_k + _TRIED_K)
        power_kw = self._cost.cooling_kw(self._cost.operation(snapshot), snapshot.calibration, tried)
        return float(self._live_c + _TRIED_K[power_kw.argmin()]) if np.isfinite(power_kw).all() else math.inf

    def _would_pay(self, snapshot: Snapshot) -> bool:
        """What is unsure is hoped for, so that the meter gets to show it."""
        now, (scales, covariance) = self._cost.operation(snapshot), snapshot.calibration or RATED
        water = self._now._replace(valve_at_1k=0)
        saved_kw = self._cost.terms_kw(now, water) - self._cost.terms_kw(
            now, water._replace(warmer_k=water.warmer_k + 1)
        )
        return not saved_kw @ scales + math.sqrt(abs(saved_kw @ covariance @ saved_kw)) < 0
