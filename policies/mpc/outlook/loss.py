"""The course of every inlet after each unit stops."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, Signal, Snapshot
from coolward.policies.mpc.outlook.balance import Assumptions, Balance
from coolward.policies.mpc.tuning import TUNING

_TIMES_S = (0, 30, 60, 120, 240, 480, 960)  # the steps in which the answer is followed


class Course(NamedTuple):
    """Racks × the unit lost."""

    peak_c: Array
    settled_c: Array


def each_lost(units: int) -> Array:
    return 1 - np.eye(units)


def course(balance: Balance, snapshot: Snapshot, move: Array, assumed: Assumptions) -> Course:
    """The other units answer with `move`, once the loss has been noticed."""
    site, state = balance.site, balance.state
    units, model, running = state.units, state.identifier.model, each_lost(state.units.count)
    now = balance.unseen(balance.now, assumed)
    unanswered = balance.unseen(balance.settle(units.settings, running, assumed), assumed)
    end = balance.unseen(balance.settle(units.settings + move, running, assumed), assumed)
    dead_time_s = max(TUNING.recheck_s, site.poll_interval_s) + TUNING.actuation_s
    if Signal.RUNNING not in snapshot.quality:  # only the inlets show the loss
        dead_time_s += float(np.median(state.observer.report_every_s))

    # The fans answer at once. The supply air follows with its lag, and the warm air with the whole room's.
    room_lag_s, lag_s = TUNING.room_lags * model.mean_lag_s, model.lag_s[:, None]
    rise_k = unanswered.rise_k + (now.rise_k - unanswered.rise_k) * math.exp(-dead_time_s / 2 / room_lag_s)
    target_c = unanswered._replace(rise_k=rise_k).inlet_c
    level_c = target_c + (now.inlet_c - target_c) * np.exp(-dead_time_s / lag_s)
    settled_c, share = end.inlet_c, end.warm_share
    peak_c = np.maximum(np.maximum(now.inlet_c, level_c), settled_c)
    from_supply_k, from_room_k = unanswered.cold_c - end.cold_c, share * (rise_k - end.rise_k)
    for start_s, end_s in pairwise(_TIMES_S):
        middle_s = (start_s + end_s) / 2
        target_c = settled_c + from_supply_k * math.exp(-middle_s / units.lag_s)
        target_c += from_room_k * math.exp(-middle_s / room_lag_s)
        level_c = target_c + (level_c - target_c) * np.exp((start_s - end_s) / lag_s)
        peak_c = np.maximum(peak_c, level_c)
    return Course(peak_c, settled_c)
