"""The physics of particular setpoints: condensation, a fan that blows hot air, and humidity."""

import math
from functools import lru_cache

import numpy as np

from coolward.daemon.guard.hall_state import HallState
from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Kind, Knob, Site, Snapshot
from coolward.plugins.physics import relative_humidity_pct

UNCOOLED_K = 3.0  # a unit whose two air sensors agree this closely takes no heat out


def cooling_limits(
    site: Site, snapshot: Snapshot, room: HallState, unit: int, kind: Kind, knob: Knob
) -> tuple[float, float, Reason] | None:
    """The most cooling that one sensor allows, the most that two which agree allow, and why."""
    unit = min(site.members[unit], key=lambda member: snapshot.supply_c[member])  # one that works speaks for a group
    if kind is Kind.TEMPERATURE:
        offset_k = snapshot.return_offset_k[unit]
        by_one, by_two = (knob.ceil(c + offset_k) if c > -math.inf else c for c in room.dew_floors_c)
        return by_one, by_two, Reason.DEW_POINT
    if kind in (Kind.FAN, Kind.PRESSURE) and snapshot.supply_c[unit] > site.redline_c.min():
        agreed = abs(snapshot.return_c[unit] - snapshot.supply_c[unit]) < UNCOOLED_K
        return -math.inf, -math.inf if agreed else math.inf, Reason.HOT_AIR
    return None


def band(site: Site, snapshot: Snapshot, unit: int, kind: Kind, knob: Knob) -> tuple[float, float, Reason]:
    """Where a setpoint with no cooler side has to stay, and why. NaN if that is not known."""
    if kind is not Kind.HUMIDITY:
        return -math.inf, math.inf, Reason.RANGE
    return_c, limits = float(snapshot.return_c[unit]), site.limits
    driest, wettest = (_humidity_pct(return_c, dew_c) for dew_c in (limits.dew_point_min_c, limits.dew_point_max_c))
    return driest if math.isnan(driest) else knob.ceil(driest), wettest, Reason.HUMIDITY_BAND


@lru_cache(maxsize=1024)
def _humidity_pct(return_c: float, dew_point_c: float) -> float:
    """Warmer air reads a lower relative humidity, so the same setpoint would start the humidifiers."""
    return float(relative_humidity_pct(np.array(return_c), dew_point_c))
