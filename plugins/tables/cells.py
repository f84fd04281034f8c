"""What the text of one cell means."""

import math
import re
import unicodedata
from collections.abc import Iterable

from coolward.plugins.tables.times import is_time

_MISSING = re.compile(
    r"|-+|\?+|nan|#?n/?a|null|none|no ?data|data loss|bad|offline|unavailable|unknown|#[a-z/0]+[!?]", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\)?(?:(?<=\s)\S{1,8}|\D{0,6})")

_SPELLINGS = {
    "C": "c celsius centigrade",
    "F": "f fahrenheit",
    "K": "k kelvin",
    "%": "% pct percent %rh rh percentrelativehumidity",
    "W": "w watt watts",
    "kW": "kw kilowatt kilowatts",
    "MW": "mw megawatt megawatts",
    "Pa": "pa pascal pascals",
    "inH2O": "inh2o inwc inwg inchesofwater",
    "Wh": "wh",
    "kWh": "kwh kilowatthours",
    "MWh": "mwh",
    "kVA": "kva",
    "kVAR": "kvar",
    "V": "v",
    "A": "a",
    "Hz": "hz",
    "ms": "ms",
    "s": "s sec second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hour hours",
}
_DEGREES = "°|degrees?|deg|grad"
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}

_QUANTITY = re.compile(r"([-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) ?(\D*)")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_BY_MARK = {
    mark: re.compile(rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, group in (".,", ",.")
}


def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation: "Rack 01 (kW)" and "rack01_kw" have one key."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold().replace("%", "pct"))


def safe_text(text: str) -> str:
    """Text for a CSV cell that no spreadsheet will run as a formula. Not for numbers."""
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else text


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """With or without a unit, known or not."""
    return len(cell) < 60 and _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or is_time(cell)


def unit_named(text: str) -> str | None:
    """Our spelling of a unit such as "[°F]", "deg C" or "degrees-fahrenheit"."""
    return _UNITS.get(re.sub(rf"{_DEGREES}|[-\s_.()\[\]]", "", _plain(text)))


def unit_in(name: str) -> str | None:
    """The unit in a column's name: in degrees anywhere, or alone in brackets or after a comma, or its last word."""
    name = _plain(name)
    degrees = re.findall(rf"(?:°|(?<![^\W_])(?:{_DEGREES}))[-\s_.]*[^\W\d_]+|fahrenheit|celsius", name)
    parts = re.split(r"[()\[\],]", name)[1:]
    ending = re.findall(r"(?<![^\s_])[^\s_]+$|%$", name)
    units = map(unit_named, (*degrees, *reversed(parts), *ending))
    return next((unit for unit in units if unit not in (None, "A", "V")), None)  # "Rack A" is not in amperes


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°")).casefold()


def split_quantity(cell: str) -> tuple[str, str | None]:
    """The digits and the unit of a cell such as "36.7 kW". Raises `ValueError` for anything else."""
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'"))
    unit = unit_named(match[2]) if match and match[2] else None
    if not match or (match[2] and not unit):
        raise ValueError("is not a number. Correct it")
    return match[1], unit


def decimal_marks(cells: Iterable[str]) -> frozenset[str]:
    """The decimal marks that these cells prove to be in use. 1,234 proves nothing; 1,23 and 1.234,5 do."""
    proven: set[str] = set()
    for cell in cells:
        if match := _QUANTITY.fullmatch(unicodedata.normalize("NFKC", cell)):
            fitting = [mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(match[1])]
            if len(fitting) == 1:
                proven.update(fitting)
    return frozenset(proven)


def parse_number(digits: str, marks: frozenset[str]) -> float:
    """`marks` are those of the whole table, which settle whether 1,234 is above a thousand."""
    if _EITHER_MARK.fullmatch(digits):
        if len(marks) != 1 and "," in digits:
            raise ValueError("may have a decimal comma or a thousands comma. Save it with decimal points only")
        mark = "," if marks == {","} else "."
    else:
        mark = next((mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(digits)), "")
    number = float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", ".")) if mark else math.nan
    if not math.isfinite(number):
        raise ValueError("is not a number. Correct it")
    return number
