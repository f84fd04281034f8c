"""Whether the chiller has been lost, by the water that it gives. That shows minutes before any unit's air does."""

import math
from typing import NamedTuple

import numpy as np

from coolward.daemon.guard.unit_air import LAGGING_K, LEVEL_INTERVALS, RECOVERED_K
from coolward.plugins import Kind, Signal, Site, Snapshot
from coolward.plugins.catalogue import Equipment


class Water(NamedTuple):
    level_c: float = math.nan  # where it has lately been at its coldest, or its setpoint if that is warmer
    too_warm: frozenset[int] = frozenset()  # its place in `Site.owners`, if it is


def follow(site: Site, before: Water, snapshot: Snapshot, seconds: float) -> Water:
    """Only a rise counts, so that neither a slow chiller nor a sensor's offset is taken for a loss."""
    supply_c, setpoint_c = snapshot.of(Signal.WATER_SUPPLY), snapshot.of(Kind.WATER)
    if supply_c is None or setpoint_c is None:
        return before
    kept = 1 if before.too_warm else math.exp(-seconds / site.control_interval_s / LEVEL_INTERVALS)
    level_c = float(np.maximum(supply_c[0] - np.fmax(supply_c[0] - before.level_c, 0) * kept, setpoint_c[0]))
    if math.isnan(level_c):
        return Water(before.level_c)
    too_warm = supply_c[0] - level_c > (RECOVERED_K if before.too_warm else LAGGING_K)
    return Water(level_c, frozenset([site.equipment_of.index(Equipment.WATER)] if too_warm else []))
