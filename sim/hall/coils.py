"""What each unit's coil takes out of the air, and the temperatures at which the hall then settles."""

from typing import NamedTuple

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.hall.air import Flows
from coolward.sim.hall.floor import RATED_RETURN_C, USUAL_KW_PER_M3S, Floor

EVAPORATOR_C = 12.0  # of a DX unit
RUNAWAY_C = 100.0  # servers would have shut down long before
RETURN_GAIN = 6.0  # on return control, kelvins of cooling for each kelvin of return air
RETURN_BAND_K = 1.5  # cooling starts this far below a return setpoint
BEST_EFFECTIVENESS = 0.95


def transfer_kw_k(floor: Floor) -> Array:
    """Each DX coil's UA, from its rated capacity."""
    capacity_kw = USUAL_KW_PER_M3S * floor.airflow_m3s if floor.capacity_kw is None else floor.capacity_kw
    air_kw_k = AIR_KJ_PER_M3K * floor.airflow_m3s
    effectiveness = np.minimum(capacity_kw / (air_kw_k * (RATED_RETURN_C - EVAPORATOR_C)), BEST_EFFECTIVENESS)
    return -air_kw_k * np.log1p(-effectiveness)


class Coils(NamedTuple):
    """A unit cools its air by `gain` × (return − `start_c`), as far as its coil can, and never heats it."""

    gain: Array
    start_c: Array
    effectiveness: Array  # how much of the way to `coolant_c` the air can be brought
    coolant_c: Array

    def drop_k(self, return_c: Array) -> Array:
        wanted_k = self.gain * (return_c - self.start_c)
        return np.maximum(np.minimum(wanted_k, self.effectiveness * (return_c - self.coolant_c)), 0)

    def slope(self, return_c: Array) -> Array:
        """Of `drop_k`, against the return temperature."""
        wanted_k = self.gain * (return_c - self.start_c)
        flat_out = wanted_k > self.effectiveness * (return_c - self.coolant_c)
        return np.where(flat_out, self.effectiveness, self.gain) * (wanted_k > 0)


def settled_zone_c(flows: Flows, coils: Coils, zone_kw: Array, near_c: Array | None = None) -> Array:
    """Newton's method on the zones' heat balance. While every unit holds its setpoint, one step is exact."""
    if not coils.effectiveness.any():
        return np.full(len(zone_kw), RUNAWAY_C)

    def loss_kw(zone_c: Array) -> Array:
        return_c = flows.return_mix @ zone_c
        return flows.exchange_kw_k @ zone_c - flows.zone_kw_k @ (return_c - coils.drop_k(return_c)) - zone_kw

    zone_c: Array = np.full(len(zone_kw), coils.start_c.max() + 1) if near_c is None else near_c.copy()
    loss = loss_kw(zone_c)
    for _ in range(100):
        # The floor under the slope keeps the matrix regular should every unit be idle.
        passed_on = 1 - np.maximum(coils.slope(flows.return_mix @ zone_c), 1e-9)
        move = np.linalg.solve(flows.exchange_kw_k - (flows.zone_kw_k * passed_on) @ flows.return_mix, -loss)
        # The loss is the gradient of a convex function, so steps that stop short of its low point cannot cycle.
        while abs(loss := loss_kw(zone_c + move)).max() > 1e-6 and loss @ move > 0 and abs(move).max() > 1e-9:
            move /= 2
        zone_c += move
        if not abs(loss).max() > 1e-6:
            break
    return np.minimum(zone_c, RUNAWAY_C)
