"""Dates and times. One order of day and month must fit a whole column."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

DateOrder = Literal["dmy", "mdy", "ymd"]

DAY_S = 86400
_MONTHS = (
    "jan ene|feb fév fev|mar mär mrz|apr avr abr|may mai mag mei|jun juin giu|"
    "jul juil lug|aug aoû ago|sep set|oct okt ott out|nov|dec déc dez dic"
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS.split("|"), 1) for name in names.split()}
_WORD = r"[^\W\d_]{3,}"
_DATE = re.compile(
    rf"(?:{_WORD}[.,]? )?(\d{{1,4}}|{_WORD})(?:st|nd|rd|th)?(?:[-/. ]+|(?={_WORD}))"
    rf"(\d{{1,2}}|{_WORD})(?:st|nd|rd|th)?(?:[-/., ]+|(?<!\d))(\d{{1,4}})\.?"
)
_CLOCK = re.compile(
    r"(?:^|[T,_ ]{1,9})(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+(?![-/.\d]))?))?(?:\s?([AP])\.?M\b\.?)?"
    rf" ?(?:(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?)? ?(?:(?!{'|'.join(_MONTH_NUMBERS)})([A-Z]{{1,5}}))?(?:$|[, ]+|(?<= ))",
    re.IGNORECASE,
)
PACKED_STAMP = re.compile(r"(20\d\d)([01]\d)([0-3]\d)(?:T?(\d\d)(\d\d)(\d\d)?Z?)?")
_SUMMER_ZONE = re.compile(r"\w+DT|[CEW]EST|BST|MESZ")


class Stamp(NamedTuple):
    date: str  # as typed; empty for a bare time of day
    clock_s: float  # since midnight, less any offset from UTC
    summer: bool  # its zone's name is one of daylight saving


def unpack_stamp(text: str) -> str:
    """20260314100000 is a date and a time, not a count of milliseconds."""
    match = PACKED_STAMP.fullmatch(text)
    return "{}-{}-{} {}:{}:{}".format(*match.groups("00")) if match else text


def split_stamp(text: str) -> Stamp:
    """The time of day may stand before the date, after it, or before the year."""
    clock = _CLOCK.search(text)
    if not clock:
        return Stamp(text, 0, False)
    hour, minute, second, half, sign, zone_hours, zone_minutes, zone = clock.groups("")
    seconds = float(second.replace(",", ".") or 0)
    if int(hour) > (12 if half else 24) or int(minute) > 59 or seconds >= 61:
        raise ValueError(text)
    hours = int(hour) % 12 + 12 * (half.upper() == "P") if half else int(hour)
    offset_s = int(f"{sign}1") * (int(zone_hours or 0) * 3600 + int(zone_minutes or 0) * 60)
    summer = bool(zone and not sign and _SUMMER_ZONE.fullmatch(zone))
    day = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    return Stamp(day, hours * 3600 + int(minute) * 60 + seconds - offset_s, summer)


def is_time(text: str) -> bool:
    """A date, a time of day, or both."""
    try:
        day = split_stamp(text).date if 0 < len(text) < 60 else "?"
    except ValueError:
        return False
    return not day or any(midnight_s(day, order) is not None for order in ("dmy", "mdy"))


@lru_cache(4096)
def midnight_s(text: str, order: DateOrder) -> float | None:
    """Seconds since 1970, or None if it is no date. A leading year of four digits or a month's name sets the order."""
    match = _DATE.fullmatch(text)
    if not match:
        return None
    first, second, _ = match.groups()
    if first.isalpha():
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif second.isalpha() and order == "mdy":
        order = "dmy"
    parts = dict(zip(order, match.groups(), strict=True))
    month = parts["m"].lower()
    try:
        year = int(parts["y"]) + 2000 * (len(parts["y"]) <= 2)
        day = date(year, _MONTH_NUMBERS.get(month[:4]) or _MONTH_NUMBERS.get(month[:3]) or int(month), int(parts["d"]))
    except ValueError:
        return None
    return (day - date(1970, 1, 1)).days * DAY_S
