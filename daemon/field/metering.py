"""Corrects the cost model by the cooling meter, with a Kalman filter over the scales of its terms.

Weather, stored heat and a slowly drifting efficiency are estimated too, so that only what follows the units' settings
is put down to them.
"""

import hashlib
import itertools
import math
from contextlib import suppress

import numpy as np

from coolward.plugins import Array, Kind, Signal, Site, Snapshot
from coolward.plugins.cost import FREE_COOLING_K, RATED, TERMS, CostModel, known_mean
from coolward.plugins.snapshot import Calibration

_LOOKS = 10  # in a control interval, whose mean is one measurement
_AT_FIXED_COP = TERMS.index("compressors_at_fixed_cop")
# In the order of `TERMS`, and wide enough for a site that has declared the wrong kind of cooling. The valves open as
# the water warms, so a meter can hardly tell the pumps from the chillers, and the pumps keep near their rating.
_TERM_SDS = np.array([0.25, 0.15, 0.5, 0.5, 0.4, 0.3, 0.02, 0.8, 1.0] + [0.2] * len(FREE_COOLING_K))
_SIGNED = TERMS.index("gain_from_warm_water")  # and those after it: warmer water may cost more
# Beyond the terms: each a share of the compressors' power, for a kelvin outdoors, and for one that the room's air and
# the water have stored in an interval.
_OTHER_SDS = np.array([0.03, 1.0, 0.3])
_FORGETS_INTERVALS = 30 * 288  # in which a scale may drift by its first standard deviation
_DRIFT, _DRIFT_WITH_WEATHER_KNOWN = 0.01, 0.004  # of the compressors' power, in one interval
_FIRST_ERROR, _LEAST_ERROR, _ERROR_MEMORY = 0.03, 0.01, 50  # shares of the metered power, and measurements
_OUTLIER_SDS = 3.0


class Metering:
    def __init__(self, site: Site) -> None:
        self._cost, self._interval_s = CostModel(site), site.control_interval_s
        units = sorted((str(crac.cooling), crac.fan_kw, crac.airflow_m3s) for crac in site.cracs)
        self.ratings = hashlib.sha256(repr((site.cop, units)).encode()).hexdigest()[:16]
        self._first_variance = np.r_[_TERM_SDS, _OTHER_SDS] ** 2
        self.mean: Array = np.r_[RATED.scales, 0 * _OTHER_SDS]
        self.covariance: Array = np.diag(self._first_variance)
        self.error, self.measurements = _FIRST_ERROR, 0
        self.usual_outdoor_c = self._outdoor_c = math.nan
        self._stores_c = np.full(2, np.nan)
        self._looks: list[Array] = []
        self._looked_at = self._began_at = -math.inf
        self._calibration: Calibration | None = None

    @property
    def calibration(self) -> Calibration | None:
        """None until the meter has been read."""
        if self._calibration is None and self.measurements:
            covariance = self.covariance[: len(TERMS), : len(TERMS)]
            with suppress(np.linalg.LinAlgError):  # the ratings then stand, and the guard is not held up
                self._calibration = Calibration(_not_negative(self.mean[: len(TERMS)], covariance), covariance)
        return self._calibration

    def follow(self, snapshot: Snapshot) -> None:
        now = snapshot.time_s
        if now - self._looked_at < self._interval_s / _LOOKS or not snapshot.cooling_kw > 0:
            return
        unbroken, self._looked_at = now - self._looked_at <= 2 * self._interval_s, now
        terms_kw = self._cost.terms_kw(self._cost.operation(snapshot), self._cost.water(snapshot))
        if not np.isfinite(terms_kw).all():
            return
        room_c = known_mean(snapshot.inlet_c if np.isnan(snapshot.return_c).all() else snapshot.return_c)
        stores_c = np.array([room_c, _water_c(snapshot)])
        if not math.isnan(snapshot.outdoor_c):
            self._outdoor_c = snapshot.outdoor_c
        self._looks.append(np.append(terms_kw, snapshot.cooling_kw))
        if unbroken and now - self._began_at < self._interval_s:
            return
        if unbroken:
            stored_k = np.nan_to_num(stores_c - self._stores_c) * self._interval_s / (now - self._began_at)
            self._measure(np.mean(self._looks, axis=0), stored_k)
        self._looks, self._began_at, self._stores_c = [], now, stores_c

    def _measure(self, mean_kw: Array, stored_k: Array) -> None:
        terms_kw, metered_kw = mean_kw[:-1], mean_kw[-1]
        weather_known = not math.isnan(self._outdoor_c)
        if math.isnan(self.usual_outdoor_c):
            self.usual_outdoor_c = self._outdoor_c
        outdoor_k = self._outdoor_c - self.usual_outdoor_c if weather_known else 0
        row = np.r_[terms_kw, terms_kw[_AT_FIXED_COP] * np.append(outdoor_k, stored_k)]

        # No scale becomes less sure than it was at first, however long nothing shows it.
        drift = np.maximum(self._first_variance - self.covariance.diagonal(), 0) / _FORGETS_INTERVALS
        drift[_AT_FIXED_COP] = (_DRIFT_WITH_WEATHER_KNOWN if weather_known else _DRIFT) ** 2
        covariance = self.covariance + np.diag(drift)
        surprise_kw, unsure_kw2 = metered_kw - row @ self.mean, row @ covariance @ row
        noise_kw2 = (self.error * metered_kw) ** 2
        # A reading far from the expected one, as when a chiller trips, counts for little.
        variance_kw2 = max(unsure_kw2 + noise_kw2, (surprise_kw / _OUTLIER_SDS) ** 2)
        gain = covariance @ row / variance_kw2
        self.mean, self.covariance = self.mean + gain * surprise_kw, covariance - np.outer(gain, gain) * variance_kw2
        ratio = min(surprise_kw**2 / (unsure_kw2 + noise_kw2), _OUTLIER_SDS**2)
        self.error = max(self.error * math.sqrt(1 + (ratio - 1) / _ERROR_MEMORY), _LEAST_ERROR)
        self.measurements, self._calibration = self.measurements + 1, None


def _water_c(snapshot: Snapshot) -> float:
    """As measured, or else as set."""
    wired = (water_c for point in (Signal.WATER_SUPPLY, Kind.WATER) if (water_c := snapshot.of(point)) is not None)
    return known_mean(next(wired, np.empty(0)))


def _not_negative(mean: Array, covariance: Array) -> Array:
    """The likeliest scales with no unsigned one negative. It tries each choice of zeros: SciPy would add 30 MiB."""
    zeros = np.pad(list(itertools.product((0.0, 1.0), repeat=_SIGNED)), ((0, 0), (0, len(mean) - _SIGNED)))
    among_zeros = covariance * zeros[:, :, None] * zeros[:, None] + np.eye(len(mean)) * (1 - zeros[:, None])
    pulls = np.linalg.solve(among_zeros, (zeros * mean)[..., None])[..., 0]
    choices = (mean - pulls @ covariance) * (1 - zeros)
    return np.asarray(choices[np.argmin(np.where((choices[:, :_SIGNED] >= 0).all(axis=1), pulls @ mean, np.inf))])
