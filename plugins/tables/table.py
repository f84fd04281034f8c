"""A table of text, and its columns as numbers or times."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins.base import Array
from coolward.plugins.errors import CoolwardError
from coolward.plugins.loader import choices
from coolward.plugins.tables.cells import is_missing, name_key, parse_number, split_quantity, unit_named
from coolward.plugins.tables.times import DAY_S, PACKED_STAMP, DateOrder, midnight_s, split_stamp, unpack_stamp

Cells = NDArray[Any]  # of numpy's StringDType: 16 bytes a cell
Column = int | str

_SERIAL_1970 = 25569  # a spreadsheet counts days from 1899-12-30
_SERIAL_2100 = 73051
_YEAR_2100_S = (_SERIAL_2100 - _SERIAL_1970) * DAY_S
_SECONDS = {"ms": 1e-3, "min": 60, "h": 3600}


@dataclass(frozen=True, eq=False)
class Table:
    """A column is given by its index, or by its name in any case and spacing."""

    path: Path
    names: tuple[str, ...]  # as typed; "column 3" where there is none
    cells: Cells  # rows × columns, stripped
    lines: NDArray[np.int64]  # each row's line in the file
    has_header: bool
    preamble: tuple[tuple[str, ...], ...]  # the rows above the header
    units: tuple[str | None, ...]  # from a row of units under the header
    marks: frozenset[str]  # the decimal marks in use

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            found.setdefault(name_key(name), []).append(column)
        return found

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            alike = self._by_key.get(name_key(name), [])
            found = [column for column in alike if self.names[column] == name] or alike
            if len(found) > 1:
                raise CoolwardError(f"{self.path} has {len(found)} columns named '{name}'. Rename or delete one.")
            if found:
                return found[0]
        return None

    def index(self, column: Column) -> int:
        found = self.find(column) if isinstance(column, str) else column
        if found is None:
            raise CoolwardError(f"{self.path} has no column '{column}'. {choices(str(column), self.names[:40])}")
        return found

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def error(self, row: int, column: Column, complaint: str) -> CoolwardError:
        """Names the file, line, column and value; `complaint` goes on from there, as in "is negative. Correct it"."""
        at = self.index(column)
        place = f"{self.path}, line {self.lines[row]}, {self.names[at]}"
        return CoolwardError(f"{place}: '{self.cells[row, at][:60]}' {complaint}.")

    def text(self, column: Column) -> list[str]:
        return list(self.cells[:, self.index(column)].tolist())

    def unit(self, column: Column) -> str | None:
        """C, F, K, %, W, kW, kWh, s and so on: from the cells, a row of units, or the end of the column's name."""
        at = self.index(column)
        for cell in self.cells[:20, at].tolist():
            if cell[-1:].isdigit():
                continue
            with suppress(ValueError):
                if unit := split_quantity(cell)[1]:
                    return unit
        ending = re.search(r"[(\[]([^()\[\]]*)[)\]]$|(?:^|[\s_])([^\s_]+)$|(°.|%)$", self.names[at])
        named = unit_named(ending[ending.lastindex or 0]) if ending else None
        return self.units[at] or (None if named in ("A", "V") else named)  # "Rack A" is not in amperes

    def numbers(self, columns: Sequence[Column], *, missing: bool = False) -> Array:
        """Rows × columns. With `missing`, an empty cell, "n/a" or "No Data" is NaN and not an error."""
        values = np.empty((len(self), len(columns)))
        for place, column in enumerate(columns):
            values[:, place] = self.column(column, missing=missing)
        return values

    def column(self, column: Column, *, missing: bool = False) -> Array:
        at = self.index(column)
        if "," not in self.marks:
            with suppress(ValueError):
                values = self.cells[:, at].astype(float)
                if np.isfinite(values).all():
                    return values
        texts = self.text(at)
        parsed, units = {}, set()
        for cell in dict.fromkeys(texts):
            try:
                if is_missing(cell):
                    if not missing:
                        raise ValueError("is missing its number. Fill it in, or delete the row")
                    parsed[cell] = np.nan
                    continue
                digits, unit = split_quantity(cell)
                parsed[cell] = parse_number(digits, self.marks)
                units |= {unit} - {None}
                if len(units) > 1:
                    raise ValueError("is in another unit than the rows above. Use one unit")
            except ValueError as error:
                raise self.error(texts.index(cell), at, str(error)) from None
        return np.array([parsed[cell] for cell in texts])

    def times(self, column: Column, clock: Column | None = None, *, order: DateOrder | None = None) -> Array:
        """Seconds since 1970; a time with no offset is taken as it reads. `clock` is a column with the time of day."""
        seconds = self._only(self._readings(column, clock, order), column, "or give the date order, dmy or mdy")
        if (absurd := np.abs(seconds) > _YEAR_2100_S).any():
            raise self.error(int(absurd.argmax()), column, "is not a time before 2100. Write it like 2026-01-31 14:05")
        return seconds

    def elapsed_s(self, column: Column, clock: Column | None = None) -> Array:
        """Seconds since the first row, for which the order of day and month often does not matter."""
        readings = [seconds - seconds[0] for seconds in self._readings(column, clock, None)]
        return self._only(readings, column, "year first")

    def _only(self, readings: list[Array], column: Column, remedy: str) -> Array:
        if len(differing := np.flatnonzero(readings[0] != readings[-1])):
            complaint = f"may have the day or the month first. Save the dates like 2026-01-31, {remedy}"
            raise self.error(differing[0], column, complaint)
        return readings[0]

    def _readings(self, column: Column, clock: Column | None, order: DateOrder | None) -> list[Array]:
        """The column's times in each order of day and month that fits all of it."""
        texts = self.text(column)
        if PACKED_STAMP.fullmatch(texts[0]):
            texts = [unpack_stamp(text) for text in texts]
        elif re.fullmatch(r"[-+]?(\d*[.,])?\d+([eE][-+]?\d+)?", texts[0]):
            return [self._counted_s(column) + (0 if clock is None else self._readings(clock, None, None)[0] % DAY_S)]
        if clock is not None:
            texts = [
                f"{day.removesuffix(' 00:00:00')} {time}" for day, time in zip(texts, self.text(clock), strict=True)
            ]
        complaint = "is not a date and time like the others. Write it like 2026-01-31 14:05"
        stamps = {}
        for text in dict.fromkeys(texts):
            try:
                stamps[text] = split_stamp(text)
            except ValueError:
                raise self.error(texts.index(text), column, complaint) from None
        dates, clock_s, summer = zip(*(stamps[text] for text in texts), strict=True)
        seconds = np.array(clock_s, float) - 3600 * np.array(summer) * (not all(summer))
        if not any(dates) and all(texts):
            return [seconds + DAY_S * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY_S / 2)]
        orders: tuple[DateOrder, ...] = (order,) if order else ("dmy", "mdy")
        readings = [seconds + np.array([midnight_s(day, each) for day in dates], float) for each in orders]
        if fitting := [reading for reading in readings if not np.isnan(reading).any()]:
            return fitting
        raise self.error(max(int(np.isnan(reading).argmax()) for reading in readings), column, complaint)

    def _counted_s(self, column: Column) -> Array:
        counts = self.column(column)
        if (unit := self.unit(column)) in _SECONDS:
            return counts * _SECONDS[unit]
        if counts.min() > 1e11:
            return counts / 1000
        steps = np.diff(np.unique(counts))
        if unit is None and _SERIAL_1970 < counts.min() <= counts.max() < _SERIAL_2100 and steps.min(initial=1e9) <= 1:
            return np.round((counts - _SERIAL_1970) * DAY_S)
        return counts
