"""The racks' load as the model reads it: from their meters, the hall's, or else the heat that the units remove."""

import math

import numpy as np

from coolward.plugins import Array, Snapshot
from coolward.policies.mpc.estimation.units import finite_or
from coolward.policies.mpc.tuning import TUNING

_LEAST_KW = 0.1


class Load:
    """`logs` is the log of the hall's load over its reference, then of each rack's share over its reference."""

    def __init__(self, reference_kw: Array, guess_kw: float, unsensed_racks: int) -> None:
        self._unsensed_racks = unsensed_racks
        self._reference_kw = reference_kw  # the hall's, then each rack's; NaN until seen
        self.metered = False
        self.hall_kw = guess_kw
        self.logs: Array = np.zeros(len(reference_kw))
        self._mean_logs = np.full(len(reference_kw), np.nan)
        self._rack_kw = np.full(len(reference_kw) - 1, np.nan)
        self._meter_over_heat, self._comparisons = 1.0, 0

    def update(self, snapshot: Snapshot, seconds: float) -> None:
        """A meter that drops out keeps its last reading. Rack meters give the hall's load only if most are read."""
        read = int(np.count_nonzero(np.isfinite(snapshot.rack_kw)))
        most = 2 * read > len(self._rack_kw) and not (self._unsensed_racks and snapshot.it_kw > _LEAST_KW)
        self.metered = most or snapshot.it_kw > _LEAST_KW
        if read:
            self._rack_kw = finite_or(np.maximum(snapshot.rack_kw, _LEAST_KW), self._rack_kw)
            reference_kw = self._reference_kw[1:] = finite_or(self._reference_kw[1:], self._rack_kw)
            known = np.isfinite(self._rack_kw)
            total_kw = float(self._rack_kw[known].sum())
            share = self._rack_kw / reference_kw * (reference_kw[known].sum() / total_kw)
            self.logs[1:] = finite_or(np.log(share).clip(-1, 1), 0)
            if most:
                self._set_hall(total_kw / float(known.mean()) * (1 + self._unsensed_racks / len(known)))
        if self.metered and not most:
            self._set_hall(snapshot.it_kw)
        mean_logs = finite_or(self._mean_logs, self.logs)
        self._mean_logs = mean_logs - math.expm1(-seconds / TUNING.load_memory_s) * (self.logs - mean_logs)

    def note_heat(self, heat_kw: float) -> None:
        """The heat balance gives the load where no meter does. A meter calibrates it, for a bumpless transfer."""
        if heat_kw > _LEAST_KW and self.metered:
            self._comparisons += 1
            self._meter_over_heat += max(0.1, 1 / self._comparisons) * (self.hall_kw / heat_kw - self._meter_over_heat)
        elif heat_kw > _LEAST_KW:
            self._set_hall(heat_kw * self._meter_over_heat)
            self._mean_logs[0] = self.logs[0]

    @property
    def heat_kw(self) -> float | None:
        """The load as the units' rated airflow and their air's rise would give it; None if no return was compared."""
        return self.hall_kw / self._meter_over_heat if self._comparisons else None

    @property
    def expected_logs(self) -> Array:
        return np.asarray(self.logs + TUNING.load_reversion * (self._mean_logs - self.logs))

    def _set_hall(self, kw: float) -> None:
        if math.isnan(self._reference_kw[0]):
            self._reference_kw[0] = kw
        self.hall_kw, self.logs[0] = kw, math.log(kw / self._reference_kw[0])
