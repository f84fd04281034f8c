"""Writes the rows as a point list: first the setpoints, whose ranges are left to be typed, and last what is unused."""

import csv
import math
import re
from collections.abc import Sequence
from typing import Any, TextIO

from coolward.daemon.config.site_file.keys import SIGNALS
from coolward.daemon.config.site_file.point_lists import DOUBT, UNUSED
from coolward.daemon.discover.roles import HEIGHTS
from coolward.daemon.discover.rows import CRAC, HALL, RACK, Row
from coolward.plugins import Kind, PointConfig
from coolward.plugins.tables import safe_text

_SYMBOLS = {"C": "°C", "F": "°F"}


def write_point_list(rows: Sequence[Row], file: TextIO) -> None:
    suffixes = sorted({row.point.spec.quantity.suffix for row in rows if is_setpoint(row)})
    ranges = [f"{end}_{suffix}" for suffix in suffixes for end in ("min", "max", "fallback")]
    keys = list(dict.fromkeys(key for row in rows for key in row.keys))
    keys.sort(key=lambda key: key if key in PointConfig.model_fields else "")  # the driver's own come first, as found
    columns = [RACK, CRAC, "signal", *ranges, DOUBT, "name", "reading", "device", *keys, "row", "description", "note"]
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(_cells, _in_order(rows)))


def is_setpoint(row: Row) -> bool:
    """With a range to be typed, which a run command has not."""
    return bool(row.whose) and isinstance(row.point, Kind) and bool(row.point.spec.quantity.suffix)


def _cells(row: Row) -> dict[str, Any]:
    texts = {
        "name": row.found.name,
        "description": row.found.description,
        DOUBT: "; ".join(dict.fromkeys(row.doubts)),
        "note": row.note,
        "row": row.rack_row,
    }
    cells = {column: safe_text(" ".join(text.split())) for column, text in texts.items()}
    cells |= {key: _key(value) for key, value in row.keys.items()}
    cells |= {row.whose: safe_text(row.owner)} if row.owner else {}
    return cells | {"signal": row.signal or UNUSED, "device": safe_text(row.device), "reading": _reading(row)}


def _key(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return safe_text(value) if isinstance(value, str) else value


def _reading(row: Row) -> str:
    """For people alone."""
    found = row.found
    unit = " ".join((_SYMBOLS.get(found.unit, found.unit)).split())
    if math.isnan(found.value):
        return safe_text(unit)
    state = " ".join(found.states.get(int(found.value), "").split()) if math.isfinite(found.value) else ""
    number = f"{round(found.value, 2):.10g}"
    return safe_text(f"{number} {state or unit}") if state or unit else number


def _in_order(rows: Sequence[Row]) -> list[Row]:
    """A humidity goes with the inlet in the same place of the list, so inlets that have one come first."""
    damp = {(row.owner, row.position) for row in rows if (row.whose, row.signal) == (RACK, "humidity")}

    def order(row: Row) -> tuple[Any, ...]:
        if not row.whose:
            return 4, not row.note
        signal, owner = list(SIGNALS[row.whose]).index(row.signal), _naturally(row.owner)
        if is_setpoint(row):
            return 0, signal, owner
        spot = [_naturally(str(HEIGHTS.index(part)) if part in HEIGHTS else part) for part in row.position]
        return 1 + (CRAC, RACK, HALL).index(row.whose), owner, signal, (row.owner, row.position) not in damp, spot

    return sorted(rows, key=order)


def _naturally(text: str) -> str:
    """So that A2 comes before A10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold())
