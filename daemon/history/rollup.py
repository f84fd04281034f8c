"""Turns polls into rows: each poll's readings, the hall's periods, the racks' longer ones, and the series."""

import hashlib
import json
import math
import secrets
from typing import Any, NamedTuple

import numpy as np

from coolward.daemon.events import Polled
from coolward.daemon.history import series
from coolward.daemon.history.excursions import Excursions
from coolward.daemon.history.humidity import Humidity
from coolward.daemon.history.points import names_of, pack_reading
from coolward.daemon.history.summary import Summariser, Summary
from coolward.plugins import Array, Site

PERIOD_S = 300.0
RACK_PERIOD_S = 3600.0
FINE_POLLS = 6  # in a row of `series_fine`
_GAP_POLLS = 3  # a longer silence is a gap, which no reading stands for
_STEP_S = 5.0  # the wall clock has stepped if it parts from the monotonic one by this much between polls
_MEANS = Summary._fields[:-1]


class Row(NamedTuple):
    table: str
    values: dict[str, Any]


class _Period:
    """Polls in a row that share their labels. It is stored while still open, and replaced as it grows."""

    def __init__(self, start: dict[str, float], labels: dict[str, Any]) -> None:
        self.start = start
        self.labels = labels
        self.seconds = 0.0


class _HallPeriod(_Period):
    def __init__(self, start: dict[str, float], labels: dict[str, Any]) -> None:
        super().__init__(start, labels)
        self._sums, self._known_s = np.zeros((2, len(_MEANS)))
        self._max_inlet_c = self._headroom_k = math.nan
        self._over_s = self._blind_s = 0.0

    def add(self, summary: Summary, headroom_k: float, blind: bool, seconds: float) -> None:
        values = np.array(summary[:-1])
        known = ~np.isnan(values)
        self._sums += np.where(known, values, 0) * seconds
        self._known_s += known * seconds
        self._max_inlet_c = float(np.fmax(self._max_inlet_c, summary.max_inlet_c))
        self._headroom_k = float(np.fmin(self._headroom_k, headroom_k))
        self._over_s += (headroom_k < 0) * seconds
        self._blind_s += blind * seconds
        self.seconds += seconds

    def row(self) -> Row:
        means = self._sums / np.where(self._known_s, self._known_s, np.nan)
        totals = {"max_inlet_c": self._max_inlet_c, "over_s": self._over_s, "blind_s": self._blind_s}
        figures = dict(zip(_MEANS, means.tolist(), strict=True)) | totals | {"headroom_k": self._headroom_k}
        return Row("periods", {**self.start, "seconds": self.seconds, **self.labels, **figures})


class _RackPeriod(_Period):
    def __init__(self, start: dict[str, float], labels: dict[str, Any], racks: int) -> None:
        super().__init__(start, labels)
        self._worst_c = np.full(racks, np.nan)
        self._seen_s, self._over_s = np.zeros((2, racks))
        self._humidity: Humidity | None = None

    def add(self, rack_c: Array, redline_c: Array, humidity: Humidity, seconds: float) -> None:
        self._worst_c = np.fmax(self._worst_c, rack_c)
        self._seen_s += ~np.isnan(rack_c) * seconds
        self._over_s += (rack_c > redline_c) * seconds
        self._humidity = humidity.after(self._humidity)
        self.seconds += seconds

    def row(self) -> Row:
        racks = np.array([self._worst_c, self._seen_s, self._over_s], "<f4").tobytes()
        packed = {"racks": racks, "humidity": self._humidity.pack() if self._humidity else None}
        return Row("rack_periods", {**self.start, "seconds": self.seconds, **self.labels, **packed})


class _SeriesPeriod(_Period):
    def __init__(self, start: dict[str, float], labels: dict[str, Any], table: str, points: int) -> None:
        super().__init__(start, labels)
        self._table = table
        self._highest = np.full(points, np.nan)
        self._sums, self._known_s = np.zeros((2, points))

    def add(self, values: Array, seconds: float) -> None:
        known = ~np.isnan(values)
        self._highest = np.fmax(self._highest, values)
        self._sums += np.where(known, values, 0) * seconds
        self._known_s += known * seconds
        self.seconds += seconds

    def row(self) -> Row:
        packed = series.pack(self._highest, self._sums / np.where(self._known_s, self._known_s, np.nan))
        return Row(self._table, {**self.start, "seconds": self.seconds, **self.labels, "series": packed})


