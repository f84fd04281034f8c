"""The rows of a maker's list of Modbus registers. What such a list leaves open becomes a doubt."""

import re
from typing import Any

from coolward.daemon.discover.exports.columns import Cells, is_writable, states_in, unit_in, whole_number
from coolward.plugins import FoundPoint
from coolward.plugins.browsing import unit_key
from coolward.plugins.tables import name_key
from coolward.plugins.tables.cells import parse_number, unit_named

_TABLES = {  # by the first digit of a manual's number, with its other names and its functions
    "4": ("holding", r"hold|^hr|^4x|^(fc|f|0x)?0?(3|6|16)h?(\D|$)|^(fc)?0?30?6"),
    "1": ("discrete", r"discrete|inputstatus|digitalinput|^di$|^1x|^(fc|f|0x)?0?2h?$"),
    "3": ("input", r"input|^ir|^3x|^(fc|f|0x)?0?4h?$"),
    "0": ("coil", r"coil|^0x$|^(fc|f|0x)?0?(1|5|15)h?(\D|$)|^(fc)?0?10?5"),
}
_TYPES = {  # the first that fits
    "float64": r"double$|(float|real|f)64|64bit(float|real)|lreal|^d$",
    "float32": r"float|real|ieee|single|^f(32)?$",
    "uint64": r"^(u|unsigned)\D*64|64\D*u|qword",
    "int64": r"64|llong",
    "uint32": r"^(u|unsigned)\D*(32|long)|32(bit)?u|32\D*(u$|unsigned)|dword|udint|doubleword",
    "int32": r"32|long|dint",
    "uint16": r"^u|unsigned|16\D*u$|16bitu|word|enum|bitmap|bitfield|bitmask",
    "int16": r"16|short|int|signed|analog|^h$",
}
_NUMBER = re.compile(r"(?:0x([\da-f]{1,4})|([\da-f]{1,4})h|(\d{1,6}))(?:\s*[.:]\s*(\d\d?))?", re.IGNORECASE)
_SCALE = re.compile(r"(1\s*/|[/÷x×*])?\s*(\d[\d.,]*(?:e[-+]?\d+)?)\s*(.*)", re.IGNORECASE)
_FRACTION = re.compile(r"\W*\b(tenths|hundredths)( of)?", re.IGNORECASE)
_LAST_ADDRESS = 65535


def found_in(cells: Cells, counts_from: int | None, marks: frozenset[str]) -> FoundPoint | None:
    """`counts_from` is the number that the list gives the first register, if that is known."""
    writable, doubts = is_writable(cells.get("access", "")), list[str]()
    if not (keys := _address(cells, counts_from, writable, doubts)):
        return None
    is_bit = bool(keys.keys() & {"coil", "discrete", "bit"}) or name_key(cells.get("type", "")).startswith("bool")
    writable = False if keys.keys() & {"input", "discrete"} else writable
    if unit_id := whole_number(cells.get("unit_id", "")):
        keys["unit_id"] = unit_id
    if is_bit:
        states = {0: "", 1: ""} | states_in(cells.get("notes", ""), cells.get("description", ""))
        return FoundPoint(keys, states=states, writable=writable, doubt="; ".join(doubts))
    keys["type"] = _type(cells, doubts)
    if re.search("little|swap|low|lsw|cdab", (cells.get("word_order", "") + cells.get("type", "")).lower()):
        keys["word_order"] = "little"
    typed = _FRACTION.sub(_as_step, cells.get("unit") or unit_named(cells.get("notes", "")) or "")
    step = _SCALE.fullmatch(typed)  # as in `0.1 °C`
    unit = unit_in(step[3] if step else typed)
    try:
        keys |= _scaling(cells | ({"multiplier": typed} if step and unit else {}), marks, doubts)
    except (ValueError, ArithmeticError):
        doubts.append("its scale cannot be read; fill in `scale`")
    states = {} if unit else states_in(cells.get("notes", ""), cells.get("description", ""))
    keys |= unit_key(unit)
    return FoundPoint(keys, unit=unit, states=states, writable=writable, doubt="; ".join(doubts))


def _as_step(fraction: re.Match[str]) -> str:
    return "0.1" if fraction[1].lower() == "tenths" else "0.01"


def number_in(cell: str) -> int | None:
    return whole_number(cell) if not (found := _NUMBER.fullmatch(cell)) else _as_number(found)


