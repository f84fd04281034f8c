"""The racks' load as the model reads it: from their meters, the hall's, or else the heat that the units remove."""

import math

import numpy as np

from coolward.plugins import Array, Snapshot
from coolward.policies.mpc.units import first_known

_LEAST_KW = 0.1
_USUAL_S = 1800.0
_RETURNS = 0.6  # the share of a departure from the usual load that is expected to pass


class Load:
    """`logs` is the log of the hall's load over its first, then of each rack's share over its first."""

    def __init__(self, first_kw: Array, guess_kw: float) -> None:
        self._first_kw = first_kw  # the hall's, then each rack's; NaN until seen
        self.metered = False
        self.hall_kw = guess_kw
        self.logs: Array = np.zeros(len(first_kw))
        self._usual = np.full(len(first_kw), np.nan)
        self._rack_kw = np.full(len(first_kw) - 1, np.nan)
        self._meter_over_heat = 1.0

    def read(self, snapshot: Snapshot, seconds: float) -> None:
        """A meter that drops out keeps its last reading. A few meters do not stand for the hall."""
        read = int(np.count_nonzero(np.isfinite(snapshot.rack_kw)))
        most = 2 * read > len(self._rack_kw)
        self.metered = most or snapshot.it_kw > _LEAST_KW
        if read:
            self._rack_kw = first_known(np.maximum(snapshot.rack_kw, _LEAST_KW), self._rack_kw)
            first_kw = self._first_kw[1:] = first_known(self._first_kw[1:], self._rack_kw)
            known = np.isfinite(self._rack_kw)
            total_kw = float(self._rack_kw[known].sum())
            share = self._rack_kw / first_kw * (first_kw[known].sum() / total_kw)
            self.logs[1:] = first_known(np.log(share).clip(-1, 1), 0)
            if most:
                self._set_hall(total_kw / float(known.mean()))
        if self.metered and not most:
            self._set_hall(snapshot.it_kw)
        usual = first_known(self._usual, self.logs)
        self._usual = usual - math.expm1(-seconds / _USUAL_S) * (self.logs - usual)

    def compare(self, heat_kw: float) -> None:
        """With a meter, the heat balance is calibrated, so that it can take over without a step."""
        if heat_kw > _LEAST_KW and self.metered:
            self._meter_over_heat += 0.1 * (self.hall_kw / heat_kw - self._meter_over_heat)
        elif heat_kw > _LEAST_KW:
            self._set_hall(heat_kw * self._meter_over_heat)
            self._usual[0] = self.logs[0]

    @property
    def later(self) -> Array:
        return np.asarray(self.logs + _RETURNS * (self._usual - self.logs))

    def _set_hall(self, kw: float) -> None:
        if math.isnan(self._first_kw[0]):
            self._first_kw[0] = kw
        self.hall_kw, self.logs[0] = kw, math.log(kw / self._first_kw[0])
