"""The rows of an EDE file, or of any list of BACnet objects."""

import re
from collections.abc import Mapping
from pathlib import Path

from coolward.daemon.discover.exports.columns import Cells, is_writable, unit_in, whole_number
from coolward.plugins import FoundPoint
from coolward.plugins.tables import files, name_key

# Each type that holds a reading, with its number in the standard and its other spellings.
_TYPES = {
    "analog-input": "0 ai",
    "analog-output": "1 ao",
    "analog-value": "2 av",
    "binary-input": "3 bi",
    "binary-output": "4 bo",
    "binary-value": "5 bv",
    "multi-state-input": "13 msi mi",
    "multi-state-output": "14 mso mo",
    "multi-state-value": "19 msv mv",
    "integer-value": "45 iv",
    "large-analog-value": "46 lav",
    "positive-integer-value": "48 piv",
}
_SPELT = {spelling: kind for kind, others in _TYPES.items() for spelling in (name_key(kind), *others.split())}
_UNIT_CODES = {62: "C", 63: "K", 64: "F", 47: "W", 48: "kW", 49: "MW", 98: "%", 29: "%RH", 73: "s", 53: "Pa", 95: ""}
_IDENTIFIER = re.compile(r"\(?(?:object_)?([a-z][a-z_ -]{1,24}?)[-_:,./ ]*(\d{1,7})\)?", re.IGNORECASE)
_DEVICE = ("8", "device", "dev")

StateTexts = Mapping[str, list[str]]


def object_named(cell: str) -> str | None:
    """From such as AI-3, `(analogInput, 3)` or OBJECT_ANALOG_INPUT:3."""
    found = _IDENTIFIER.fullmatch(cell)
    return _object(found[1], found[2]) if found else None


def object_in(cells: Cells) -> str | None:
    """From a column of types and one of instances."""
    return _object(_type_in(cells), cells.get("instance", ""))


def is_device(cells: Cells) -> bool:
    return name_key(_type_in(cells)) in _DEVICE


def _type_in(cells: Cells) -> str:
    return cells.get("object_type") or cells.get("type", "")


def _object(kind: str, instance: str) -> str | None:
    code, number = whole_number(kind), whole_number(instance)
    spelt = _SPELT.get(
        str(code) if code is not None else re.sub(r"^object|\d+$", "", name_key(kind)).replace("gue", "g")
    )
    return f"{spelt}:{number}" if spelt and number is not None else None


def found_in(name: str, cells: Cells, state_texts: StateTexts) -> FoundPoint:
    """The driver converts an object's units itself, so they are not among its keys."""
    family, texts = name.partition("-")[0], state_texts.get(cells.get("states", ""), [])
    states = dict(enumerate([*texts, "", ""][:2])) if family == "binary" else {}
    code = whole_number(unit := cells.get("unit", ""))
    unit = unit_in(unit) if code is None else _UNIT_CODES.get(code, f"unit {code}")
    return FoundPoint(
        keys={"object": name},
        unit="" if family in ("binary", "multi") else unit,
        states=dict(enumerate(texts, 1)) if family == "multi" else states,
        counts_from_one=family == "multi",
        writable=False if "input" in name else True if "output" in name else is_writable(cells.get("access", "")),
    )


def read_state_texts(path: Path) -> StateTexts:
    """EDE keeps them in a file of their own: NAME_StateTexts.csv beside NAME_EDE.csv. Its rows differ in length."""
    wanted = name_key(path.stem).removesuffix("ede") + "statetexts"
    beside = [
        each for each in path.parent.glob("*") if name_key(each.stem) in (wanted, f"{name_key(path.stem)}statetexts")
    ]
    rows = (cells for _, cells in files.open_sheets(beside[0], None, 1)[0]().rows) if beside else ()
    return {cells[0].strip(): "\0".join(cells[1:]).rstrip("\0 ").split("\0") for cells in rows if len(cells) > 1}