def _as_number(found: re.Match[str]) -> int:
    return int(found[3]) if found[3] else int(found[1] or found[2], 16)


def _address(cells: Cells, counts_from: int | None, writable: bool | None, doubts: list[str]) -> dict[str, Any]:
    """Of two, as in 30019/40019, the one to write if it can be written. Of a range, the first."""
    typed = cells.get("wire_address") or cells.get("address", "")
    choices = sorted(re.split(r"\s*/\s*", re.split(r"\s*(?:[-–~,&] ?(?=\w{4})|\.\.)", typed)[0].strip()))
    typed = choices[-1 if writable else 0]
    grouped = None if typed.isdecimal() else whole_number(typed)
    if not (found := _NUMBER.fullmatch(typed if grouped is None else str(grouped))):
        return {}
    address, digits = _as_number(found), found[3] or ""
    named = _tables(cells.get("table") or "") or _tables(cells.get("object_type") or cells.get("type", ""), words=True)
    table = "input" if named == ["holding", "input"] and not writable else next(iter(named), "")
    by_digit = _TABLES[digits[0]][0] if len(digits) >= 5 and digits[0] in _TABLES and int(digits[1:]) else ""
    is_plain = "wire_address" in cells or (counts_from is not None and table and address <= _LAST_ADDRESS)
    if by_digit and by_digit in (named or [by_digit]) and not is_plain:
        table, address = by_digit, int(digits[1:]) - 1
    elif "wire_address" not in cells:
        address -= counts_from or 0
        if counts_from is None and digits:
            doubts.append("the list may count its registers from 1; say which with --counts-from")
    if not table:
        table = "holding"
        doubts.append("the list names no register table")
    bit = whole_number(found[4] or cells.get("bit", ""))
    part = {"bit": bit} if bit is not None and table in ("input", "holding") else {}
    return {table: address, **part} if 0 <= address <= _LAST_ADDRESS else {}


def _tables(cell: str, *, words: bool = False) -> list[str]:
    """With `words`, the cell is from a column that may as well hold data types, whose numbers are no functions."""
    key = name_key(cell)
    found = [
        table for table, pattern in _TABLES.values() if re.search(pattern, key) and not (words and key[0].isdigit())
    ]
    return found[:1] if found[:1] == ["discrete"] else found


def _type(cells: Cells, doubts: list[str]) -> str:
    """Air can be under zero and no reading here passes 32767, so one register is signed unless the list says not."""
    key = name_key(cells.get("type", ""))
    found = next((name for name, pattern in _TYPES.items() if re.search(pattern, key)), "")
    is_long = (whole_number(cells.get("length", "")) or 1) > 1 and "16" not in key
    if is_long and found in ("", "int16", "uint16"):
        doubts.append("it may take two registers; check `type`")
    elif key and not found and not _tables(key) and not key.startswith(("bool", "bit")):
        doubts.append(f"its type, {cells['type'][:20]}, is not known")
    return found or "int16"


def _is_given(cell: str) -> bool:
    return name_key(cell) not in ("", "na", "none", "no")


def _scaling(cells: Cells, marks: frozenset[str], doubts: list[str]) -> dict[str, float]:
    def number(column: str) -> float:
        return parse_number(cells[column], marks)

    scale, offset = 1.0, number("offset") if _is_given(cells.get("offset", "")) else 0
    column = next((each for each in ("multiplier", "divisor", "scale") if _is_given(cells.get(each, ""))), "")
    if cells.keys() >= {"raw_low", "raw_high", "scaled_low", "scaled_high"}:
        scale = (number("scaled_high") - number("scaled_low")) / (number("raw_high") - number("raw_low"))
        offset = number("scaled_low") - scale * number("raw_low")
    elif column:
        if not (found := _SCALE.fullmatch(cells[column])) or found[3][:1] == "^":
            raise ValueError
        sign, factor = (found[1] or " ")[-1], parse_number(found[2], marks)
        # Makers write a scale of 10, and also x10, for a register that holds tenths.
        is_open = factor > 1 and sign not in "/÷" and column == "scale"
        scale = 1 / factor if is_open or sign in "/÷" or column == "divisor" else factor or 1 / factor
        doubts += [f"its scale of {cells[column][:12]} is taken to divide"] if is_open else []
    elif "decimals" in cells:
        scale = 10 ** -number("decimals")
    return {
        key: float(f"{value:.10g}")
        for key, value, usual in (("scale", scale, 1), ("offset", offset, 0))
        if value != usual
    }
