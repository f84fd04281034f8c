"""Energy used and saved today, this week, month and year, by the site's own calendar and tariff."""

import math
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import BaseModel, Field

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.store import reading
from coolward.plugins import Array

Span = Literal["today", "week", "month", "year"]
Source = Literal["metered", "partly metered", "estimated"]

_SAVED_KW = "CASE mode WHEN 'control' THEN fallback_kw - cooling_kw ELSE 0 END"
# As in a report, the periods' ranges add up, and a saving that was stored with no range may be wholly wrong.
_MARGIN_KW = f"CASE mode WHEN 'control' THEN ifnull(saving_margin_kw, abs({_SAVED_KW})) ELSE 0 END"
_TOTALS = {  # in SQL, a period's power, whether that was metered, and half of its range
    "it": ("it_kw", "it_metered", "0"),
    "cooling": ("cooling_kw", "cooling_metered", "0"),
    "saved": (_SAVED_KW, "0", _MARGIN_KW),
}
_SETTLED_S = 3600  # a period that began this long ago is closed and stored


class Energy(BaseModel):
    kwh: float
    range_kwh: tuple[float, float] | None = Field(description="of an estimated saving")
    source: Source
    metered_kwh: float = Field(description="the part of `kwh` that a meter showed")
    known_s: float = Field(description="the time for which it is known; the rest counts for nothing")
    money: float | None = Field(description="at each moment's price")
    co2_kg: float | None


class EnergySpan(BaseModel):
    since: float = Field(description="the midnight at which it began; a week begins on Monday")
    recorded_s: float
    it: Energy | None
    cooling: Energy | None
    saved: Energy | None = Field(description="against the fallback setpoints, in control mode only")


class _Settled(NamedTuple):
    """The sums of the periods that began before `until`, from each of `starts`."""

    starts: list[float]
    until: float
    recorded_s: Array
    sums: Array


class EnergyTotals:
    """Adds up the whole year once a day. Other requests read only what is new, or may still change."""

    def __init__(self, tariff: Tariff, zone: ZoneInfo) -> None:
        self._tariff, self._zone = tariff, zone
        self._settled: _Settled | None = None

    def read(self, state_dir: Path, now: float) -> dict[Span, EnergySpan]:
        starts = self._starts(datetime.fromtimestamp(now, self._zone).date())
        since, until = list(starts.values()), now - _SETTLED_S
        kept = self._settled
        if not kept or kept.starts != since or kept.until > until:
            kept = _Settled(since, min(until, *since), np.zeros(1), np.zeros(1))
        newly_s, newly = self._sums(state_dir, since, kept.until, until)
        kept = self._settled = _Settled(since, until, kept.recorded_s + newly_s, kept.sums + newly)
        recorded_s, sums = map(np.add, (kept.recorded_s, kept.sums), self._sums(state_dir, since, until, now))
        return {
            span: EnergySpan(since=start, recorded_s=seconds, **dict(zip(_TOTALS, map(self._energy, own), strict=True)))
            for (span, start), seconds, own in zip(starts.items(), recorded_s, sums, strict=True)
        }

    def _starts(self, today: date) -> dict[Span, float]:
        days: dict[Span, date] = {
            "today": today,
            "week": today - timedelta(today.weekday()),
            "month": today.replace(day=1),
            "year": today.replace(month=1, day=1),
        }
        return {span: datetime.combine(day, time(), self._zone).timestamp() for span, day in days.items()}

    def _sums(self, state_dir: Path, starts: list[float], since: float, until: float) -> tuple[Array, Array]:
        """For each start, the seconds recorded from then on, and what `_energy` takes for each total."""
        columns = ["at", "seconds", *(column for total in _TOTALS.values() for column in total)]
        with reading(state_dir) as db:
            rows = db.execute(f"SELECT {', '.join(columns)} FROM periods WHERE at >= ? AND at < ?", [since, until])
            table = np.fromiter(rows, np.dtype((float, len(columns)))).T
        at, seconds, kw, metered, margin_kw = table[0], table[1], table[2::3], table[3::3], table[4::3]
        kwh, known = np.nan_to_num(kw) * seconds / 3600, ~np.isnan(kw)
        money = kwh * np.nan_to_num(self._tariff.prices(at, self._zone))
        margin_kwh = np.nan_to_num(margin_kw) * known * seconds / 3600
        parts = np.stack([kwh, margin_kwh, kwh * metered, seconds * known, seconds * known * metered, money], axis=1)
        inside = at >= np.array(starts)[:, None]
        return inside @ seconds, np.array([parts[..., span].sum(axis=2) for span in inside])

    def _energy(self, sums: Array) -> Energy | None:
        kwh, margin_kwh, metered_kwh, known_s, metered_s, money = sums.tolist()
        if not known_s:
            return None
        price, co2 = self._tariff.price_per_kwh, self._tariff.co2_kg_per_kwh
        return Energy(
            kwh=kwh,
            range_kwh=(kwh - margin_kwh, kwh + margin_kwh) if margin_kwh else None,
            source="metered" if math.isclose(metered_s, known_s) else "partly metered" if metered_s else "estimated",
            metered_kwh=metered_kwh,
            known_s=known_s,
            money=None if price is None else money,
            co2_kg=None if co2 is None else kwh * co2,
        )
