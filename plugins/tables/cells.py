"""What the text of one cell means."""

import math
import re
import unicodedata
from collections.abc import Iterable

_MISSING = re.compile(r"|-+|\?+|nan|#?n/?a|null|none|no ?data|data loss|bad|offline|#[a-z/0]+[!?]", re.IGNORECASE)
_VALUE = re.compile(r"[-+−(]?[.,]?\d")

_SPELLINGS = {
    "C": "c degc celsius",
    "F": "f degf fahrenheit",
    "K": "k kelvin",
    "%": "% pct percent %rh rh",
    "W": "w watt watts",
    "kW": "kw",
    "MW": "mw",
    "Wh": "wh",
    "kWh": "kwh",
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


def is_value(cell: str) -> bool:
    """Whether it starts as a number or a date does."""
    return _VALUE.match(cell) is not None


def unit_named(text: str) -> str | None:
    """Our spelling of a unit such as "[°F]" or "deg C"."""
    return _UNITS.get(re.sub(r"[\s°º()\[\]]", "", unicodedata.normalize("NFKC", text.replace("º", "")).casefold()))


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
