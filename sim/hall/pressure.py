"""The pressure under the floor, and the BMS loops that hold it with the fans."""

import math

import numpy as np

from coolward.plugins import Array, Mask
from coolward.sim.hall.floor import Floor

TILE_EXPONENT, CRACK_EXPONENT = 0.5, 0.65  # the air through each goes with this power of the pressure
_SETTLED_PCT = 0.01


class PressureLoops:
    """Each loop's plenum takes its own units' air, and a share of the air of the units that no loop drives."""

    def __init__(self, floor: Floor, rng: np.random.Generator) -> None:
        layout, self._airflow_m3s = floor.layout, floor.airflow_m3s
        self._range_pct, self._groups = layout.fan_range_pct, len(layout.groups)
        self._loops = {number: group for number, group in enumerate(layout.groups) if group.pressure}
        self._driven = np.array([np.isin(np.arange(layout.cracs), group.units) for group in self._loops.values()])
        own_m3s = self._driven @ self._airflow_m3s
        self._feeds_m3s = self._airflow_m3s * (self._driven + np.outer(own_m3s / own_m3s.sum(), ~self._driven.any(0)))
        self._cracks, self._lag_s = rng.uniform(0.1, 0.35), rng.uniform(30, 90)
        # The tiles were chosen to give the fallback pressure with the fans well short of full speed.
        self._design_pa = np.array([group.pressure.fallback for group in self._loops.values() if group.pressure])
        design_pct = np.where(self._driven.any(axis=0), rng.uniform(72, 90), 100) * floor.on_duty
        self._design_m3s = self._feeds_m3s @ design_pct / 100
        self._speed_pct: Array | None = None

    def settled_pct(self, fan_pct: Array, running: Mask, setpoint_pa: Array | None) -> Array:
        """Every fan's speed. Those that no loop drives keep `fan_pct`."""
        return self._spread(fan_pct, self._wanted_pct(fan_pct, running, setpoint_pa))

    def after(self, fan_pct: Array, running: Mask, setpoint_pa: Array | None, seconds: float) -> Array:
        wanted_pct = self._wanted_pct(fan_pct, running, setpoint_pa)
        left_pct = (0 if self._speed_pct is None else self._speed_pct - wanted_pct) * math.exp(-seconds / self._lag_s)
        self._speed_pct = wanted_pct + left_pct * (np.abs(left_pct) > _SETTLED_PCT)
        return self._spread(fan_pct, self._speed_pct)

    def pressure_pa(self, fan_pct: Array) -> Array:
        """For each group. It is 0 for one that has no loop."""
        from scipy.optimize import brentq  # only here, since it costs 0.3 s and 40 MiB

        pressure_pa = np.zeros(self._groups)
        shares = self._feeds_m3s @ fan_pct / 100 / self._design_m3s
        for number, design_pa, share in zip(self._loops, self._design_pa, shares, strict=True):
            pressure_pa[number] = design_pa * brentq(lambda x, air: self._air(x) - air, 0, 1 + share**2, (share,))
        return pressure_pa

    def _air(self, pressure: Array) -> Array:
        """Both as multiples of those at the fallback."""
        return (1 - self._cracks) * pressure**TILE_EXPONENT + self._cracks * pressure**CRACK_EXPONENT

    def _wanted_pct(self, fan_pct: Array, running: Mask, setpoint_pa: Array | None) -> Array:
        wanted_pa = self._design_pa if setpoint_pa is None else setpoint_pa[list(self._loops)]
        undriven_m3s = (self._feeds_m3s * ~self._driven) @ (fan_pct * running) / 100
        needed_m3s = self._design_m3s * self._air(wanted_pa / self._design_pa) - undriven_m3s
        full_m3s = np.maximum(self._driven @ (self._airflow_m3s * running), 1e-9)
        wanted_pct: Array = 100 * needed_m3s / full_m3s
        return wanted_pct.clip(*self._range_pct)

    def _spread(self, fan_pct: Array, speed_pct: Array) -> Array:
        return np.where(self._driven.any(axis=0), speed_pct @ self._driven, fan_pct)
