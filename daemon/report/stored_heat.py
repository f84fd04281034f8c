"""What the building's stored heat adds to a trial's saving.

A policy that warms the room also warms the floor and the ceiling, which give that heat back in the baseline's turn.
Both make the saving look larger. The flow fades over each block, and a true saving does not: that tells them apart.
"""

from typing import NamedTuple

import numpy as np

from coolward.daemon.history.reader import Periods
from coolward.plugins import Array

_LAG_S = 6 * 3600.0  # of 10 cm of concrete
_LAG_ERROR = 1.1  # as a share of the correction: what it misses in a building whose lag is twice as long
_SHARE_PER_K = 0.01  # of the cooling power, for a kelvin between air and concrete: one standard deviation of buildings
_RISE_K = 6.0  # from supply to return air at full fan, in a hall with the usual spare capacity
_SLOWEST_PCT = 25


class Bias(NamedTuple):
    kw: float
    margin_kw: float  # half of the 95 % interval


def lead_k(periods: Periods) -> Array:
    """How much warmer than the building the room's air is, by what the setpoints have been."""
    supply_c = np.where(np.isnan(periods.supply_c), periods.mean_inlet_c, periods.supply_c)
    room_c = supply_c + _RISE_K * 100 / np.nan_to_num(periods.fan_pct, nan=100).clip(_SLOWEST_PCT)
    known = np.flatnonzero(~np.isnan(room_c))
    lead, before_c, leads = 0.0, room_c[known[:1]].sum(), []
    for air_c, kept in zip(room_c[known].tolist(), np.exp(-periods.seconds[known] / _LAG_S).tolist(), strict=True):
        lead, before_c = (lead + air_c - before_c) * kept, air_c
        leads.append(lead)
    return np.bincount(known, leads, len(room_c)).astype(float)


def bias(fading_kw: Array, fading_k: Array, others: Array, lead_k: float, cooling_kw: float) -> Bias:
    """Regresses how far each pair's saving faded on how far its lead did, after what the columns of `others` explain.

    Where the data say little, as with short blocks or noisy weather, the margin is what usual buildings would give.
    """
    from scipy.special import stdtrit

    y, x = (values - others @ np.linalg.lstsq(others, values)[0] for values in (fading_kw, fading_k))
    freedom, usual_kw_k = len(x) - others.shape[1] - 1, _SHARE_PER_K * cooling_kw
    noise = np.sum((y - x * (x @ y) / (x @ x or 1)) ** 2) / freedom * stdtrit(freedom, 0.975) ** 2
    most_kw_k = 2 * usual_kw_k
    if not (weight := x @ x * most_kw_k**2 + noise):
        return Bias(0, abs(lead_k) * most_kw_k)
    kw = lead_k * float(x @ y * most_kw_k**2 / weight)
    return Bias(kw, float(np.hypot(lead_k * most_kw_k * np.sqrt(noise / weight), _LAG_ERROR * kw)))
