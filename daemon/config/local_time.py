"""The site's time zone, and the hours, days and months of a time-of-use tariff."""

import difflib
import re
from datetime import datetime
from typing import Annotated, Any, NamedTuple, Self
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, field_validator

from coolward.plugins import Array, Mask, Options

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_GROUPS = {"weekdays": "mon-fri", "weekday": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}
_THROUGH = re.compile(r"\s*[-–—]\s*|\s+to\s+")
_TIME = re.compile(r"(\d\d?)(?:[:.h]?([0-5]\d))?\s*(?:([ap])\.?m\.?)?")
_DAY_MINUTES = 24 * 60
_QUARTER_S = 900  # every zone changes its offset on a quarter of an hour


def _known_zone(typed: str) -> str:
    # Names such as EST and Etc/GMT+1 mislead: the one has no summer time, and the other lies west of Greenwich.
    places = [name for name in available_timezones() if "/" in name and not name.startswith("Etc/GMT")]
    zones = {name.lower(): name for name in (*places, "UTC")}
    key = typed.strip().lower().replace(" ", "_")
    if key in zones:
        return zones[key]
    by_city = {name.rpartition("/")[2]: zone for name, zone in zones.items()}
    close = difflib.get_close_matches(key.rpartition("/")[2], by_city, n=1, cutoff=0.8)
    guess = f". Did you mean {by_city[close[0]]}? `timedatectl list-timezones` lists them" if close else ""
    raise ValueError(f"write the zone as a region and a city, such as Europe/Berlin or America/New_York{guess}")


ZoneName = Annotated[str, AfterValidator(_known_zone)]


def zone_named(name: str | None) -> ZoneInfo:
    """With no name, this computer's own, or UTC if that has no name either."""
    import tzlocal

    try:
        return ZoneInfo(name or tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        return ZoneInfo("UTC")


def local_minutes(at: Array, zone: ZoneInfo) -> NDArray[np.datetime64]:
    """What the site's clocks showed."""
    quarters, which = np.unique(at // _QUARTER_S * _QUARTER_S, return_inverse=True)
    offsets = [datetime.fromtimestamp(quarter, zone).utcoffset() for quarter in quarters.tolist()]
    offset_s = np.array([offset.total_seconds() if offset else 0 for offset in offsets])
    return np.asarray((at + offset_s[which]) // 60).astype("datetime64[m]")


class Hours(NamedTuple):
    """In minutes of the day."""

    start: int
    length: int

    @classmethod
    def parse(cls, typed: object) -> Self:
        times = [_TIME.fullmatch(part) for part in _THROUGH.split(str(typed).strip().lower())]
        # In "7-9pm" the start could be either half of the day.
        if len(times) == 2 and times[0] and times[1] and bool(times[0][3]) == bool(times[1][3]):
            start, end = _minute_of(times[0]), _minute_of(times[1])
            if start != end and 0 <= start < _DAY_MINUTES and 0 <= end <= _DAY_MINUTES:
                return cls(start, (end - start) % _DAY_MINUTES or _DAY_MINUTES)
        raise ValueError("write a start and an end on the 24-hour clock, such as 07:00-21:00")


def _minute_of(time: re.Match[str]) -> int:
    hour, minute, half = int(time[1]), int(time[2] or 0), time[3]
    if half:
        hour = hour % 12 + 12 * (half == "p") if 1 <= hour <= 12 else -1
    return 60 * hour + minute


def _places_among(names: tuple[str, ...], typed: object, example: str) -> tuple[int, ...]:
    """Of text such as "mon-fri, sun". A range may run past the end, as "nov-feb" does."""

    def place(word: str) -> int:
        found = [index for index, name in enumerate(names) if len(word) > 1 and name.startswith(word.rstrip("."))]
        if names is _MONTHS and word.isdecimal() and 1 <= int(word) <= len(names):
            return int(word) - 1
        if len(found) != 1:
            raise ValueError(f"'{word:.20}' is not understood. Write English names or a range, such as {example}")
        return found[0]

    text = ",".join(map(str, typed)) if isinstance(typed, list | tuple) else str(typed)
    places: set[int] = set()
    for part in re.split(r"\s*[,;]\s*", text.strip().lower()):
        ends = _THROUGH.split(_GROUPS.get(part, part) if names is _DAYS else part, maxsplit=1)
        first, last = place(ends[0]), place(ends[-1])
        places.update((first + step) % len(names) for step in range((last - first) % len(names) + 1))
    return tuple(sorted(places))


class Rate(Options):
    """A price for some of the time. Hours that run past midnight belong to the day on which they start."""

    price_per_kwh: float = Field(ge=0, description="the price in these hours")
    hours: Hours = Field(Hours(0, _DAY_MINUTES), description="such as 07:00-21:00")
    days: tuple[int, ...] = Field(tuple(range(7)), description="such as mon-fri")
    months: tuple[int, ...] = Field(tuple(range(12)), description="such as jun-sep")

    @field_validator("hours", mode="before")
    @classmethod
    def _hours(cls, typed: Any) -> Hours:
        return Hours.parse(typed)

    @field_validator("days", mode="before")
    @classmethod
    def _days(cls, typed: Any) -> tuple[int, ...]:
        return _places_among(_DAYS, typed, "mon-fri")

    @field_validator("months", mode="before")
    @classmethod
    def _months(cls, typed: Any) -> tuple[int, ...]:
        return _places_among(_MONTHS, typed, "jun-sep")

    def applies(self, local: NDArray[np.datetime64]) -> Mask:
        since_start = local - np.timedelta64(self.hours.start, "m")
        day, minute = np.divmod(since_start.astype(int), _DAY_MINUTES)
        month = since_start.astype("datetime64[M]").astype(int) % 12
        weekday = (day + 3) % 7  # 1970 began on a Thursday
        return np.asarray((minute < self.hours.length) & np.isin(weekday, self.days) & np.isin(month, self.months))
