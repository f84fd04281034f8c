"""What a stop does to a floor pressure that a loop holds. The pressure goes with the square of the airflow."""

import numpy as np

from coolward.plugins import Array, Mask, Signal, Site, Snapshot
from coolward.policies.mpc.estimation.units import Units, finite_or


class Floor:
    def __init__(self, site: Site, units: Units) -> None:
        self._site, self._units = site, units
        self._loops = [(number, group.pressure) for number, group in enumerate(site.groups) if group.pressure]

    def fan_before_stop_pct(self, snapshot: Snapshot, may_stop: Mask) -> Array:
        """The setting from which the floor stays over `min_pa` if one of these stops, until the loop has answered."""
        air = self._air(snapshot)
        left = max(1 - air[may_stop].max(initial=0) / air.sum(), 0.1)
        return np.asarray(np.minimum(self._site.fan_range_pct[0] / left + 1, 100) * self._site.on_pressure)

    def holds_with(self, snapshot: Snapshot, running: Mask, spare: float = 0) -> bool:
        """Whether these units could keep `min_pa` and a share to spare, with the loop's fans flat out."""
        if Signal.FAN_SPEED not in snapshot.others or Signal.FLOOR_PRESSURE not in snapshot.others:
            return True  # the guard's `min_running` is then all that is known
        most = self._units.rated_flow_per_pct @ (
            np.where(self._site.on_pressure, 100, self._speed_pct(snapshot)) * running
        )
        most_pa = snapshot.others[Signal.FLOOR_PRESSURE] * (most / self._air(snapshot).sum()) ** 2
        return not any(most_pa[number] < knob.low * (1 + spare) for number, knob in self._loops)

    def _speed_pct(self, snapshot: Snapshot) -> Array:
        set_pct = self._units.settings[self._units.variables.fan]
        return finite_or(snapshot.others.get(Signal.FAN_SPEED, set_pct), set_pct)

    def _air(self, snapshot: Snapshot) -> Array:
        return np.maximum(self._speed_pct(snapshot) * self._units.flow_per_pct, 1e-6)