class Rollup:
    def __init__(self, site: Site, period_s: float = PERIOD_S) -> None:
        self.site = site
        self.described = site.model_dump_json(), json.dumps(names_of(site))
        self.layout = int.from_bytes(hashlib.sha256("".join(self.described).encode()).digest()[:6])
        self.recorded_s = 0.0
        self._period_s = period_s
        self._summarise = Summariser(site)
        self._run = secrets.randbits(47)  # monotonic times compare only within a run
        self._last: Polled | None = None
        self._hall: _HallPeriod | None = None
        self._racks: _RackPeriod | None = None
        self._excursions = Excursions(site)
        self._series: dict[str, _SeriesPeriod] = {}
        self._series_s = {"series_fine": (FINE_POLLS - 0.5) * site.poll_interval_s, "series_hours": RACK_PERIOD_S}

    def add(self, poll: Polled) -> list[Row]:
        """The poll's own row, after those of the periods that it closes."""
        snapshot = poll.snapshot
        seconds, broken = self._since_last(poll)
        self.recorded_s += seconds
        start = {"at": poll.at - seconds, "time_s": snapshot.time_s - seconds}
        labels = {
            "run": self._run,
            "mode": poll.mode,
            "policy": poll.policy,
            "arm": poll.arm,
            "block": poll.block,
            "it_metered": not math.isnan(snapshot.it_kw),
            "cooling_metered": not math.isnan(snapshot.cooling_kw),
        }
        rows = []
        if not self._hall or broken or self._hall.labels != labels or self._hall.seconds >= self._period_s:
            rows += [self._hall.row()] if self._hall else []
            self._hall = _HallPeriod(start, labels)
        # By the clock's hours, so that a report from midnight to midnight takes in no other day's.
        if not self._racks or broken or start["at"] // RACK_PERIOD_S != self._racks.start["at"] // RACK_PERIOD_S:
            rows += [self._racks.row()] if self._racks else []
            self._racks = _RackPeriod(start, {"layout": self.layout}, len(self.site.racks))

        values = series.values_of(self.site, snapshot)
        for table, length_s in self._series_s.items():
            period = self._series.get(table)
            if not period or broken or period.seconds >= length_s:
                rows += [period.row()] if period else []
                period = self._series[table] = _SeriesPeriod(start, {"layout": self.layout}, table, len(values))
            period.add(values, seconds)

        summary = self._summarise(snapshot)
        rack_c = snapshot.hottest_inlet_c
        headroom_k = float(np.fmin.reduce(self.site.redline_c - rack_c))
        self._hall.add(summary, headroom_k, bool(np.isnan(rack_c).any()), seconds)
        humidity = Humidity.of(snapshot.inlet_humidity_pct, self.site.humidity_range_pct, seconds)
        self._racks.add(rack_c, self.site.redline_c, humidity, seconds)
        rows += [Row("excursions", ended) for ended in self._excursions.add(start, seconds, broken, rack_c, humidity)]
        reading = summary._asdict() | {"at": poll.at, "seconds": seconds, "mode": poll.mode, "layout": self.layout}
        del reading["excess_k"], reading["shortfall_k"], reading["saving_margin_kw"]
        return [
            *rows,
            Row("readings", reading | {"headroom_k": headroom_k, "points": pack_reading(self.site, snapshot)}),
        ]

    def open_rows(self) -> list[Row]:
        periods = [period.row() for period in (self._hall, self._racks, *self._series.values()) if period]
        return periods + [Row("excursions", values) for values in self._excursions.open()]

    def _since_last(self, poll: Polled) -> tuple[float, bool]:
        """The time that this poll stands for, and whether a gap or a step of the wall clock came before it."""
        last, self._last = self._last, poll
        seconds = poll.snapshot.time_s - last.snapshot.time_s if last else math.inf
        if not last or not 0 <= seconds <= _GAP_POLLS * max(self.site.poll_interval_s, 1):
            return self.site.poll_interval_s, True
        return seconds, abs(poll.at - last.at - seconds) > _STEP_S
