"""A standby unit that starts means that another is about to stop, and the racks that lean on that one will warm.

A stop with no such warning may be a failure, and is met in the same way.
"""

import math

import numpy as np

from coolward.plugins import Array, Kind, Site, Snapshot
from coolward.policies.mpc.planning.floor import Floor
from coolward.policies.mpc.tuning import TUNING


class Rotation:
    def __init__(self, site: Site, snapshot: Snapshot, floor: Floor) -> None:
        rotating = {name for group in site.groups if group.min_running for name in group.units}
        self._rotates = np.array([crac.name in rotating and not hasattr(crac, Kind.RUN) for crac in site.cracs])
        self._floor, self._running, self._until_s = floor, snapshot.running, -math.inf
        self.begun = False  # at this call
        self.under_way = False  # the extra air will not last, so nothing is warmed on the strength of it
        self.least_fan_pct: Array | float = 0.0  # so that the floor keeps its pressure through the stop

    def follow(self, snapshot: Snapshot) -> None:
        switched = (snapshot.running != self._running) & self._rotates
        self._running, started = snapshot.running, bool((switched & snapshot.running).any())
        self.begun = bool(switched.any()) and not self.under_way
        if switched.any():
            self._until_s = snapshot.time_s + (TUNING.longest_overlap_s if started else TUNING.rotation_settles_s)
        self.under_way = snapshot.time_s < self._until_s
        if started:
            self.least_fan_pct = self._floor.fan_before_stop_pct(snapshot, self._rotates)
        elif not self.under_way:
            self.least_fan_pct = 0.0
