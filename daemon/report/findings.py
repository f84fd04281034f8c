"""A report's figures. Their names are the keys of `report --json`."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.reader import HumidityRecord, Periods, RackRecord
from coolward.plugins import Array

HOURS_A_YEAR = 8766
DAY_S = 86_400
LONGEST_GAPS = 20
_FIFTHS = (-1.28, -0.52, 0, 0.52, 1.28)  # the middle of each fifth of a normal distribution
_ALLOWED_K = (5.0, 3.0)  # from ASHRAE's recommended range, 18 to 27 °C, up and down to class A1's

Method = Literal["trial", "model"]
Verdict = Literal["saves", "costs more", "cannot tell", "no trial"]


class Amount(BaseModel):
    value: float
    low: float | None = None  # a trial's 95 % interval, or an estimate's range
    high: float | None = None

    @classmethod
    def around(cls, value: float, margin: float) -> "Amount":
        return cls(value=value, low=value - margin, high=value + margin)

    @property
    def margin(self) -> float:
        return 0 if self.low is None or self.high is None else (self.high - self.low) / 2

    def times(self, factor: float) -> "Amount":
        value, low, high = (None if part is None else part * factor for part in (self.value, self.low, self.high))
        return Amount.model_validate({"value": value, "low": low, "high": high})


class Totals(BaseModel):
    kwh: Amount
    money: Amount | None
    co2_kg: Amount | None

    @classmethod
    def of(cls, kwh: Amount, tariff: Tariff) -> "Totals":
        money, co2_kg = (
            None if rate is None else kwh.times(rate) for rate in (tariff.price_per_kwh, tariff.co2_kg_per_kwh)
        )
        return cls(kwh=kwh, money=money, co2_kg=co2_kg)


class Saving(BaseModel):
    method: Method
    hours: float  # for which the policy is credited
    kw: Amount
    pct: Amount
    so_far: Totals
    per_year: Totals | None


class TrialFacts(BaseModel):
    pairs: int
    settle_minutes: float
    adjusted_for_it_load: bool


class PolicyTrial(BaseModel):
    policy: str
    verdict: Verdict
    summary: str
    metered: bool  # its cooling power
    saving: Saving | None  # of cooling
    net_saving: Saving | None  # less what the policy added to the IT power
    net_of: Literal["metered IT power", "estimated server fans"]
    it_change_kw: Amount | None  # as metered, under the policy
    stored_heat_kw: float | None  # what was taken off the saving for it
    trial: TrialFacts


class Overcooling(BaseModel):
    hottest_c: float  # the hottest inlet was cooler than this for 99 % of the time
    headroom_k: float  # by which the supply could have been warmer
    compressor_pct: float  # what they alone would save by that
    warmer_k: float  # the cheapest use of the headroom: so much warmer supply,
    less_air_pct: float  # and so much less of it
    fans_known: bool
    kw: Amount  # what that would save, net of the servers' fans
    pct: Amount
    per_year: Totals | None


class Gap(BaseModel):
    at: float
    hours: float


class Rack(BaseModel):
    name: str
    redline_c: float
    worst_c: float
    inside_pct: float  # of the time for which it was read
    minutes_over: float
    unread_pct: float


class RackHumidity(BaseModel):
    name: str
    min_pct: float  # its limits
    max_pct: float
    lowest_pct: float
    highest_pct: float
    minutes_outside: float
    hours_read: float


class TenantFigures(BaseModel):
    """A minute counts once, however many of the tenant's racks it holds for."""

    tenant: str
    start: float
    end: float
    minutes_over_redline: float
    minutes_outside_humidity: float  # NaN if no humidity was read
    minutes_unread: float  # with a rack unread, or with nothing recorded
    minutes_unrecorded: float
    hours_presumed: float  # from before the site file named tenants; their part of the minutes is an upper bound


