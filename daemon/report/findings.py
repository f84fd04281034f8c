"""A report's figures. Their names are the keys of `report --json`."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.reader import HumidityRecord, Periods, RackRecord
from coolward.daemon.report.trial import LEAST_PAIRS, Pairs, estimate_saving
from coolward.plugins import Array
from coolward.plugins.physics import cop

HOURS_A_YEAR = 8766
DAY_S = 86_400
LONGEST_GAPS = 20
_LEAST_HEADROOM_K = 0.1  # a sensor's resolution
_ALLOWED_K = (5.0, 3.0)  # from ASHRAE's recommended range, 18 to 27 °C, up and down to class A1's


class Amount(BaseModel):
    value: float
    low: float | None = None  # the 95 % interval, where a trial gives one
    high: float | None = None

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
    method: Literal["trial", "model"]
    hours: float  # for which the policy is credited
    kw: Amount
    pct: Amount
    so_far: Totals
    per_year: Totals | None


class TrialFacts(BaseModel):
    pairs: int
    settle_minutes: float
    adjusted_for_it_load: bool


class Overcooling(BaseModel):
    hottest_c: float  # the hottest inlet was cooler than this for 99 % of the time
    headroom_k: float  # by which the supply could have been warmer
    compressor_pct: float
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
    it_kwh: float
    currency: str
    verdict: Literal["saves", "costs more", "cannot tell", "no trial"]
    summary: str
    saving: Saving | None
    trial: TrialFacts | None
    overcooling: Overcooling | None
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


def mean(values: Array, seconds: Array) -> float:
    known = np.isfinite(values) & (seconds > 0)
    return float(np.average(values[known], weights=seconds[known])) if known.any() else math.nan


def _a_year(kw: Amount, seconds: Array, tariff: Tariff) -> Totals | None:
    """Less than a day of data says nothing of a year."""
    return None if seconds.sum() < DAY_S or math.isnan(kw.value) else Totals.of(kw.times(HOURS_A_YEAR), tariff)


def find_saving(periods: Periods, pairs: Pairs | None, tariff: Tariff) -> Saving | None:
    method: Literal["trial", "model"] = "trial" if pairs else "model"
    if pairs is None:
        saved_kw = periods.fallback_kw - periods.cooling_kw
        seconds = periods.seconds * (periods.control & np.isfinite(saved_kw))
        kw, baseline_kw = Amount(value=mean(saved_kw, seconds)), mean(periods.fallback_kw, seconds)
    elif (found := estimate_saving(pairs)) and found.margin_kw < found.baseline_kw:
        kw = Amount(value=found.kw, low=found.kw - found.margin_kw, high=found.kw + found.margin_kw)
        seconds, baseline_kw = pairs.seconds[:, 1], found.baseline_kw
    else:
        return None
    if not baseline_kw > 0:
        return None
    hours = float(seconds.sum()) / 3600
    so_far, per_year = Totals.of(kw.times(hours), tariff), _a_year(kw, periods.seconds[periods.control], tariff)
    return Saving(method=method, hours=hours, kw=kw, pct=kw.times(100 / baseline_kw), so_far=so_far, per_year=per_year)


def judge(saving: Saving | None, pairs: Pairs | None) -> tuple[str, str]:
    """The verdict, and a sentence for people."""
    if pairs is None and saving is None:
        return "no trial", "No saving to report: these data show no control by coolward with known power."
    if pairs is None and saving:
        change = f"{abs(saving.pct.value):.1f} % {'more' if saving.pct.value < 0 else 'less'}"
        return "no trial", (
            f"By the power model, cooling used {change} than at the fallback setpoints. "
            "The data cannot yet tell whether that is so: add `trial: {}` to the site file to measure it."
        )
    assert pairs
    if saving is None or saving.pct.low is None or saving.pct.high is None:
        return "cannot tell", (
            f"The data cannot yet tell: the trial has {len(pairs.at)} complete pairs of blocks with known cooling "
            f"power, and needs at least {LEAST_PAIRS}, in both orders and in fair agreement. Let it run on."
        )
    pct, low, high = saving.pct.value, round(saving.pct.low, 1), round(saving.pct.high, 1)
    if low > 0:
        return "saves", f"The policy cut cooling energy by {pct:.1f} % (95 % interval {low:.1f} to {high:.1f} %)."
    if high < 0:
        return (
            "costs more",
            f"The policy used {-pct:.1f} % more cooling energy (95 % interval {-high:.1f} to {-low:.1f} %).",
        )
    return "cannot tell", (
        f"The data cannot yet tell a saving from none: the 95 % interval is {low:.1f} to {high:.1f} %. "
        "Four times as many blocks would halve it."
    )


def find_overcooling(
    periods: Periods, limit_c: float, curve: tuple[float, float, float], tariff: Tariff
) -> Overcooling | None:
    """With the fans as they are, inlets follow the supply kelvin for kelvin, and so does the compressors' CoP."""
    known = np.isfinite(periods.max_inlet_c) & ~periods.control & (periods.seconds > 0)
    if not known.any():
        return None
    seconds = periods.seconds[known]
    hottest_c = float(np.percentile(periods.max_inlet_c[known], 99, method="inverted_cdf", weights=seconds))
    headroom_k = limit_c - hottest_c if limit_c - hottest_c >= _LEAST_HEADROOM_K else 0
    supply_c = np.where(np.isnan(periods.supply_c), periods.mean_inlet_c, periods.supply_c)[known]
    now, warmer = 1 / cop(supply_c, curve), 1 / cop(supply_c + headroom_k, curve)
    saved_kw = mean(periods.it_kw[known] * (now - warmer), seconds)
    return Overcooling(
        hottest_c=hottest_c,
        headroom_k=headroom_k,
        compressor_pct=100 * mean(1 - warmer / now, seconds),
        per_year=_a_year(Amount(value=saved_kw), seconds, tariff),
    )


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
    longest = np.sort(gaps[np.argsort(-periods.gap_s[gaps])[:LONGEST_GAPS]])
    return {
        "start": periods.at.min(),
        "end": (periods.at + seconds).max(),
        "hours": hours,
        "policies": np.unique(periods.policy[periods.control & (periods.arm != "baseline")]).tolist(),
        "cooling_kwh": mean(periods.cooling_kw, seconds) * hours,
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
