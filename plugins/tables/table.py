"""A table of text, and its columns as numbers or times."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins.base import Array
from coolward.plugins.errors import CoolwardError
from coolward.plugins.loader import choices
from coolward.plugins.tables.cells import is_missing, name_key, parse_number, split_quantity, unit_in
from coolward.plugins.tables.times import DAY_S, PACKED_STAMP, DateOrder, midnight_s, split_stamp, unpack_stamp

Cells = NDArray[Any]  # of numpy's StringDType: 16 bytes a cell
Column = int | str

CHUNK_CELLS = 100_000  # as Python's own strings, cells take five times the memory, so only this many are at a time

_SERIAL_1970 = 25569  # a spreadsheet counts days from 1899-12-30
_SERIAL_2100 = 73051
_YEAR_2100_S = (_SERIAL_2100 - _SERIAL_1970) * DAY_S
_NO_TIME = "is not a date and time like the others. Write it like 2026-01-31 14:05"
_SECONDS = {"ms": 1e-3, "min": 60, "h": 3600}


@dataclass(frozen=True, eq=False)
class Table:
    """A column is given by its index, or by its name in any case and spacing."""

    path: Path
    names: tuple[str, ...]  # as typed; "column 3" where there is none
    full_names: tuple[str, ...]  # with the words of a header's other rows
    cells: Cells  # rows × columns, stripped
    lines: NDArray[np.int64]  # each row's line in the file
    has_header: bool
    preamble: tuple[tuple[str, ...], ...]  # the rows above the header
    units: tuple[str | None, ...]  # from a row of units under the header
    marks: frozenset[str]  # the decimal marks in use
    passed_over: tuple[int, ...]  # the lines of titles, units, repeated headers and totals
    other_sheets: tuple[str, ...]  # that hold something, and were not read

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

    def only(self, column: int, rows: NDArray[Any] | slice) -> Self:
        """A copy of one column's cells."""
        one = slice(column, column + 1)
        names = {"names": self.names[one], "full_names": self.full_names[one], "units": self.units[one]}
        return replace(self, cells=self.cells[rows, one].copy(), lines=self.lines[rows], **names)  # type: ignore[arg-type]

    def error(self, row: int, column: Column, complaint: str) -> CoolwardError:
        """Names the file, line, column and value; `complaint` goes on from there, as in "is negative. Correct it"."""
        at = self.index(column)
        place = f"{self.path}, line {self.lines[row]}, {self.names[at]}"
        return CoolwardError(f"{place}: '{self.cells[row, at][:60]}' {complaint}.")

    def text(self, column: Column) -> list[str]:
        return list(self.cells[:, self.index(column)].tolist())

    def chunks(self, column: Column) -> Iterator[tuple[int, list[str]]]:
        """Its texts, some at a time, each lot with its first row."""
        cells = self.cells[:, self.index(column)]
        for start in range(0, len(cells), CHUNK_CELLS):
            yield start, cells[start : start + CHUNK_CELLS].tolist()

    def unit(self, column: Column) -> str | None:
        """C, F, K, %, W, kW, kWh, s and so on: from the cells, a row of units, or the column's name."""
        at = self.index(column)
        cells = (cell for _, texts in self.chunks(at) for cell in dict.fromkeys(texts) if not is_missing(cell))
        for cell in islice(cells, 20):
            with suppress(ValueError):
                if not cell[-1].isdigit() and (unit := split_quantity(cell)[1]):
                    return unit
        return self.units[at] or unit_in(self.names[at]) or unit_in(self.full_names[at])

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
        values, units = np.empty(len(self)), set[str]()
        for start, texts in self.chunks(at):
            parsed = {}
            for cell in dict.fromkeys(texts):
                try:
                    parsed[cell] = self._number(cell, missing, units)
                except ValueError as error:
                    raise self.error(start + texts.index(cell), at, str(error)) from None
            values[start : start + len(texts)] = [parsed[cell] for cell in texts]
        return values

    def _number(self, cell: str, missing: bool, units: set[str]) -> float:
        """Adds its unit to `units`."""
        if is_missing(cell):
            if not missing:
                raise ValueError("is missing its number. Fill it in, or delete the row")
            return np.nan
        digits, unit = split_quantity(cell)
        units.update([unit] if unit else [])
        if len(units) > 1:
            raise ValueError("is in another unit than the rows above. Use one unit")
        return parse_number(digits, self.marks)

    def times(self, column: Column, clock: Column | None = None, *, order: DateOrder | None = None) -> Array:
        """Seconds since 1970; a time with no offset is taken as it reads. `clock` is a column with the time of day."""
        candidates = self._candidate_times(column, clock, order)
        seconds = self._unambiguous(candidates, column, "or give the date order, dmy or mdy")
        if (absurd := np.abs(seconds) > _YEAR_2100_S).any():
            raise self.error(int(absurd.argmax()), column, "is not a time before 2100. Write it like 2026-01-31 14:05")
        return seconds

    def elapsed_s(self, column: Column, clock: Column | None = None) -> Array:
        """Seconds since the first row, for which the order of day and month often does not matter."""
        candidates = [seconds - seconds[0] for seconds in self._candidate_times(column, clock, None)]
        return self._unambiguous(candidates, column, "year first")

    def _unambiguous(self, candidates: list[Array], column: Column, remedy: str) -> Array:
        if len(differing := np.flatnonzero(candidates[0] != candidates[-1])):
            complaint = f"may have the day or the month first. Save the dates like 2026-01-31, {remedy}"
            raise self.error(differing[0], column, complaint)
        return candidates[0]

    def _candidate_times(self, column: Column, clock: Column | None, order: DateOrder | None) -> list[Array]:
        """The column's times, in each order of day and month that fits all of it."""
        first = self.cells[0, self.index(column)]
        if not PACKED_STAMP.fullmatch(first) and re.fullmatch(r"[-+]?(\d*[.,])?\d+([eE][-+]?\d+)?", first):
            time_of_day_s = 0 if clock is None else self._candidate_times(clock, None, None)[0] % DAY_S
            return [self._counted_s(column) + time_of_day_s]
        orders: tuple[DateOrder, DateOrder] = (order, order) if order else ("dmy", "mdy")
        parts = np.empty((len(self), 5))
        for start, texts in self.chunks(column):
            if PACKED_STAMP.fullmatch(first):
                texts = [unpack_stamp(text) for text in texts]
            if clock is not None:
                times = self.cells[start : start + len(texts), self.index(clock)].tolist()
                texts = [f"{day.removesuffix(' 00:00:00')} {time}" for day, time in zip(texts, times, strict=True)]
            places, stamps = {text: place for place, text in enumerate(dict.fromkeys(texts))}, []
            for text in places:
                try:
                    day, clock_s, summer = split_stamp(text)
                except ValueError:
                    raise self.error(start + texts.index(text), column, _NO_TIME) from None
                stamps.append((clock_s, summer, bool(text) and not day, *(midnight_s(day, each) for each in orders)))
            parts[start : start + len(texts)] = np.array(stamps, float)[[places[text] for text in texts]]
        seconds, in_summer, dateless, *midnights_s = parts.T
        seconds = seconds - 3600 * in_summer * (not in_summer.all())
        if dateless.all():
            return [seconds + DAY_S * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY_S / 2)]
        candidates = [seconds + midnight for midnight in midnights_s]
        if fitting := [candidate for candidate in candidates if not np.isnan(candidate).any()]:
            return fitting
        raise self.error(max(int(np.isnan(candidate).argmax()) for candidate in candidates), column, _NO_TIME)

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