class Findings(BaseModel):
    """NaN, which is null in JSON, is what the data cannot say."""

    site: str
    source: Literal["history", "trends"]
    start: float
    end: float
    hours: float
    policies: list[str]
    energy: Literal["metered", "estimated", "unknown"]
    cooling_kwh: float
    cooling_metered_kwh: float  # the part of it that a meter showed
    cooling_metered_hours: float
    it_kwh: float
    currency: str
    verdict: Verdict
    summary: str
    saving: Saving | None
    net_saving: Saving | None
    it_change_kw: Amount | None = None
    trial: TrialFacts | None = None
    by_policy: list[PolicyTrial] = []  # of a trial; the figures above are the last one's
    overcooling: Overcooling | None = None
    worst_inlet_c: float
    minutes_over_redline: float
    rci_hi_pct: float
    rci_lo_pct: float
    gap_count: int
    gap_hours: float
    gaps: list[Gap]  # the longest
    blind_hours: float
    racks: list[Rack]  # the least headroom first
    humidity: list[RackHumidity]  # the racks where it was read, the longest outside their limits first
    tenants: list[TenantFigures] = []

    @property
    def partly_metered(self) -> bool:
        return self.source == "history" and 0 < self.cooling_metered_hours < self.hours * (1 - 1e-9)


def mean(values: Array, seconds: Array) -> float:
    known = np.isfinite(values) & (seconds > 0)
    return float(np.average(values[known], weights=seconds[known])) if known.any() else math.nan


def a_year(kw: Amount, seconds: Array, tariff: Tariff) -> Totals | None:
    """Less than a day of data says nothing of a year."""
    return None if seconds.sum() < DAY_S or math.isnan(kw.value) else Totals.of(kw.times(HOURS_A_YEAR), tariff)


def spread_inlets_c(mean_c: Array | float, max_c: Array | float) -> Array:
    """Inlets that stand for a hall's, on a new last axis. Its hottest is taken to lie two deviations over its mean."""
    return np.asarray(np.expand_dims(mean_c, -1) + np.multiply.outer(np.subtract(max_c, mean_c) / 2, _FIFTHS))


def _rack(record: RackRecord) -> Rack:
    return Rack(
        name=record.name,
        redline_c=record.redline_c,
        worst_c=record.worst_c,
        inside_pct=100 * (1 - record.over_s / (record.seen_s or math.nan)),
        minutes_over=record.over_s / 60,
        unread_pct=100 * max(1 - record.seen_s / (record.recorded_s or math.nan), 0),
    )


def describe_humidity(records: Sequence[HumidityRecord]) -> list[RackHumidity]:
    return [
        RackHumidity(
            name=record.name,
            min_pct=record.min_pct,
            max_pct=record.max_pct,
            lowest_pct=record.lowest_pct,
            highest_pct=record.highest_pct,
            minutes_outside=record.outside_s / 60,
            hours_read=record.seen_s / 3600,
        )
        for record in sorted(records, key=lambda record: -record.outside_s)
    ]


def describe_hall(periods: Periods, records: Sequence[RackRecord]) -> dict[str, object]:
    """The part of `Findings` that needs no trial."""
    seconds, gaps = periods.seconds, np.flatnonzero(periods.gap_s)
    hours = float(seconds.sum()) / 3600
    metered_hours = periods.cooling_metered * seconds / 3600
    longest = np.sort(gaps[np.argsort(-periods.gap_s[gaps])[:LONGEST_GAPS]])
    return {
        "start": periods.at.min(),
        "end": (periods.at + seconds).max(),
        "hours": hours,
        "policies": np.unique(periods.policy[periods.control & (periods.arm != "baseline")]).tolist(),
        "cooling_kwh": mean(periods.cooling_kw, seconds) * hours,
        "cooling_metered_kwh": np.nansum(periods.cooling_kw * metered_hours),
        "cooling_metered_hours": metered_hours.sum(),
        "it_kwh": mean(periods.it_kw, seconds) * hours,
        "worst_inlet_c": np.fmax.reduce(periods.max_inlet_c),
        "minutes_over_redline": periods.over_s.sum() / 60,
        "rci_hi_pct": 100 * (1 - mean(periods.excess_k, seconds) / _ALLOWED_K[0]),
        "rci_lo_pct": 100 * (1 - mean(periods.shortfall_k, seconds) / _ALLOWED_K[1]),
        "gap_count": len(gaps),
        "gap_hours": periods.gap_s.sum() / 3600,
        "gaps": [Gap(at=periods.at[row] - periods.gap_s[row], hours=periods.gap_s[row] / 3600) for row in longest],
        "blind_hours": periods.blind_s.sum() / 3600,
        "racks": sorted(map(_rack, records), key=lambda rack: np.nan_to_num(rack.redline_c - rack.worst_c, nan=-1e9)),
    }
