"""Finds the trends in an export: a column each (wide), a row for each reading (long), or a file each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from coolward.daemon.bms_export.series import NAMES, split_series
from coolward.daemon.bms_export.trend import Rows, Trend
from coolward.plugins import Array, CoolwardError, Mask
from coolward.plugins.tables import DateOrder, Table, files, name_key, read_table
from coolward.plugins.tables.cells import is_missing, is_value, unit_named
from coolward.plugins.tables.times import is_time

_TIME = re.compile(r"(local|utc|sample)?(date|time|stamp|datum|zeit|uhrzeit|ts)+(utc|local|gmt|s)?\d*")
_VALUE = re.compile(r"(object|point|present|trend)?(value|reading|wert|valeur|valor).{0,5}")
_STATUSES = ("status", "quality", "reliability")
_UNITS = ("unit", "units", "engineeringunits", "uom")
_BAD_STATUS = re.compile(r"bad|fault|fail|down|stale|null|disabled|unreliable|offline|uncertain", re.IGNORECASE)
_SURELY_A_DATE_S = 1e8


def read_export(path: Path, order: DateOrder | None = None) -> list[Trend]:
    table = read_table(path, expect=("timestamp", "date time", "date", "time", "value", *NAMES), readings=True)
    if not table.has_header:
        raise CoolwardError(f"{path} has no header. Export it with the names of its points.")
    keys = [name_key(name) for name in table.names]
    clocks = [column for column, key in enumerate(keys) if _TIME.fullmatch(key)]
    clocks = clocks or [column for column, cell in enumerate(table.cells[0].tolist()) if is_time(cell)] or [0]
    values = [column for column, key in enumerate(keys) if _VALUE.fullmatch(key)]
    date = table.find("date", "datum") if keys.count("date") < 2 or "time" in keys else None
    clock = None if date is None else table.find("time", "zeit", "uhrzeit")
    if clock is None and clocks[-1] - clocks[0] >= len(clocks) and table.find(*NAMES) is None:
        return list(_paired(table, clocks, order))
    at = table.times(clocks[0] if date is None else date, clock, order=order)
    if not _TIME.search(keys[clocks[0]]) and table.unit(0) not in ("s", "min", "h") and at.max() < _SURELY_A_DATE_S:
        raise CoolwardError(f"{path} has no column of times. Export them too, in a column named Time.")
    return list(_trends(table, [column for column in range(len(keys)) if column not in clocks], values, at))


def read_exports(paths: Sequence[Path], order: DateOrder | None = None) -> list[Trend]:
    """All are held at once, so the limits of one table are also those of them all."""
    trends, size, cells = list[Trend](), 0, 0
    for path in paths:
        if (size := size + (path.stat().st_size if path.is_file() else 0)) > files.MAX_BYTES and trends:
            raise files.too_large("The set of exports")
        trends += (own := read_export(path, order))
        cells += own[0].table.cells.size if own else 0
        if cells > files.MAX_CELLS or len(trends) > files.MAX_COLUMNS:
            raise files.too_large("The set of exports")
    return trends


def _paired(table: Table, clocks: list[int], order: DateOrder | None) -> Iterator[Trend]:
    """Each column of times serves those up to the next one. A shorter trend leaves its last rows empty."""
    names, sound = _names(table), np.ones(len(table), bool)
    for clock, end in zip(clocks, [*clocks[1:], len(table.names)], strict=True):
        timed = table.cells[:, clock] != ""
        for column, own_sound, units in _described(table, range(clock + 1, end), sound):
            if (untimed := ~timed & (table.cells[:, column] != "")).any():
                raise table.error(int(untimed.argmax()), column, "has no time. Fill that in, or delete the value")
            if len(rows := np.flatnonzero(timed)):
                at = table.only(clock, rows).times(0, order=order)
                yield Trend(names[column], table, column, rows, at, own_sound, _unit(table, column, units, rows))


def _trends(table: Table, columns: Sequence[int], values: Sequence[int], at: Array) -> Iterator[Trend]:
    """One for each series of rows, in each column of readings."""
    described = list(_described(table, columns, np.ones(len(table), bool)))
    others = [column for column, *_ in described if column not in values]
    series, labels = split_series(table, others, at, long=bool(values))
    described = [each for each in described if each[0] not in labels]
    if values:
        described = [each for each in described if each[0] in values or _has_values(table, each[0])]
    if len(series) * len(described) > files.MAX_COLUMNS:
        raise files.too_large(table.path)
    headings, titles = _names(table), _titles(table)
    titled_unit = next((unit_named(text) for label, text in titles.items() if label.endswith(_UNITS)), None)
    for names, rows in series:
        own_at = at[rows]
        for column, sound, units in described:
            if [column] == values or (names and column in values[:1]):  # Value is no name
                own_names = names or (titles.get("history", table.path.stem), *headings[column][1:])
            else:
                own_names = tuple(f"{name} {heading}".strip() for name in names or [""] for heading in headings[column])
            yield Trend(own_names, table, column, rows, own_at, sound, _unit(table, column, units, rows) or titled_unit)


def _described(table: Table, columns: Sequence[int], sound: Mask) -> Iterator[tuple[int, Mask, int | None]]:
    """Each other column with its status and its column of units: a lone one, or else the one that follows it."""
    keys = {column: name_key(table.names[column]) for column in columns}
    statuses = {column: _sound(table, column) for column, key in keys.items() if key in _STATUSES}
    units = [column for column, key in keys.items() if key in _UNITS and _has_units(table, column)]
    about = {*statuses, *units}
    if len({keys[column] for column in statuses}) == len(statuses):
        sound = np.logical_and.reduce([sound, *statuses.values()])
    readings = [column for column in columns if column not in about]
    lone_units = units[0] if len(units) == 1 and sum(_has_values(table, column) for column in readings) == 1 else None
    for column in readings:
        own = [after for after in (column + 1, column + 2) if {column + 1, after} <= about]
        own_sound = next((statuses[after] & sound for after in own if after in statuses), sound)
        is_value_column = len(units) == 1 and _VALUE.fullmatch(keys[column])
        yield (
            column,
            own_sound,
            next((after for after in own if after in units), units[0] if is_value_column else lone_units),
        )


def _has_values(table: Table, column: int) -> bool:
    return any(map(is_value, set(table.cells[:200, column].tolist())))


def _has_units(table: Table, column: int) -> bool:
    """A column headed Unit may name cooling units instead."""
    return any(map(unit_named, set(table.cells[:10_000, column].tolist())))


def _unit(table: Table, column: int, units: int | None, rows: Rows) -> str | None:
    own = table.only(
        column, slice(1000) if isinstance(rows, slice) and not is_missing(table.cells[0, column]) else rows
    )
    typed = {} if units is None else {unit_named(text) or text for text in set(table.cells[rows, units].tolist())}
    if len(typed := sorted(filter(unit_named, typed))) > 1:
        return " and ".join(typed)  # which no signal takes
    return typed[0] if typed else own.unit(0)


def _names(table: Table) -> list[tuple[str, ...]]:
    """A column goes by its header, unless a title names it or only its full name tells it from the others."""
    titles, counts = _titles(table), Counter(table.names)
    is_enough = all(count == 1 or name_key(name) in (*_STATUSES, *_UNITS) for name, count in counts.items())
    found = []
    for name, full in zip(table.names, table.full_names, strict=True):
        title = titles.get(name_key(name), "")
        found.append(tuple(dict.fromkeys(filter(None, (title, name if is_enough else "", full)))))
    return found


def _titles(table: Table) -> dict[str, str]:
    """Siemens Insight names its columns in rows like `Point_1:,NAME`; Niagara has one, `history:/station/NAME`."""
    pairs = (" ".join(row[:2]).partition(":") for row in table.preamble)
    return {name_key(label): name.strip() for label, _, name in pairs if name.strip()}


def _sound(table: Table, status: int) -> Mask:
    sound = []
    for _, texts in table.chunks(status):
        bad = {text for text in set(texts) if _BAD_STATUS.search(re.sub(r"(?i)no.?fault", "", text))}
        sound.append(np.array([text not in bad for text in texts]))
    return np.concatenate(sound)
