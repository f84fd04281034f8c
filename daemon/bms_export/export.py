"""Finds the trends in an export: a column each (wide), a row for each reading (long), or a file each."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from coolward.plugins import Array, CoolwardError, Mask
from coolward.plugins.tables import DateOrder, Table, name_key, read_table
from coolward.plugins.tables.cells import unit_named

_TIME = re.compile(r"(local|utc|sample)?(date|time|stamp|datum|zeit|uhrzeit|ts)+(utc|local|gmt|s)?\d*")
_NAMES = ("name path reference", "point name", "point", "tag name", "tag", "object name", "name", "trend", "sensor")
_VALUE = re.compile(r"(object|point|present|trend)?(value|reading).{0,5}")
_ABOUT_READINGS = ("status", "quality", "reliability")
_BAD_STATUS = re.compile(r"bad|fault|fail|down|stale|null|disabled|unreliable|offline|uncertain", re.IGNORECASE)
_SURELY_A_DATE_S = 1e8
_STATES = {"on": "1", "true": "1", "active": "1", "off": "0", "false": "0", "inactive": "0"}


@dataclass(frozen=True, eq=False)
class Trend:
    """Its cells are parsed only when asked for, so that a column which nobody needs can hold anything."""

    names: tuple[str, ...]  # the fullest first
    table: Table
    column: int
    at: Array  # seconds since 1970, on the export's own clock, in the file's order
    sound: Mask  # False where the export gives a bad status
    unit: str | None

    def values(self) -> Array:
        if self.sound.all():
            with suppress(CoolwardError):  # it may hold states, such as On and Off
                return self.table.column(self.column, missing=True)
        cells = self.table.cells[:, [self.column]]
        for cell in set(cells[:, 0].tolist()):
            if cell.lower() in _STATES:
                cells[cells == cell] = _STATES[cell.lower()]
        cells[~self.sound] = ""
        return replace(self.table, names=self.names[:1], cells=cells).column(0, missing=True)


def read_export(path: Path, order: DateOrder | None = None) -> list[Trend]:
    table = read_table(path, expect=("timestamp", "date time", "date", "time", "value", *_NAMES))
    if not table.has_header:
        raise CoolwardError(f"{path} has no header. Export it with the names of its points.")
    keys = [name_key(name) for name in table.names]
    clocks = [column for column, key in enumerate(keys) if _TIME.fullmatch(key)] or [0]
    values = [column for column, key in enumerate(keys) if _VALUE.fullmatch(key)]
    naming = [column for name in _NAMES if (column := table.find(name)) is not None]
    date = table.find("date", "datum")
    clock = None if date is None else table.find("time", "zeit", "uhrzeit")
    if clock is None and len(clocks) > 1 and not naming:
        return list(_paired(table, clocks, order))
    at = table.times(clocks[0] if date is None else date, clock, order=order)
    if not _TIME.search(keys[clocks[0]]) and table.unit(0) not in ("s", "min", "h") and at.max() < _SURELY_A_DATE_S:
        raise CoolwardError(f"{path} has no column of times. Export them too, in a column named Time.")
    if values and naming:
        return list(_long(table, at, naming, values[0]))
    titles = _titles(table)
    if len(values) == 1:  # one point, named in the title or by the file
        sound = _sound(table, table.find(*_ABOUT_READINGS))
        return [Trend((titles.get("history", path.stem),), table, values[0], at, sound, table.unit(values[0]))]
    return list(_wide(table, [column for column in range(len(keys)) if column not in clocks], at, titles))


def _titles(table: Table) -> dict[str, str]:
    """Siemens Insight names its columns in rows like `Point_1:,NAME`; Niagara has one, `history:/station/NAME`."""
    pairs = (" ".join(row[:2]).partition(":") for row in table.preamble)
    return {name_key(label): name.strip() for label, _, name in pairs if name.strip()}


def _wide(table: Table, columns: Sequence[int], at: Array, titles: dict[str, str]) -> Iterator[Trend]:
    """A lone column of statuses is about the whole row; each of several is about the column before it."""
    statuses = {column for column in columns if name_key(table.names[column]) in _ABOUT_READINGS}
    row_sound = _sound(table, min(statuses) if len(statuses) == 1 else None)
    for column in columns:
        if column not in statuses:
            header = table.names[column]
            names = (titles[name_key(header)], header) if name_key(header) in titles else (header,)
            sound = _sound(table, column + 1) if column + 1 in statuses else row_sound
            yield Trend(names, table, column, at, sound, table.unit(column))


def _paired(table: Table, clocks: list[int], order: DateOrder | None) -> Iterator[Trend]:
    """Each column of times serves those up to the next one."""
    for clock, end in zip(clocks, [*clocks[1:], len(table.names)], strict=True):
        own = table.take(table.cells[:, clock] != "")
        if len(own) and end > clock + 1:
            yield from _wide(own, range(clock + 1, end), own.times(clock, order=order), {})


def _long(table: Table, at: Array, naming: list[int], value: int) -> Iterator[Trend]:
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.text(naming[0])):
        rows.setdefault(name, []).append(row)
    if "" in rows:
        raise table.error(rows[""][0], naming[0], "names no point. Fill it in, or delete the row")
    sound, units = _sound(table, table.find(*_ABOUT_READINGS)), table.find("unit", "units")
    for own_rows in map(np.array, rows.values()):
        own = table.take(own_rows)
        unit = own.unit(value) or (None if units is None else unit_named(own.cells[0, units]))
        yield Trend(tuple(own.cells[0, naming].tolist()), own, value, at[own_rows], sound[own_rows], unit)


def _sound(table: Table, status: int | None) -> Mask:
    if status is None:
        return np.ones(len(table), bool)
    texts = table.text(status)
    bad = {text for text in set(texts) if _BAD_STATUS.search(re.sub(r"(?i)no.?fault", "", text))}
    return np.array([text not in bad for text in texts])
