"""One point's readings in one file, and the rule that a point has one value at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, CoolwardError, Mask
from coolward.plugins.tables import Table
from coolward.plugins.tables.times import DAY_S

Rows = NDArray[np.intp] | slice

STATES = {"on": "1", "true": "1", "active": "1", "off": "0", "false": "0", "inactive": "0"}
_MONTHS_OF_CLOCK_CHANGES = (3, 4, 9, 10, 11)
_SAME = 1e-4  # what a change of unit may add


@dataclass(frozen=True, eq=False, slots=True)
class Trend:
    """Its cells are parsed only when asked for, so that a column which nobody needs can hold anything."""

    names: tuple[str, ...]  # the first tells it from the file's other points
    table: Table
    column: int
    rows: Rows
    at: Array  # of its rows: seconds since 1970, on the export's own clock
    sound: Mask  # of all the table's rows: False where the export gives a bad status
    unit: str | None

    def values(self) -> Array:
        own = self.table.only(self.column, self.rows)
        own.cells[~self.sound[self.rows]] = ""
        with suppress(CoolwardError):  # it may hold states, such as On and Off
            return own.column(0, missing=True)
        words = np.strings.lower(own.cells)
        for word, number in STATES.items():
            own.cells[words == word] = number
        return own.column(0, missing=True)


def repeats(at: Array) -> Mask:
    """Which of these sorted times equal the one before, apart from those in an hour when the clocks went back."""
    same: Mask = np.diff(at, prepend=np.nan) == 0
    twice = at[same]
    days = (twice // DAY_S).astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype(int) % 12 + 1
    could_be = np.is_busday(days, weekmask="Sun") & np.isin(months, _MONTHS_OF_CLOCK_CHANGES)
    # Series that share their times do so all day. A change of the clocks does so for an hour of one night.
    if (could_be & (twice % DAY_S >= 3600) & (twice % DAY_S < 4 * 3600)).all() and 2 * len(twice) + 1 < len(at):
        return np.zeros(len(at), bool)
    return same


def one_at_a_time(parts: Sequence[Trend], at: Array, order: NDArray[np.intp], values: Array) -> Array:
    """`values` follow the parts' rows, `order` sorts those by time, and `at` is sorted. Returns the values by time.

    Readings of one time all become the highest of them, which is the safe one in the hour that comes twice.
    """
    values, starts = values[order], np.flatnonzero(np.diff(at, prepend=np.nan) != 0)
    if len(starts) == len(at):
        return values
    known = np.flatnonzero(~np.isnan(values))
    clashes = repeats(at[known]) & (np.abs(np.diff(values[known], prepend=np.nan)) > _SAME)
    if clashes.any():
        first, second = (_place(parts, order[known[clashes.argmax() - back]]) for back in (1, 0))
        raise CoolwardError(
            f"{parts[0].names[0]} has two values at one time: in {first} and in {second}. "
            "Export a column that names each row's point and times with their seconds, or delete one of the rows."
        )
    return np.repeat(np.fmax.reduceat(values, starts), np.diff(starts, append=len(at)))


def _place(parts: Sequence[Trend], row: int) -> str:
    for part in parts:
        if row < len(part.at):
            break
        row -= len(part.at)
    return f"{part.table.path}, line {part.table.lines[part.rows][row]}"
