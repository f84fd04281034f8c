"""Tells which rows of an export belong together, where the rows of several points share its columns."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.bms_export.trend import STATES, Rows, repeats
from coolward.plugins import Array
from coolward.plugins.tables import Table, files, name_key
from coolward.plugins.tables.cells import is_missing, is_value

# The headings of a column of points' names, the fullest first.
NAMES = ("name path reference", "point name", "point", "tag name", "tag", "object name", "name", "trend", "sensor")
_PLACES = (
    "series|sensor|device|equipment|asset|rack|cabinet|location|position|channel|probe|metric|measurement|parameter"
)
_LABEL = re.compile(rf"({_PLACES})(name)?|.*(id|number|instance)|({_PLACES}|point)(no|nr)")

Codes = NDArray[np.intp]


class Series(NamedTuple):
    names: tuple[str, ...]  # none if the table is one series that no column names
    rows: Rows


def split_series(table: Table, columns: Iterable[int], at: Array, *, long: bool) -> tuple[list[Series], list[int]]:
    """Also the columns that were taken as labels. A `long` table has a column headed Value, or the like."""
    named = [column for name in NAMES if (column := table.find(name)) is not None]
    named = [column for column in named if long or _is_words(table, column)]
    groups, used = np.zeros(len(table), np.intp), list[int]()
    if long and named and (blank := table.cells[:, named[0]] == "").any():
        raise table.error(int(blank.argmax()), named[0], "names no point. Fill it in, or delete the row")
    for column in named:
        finer = _refined(table, groups, _codes(table, column))
        if (finer.max() > groups.max() or (long and not used)) and (table.cells[:, column] != "").all():
            groups = finer
            used.append(column)
    labels = [column for column in columns if column not in named and _may_be_label(table, column)]
    for column in sorted(labels, key=lambda column: _codes(table, column).max()):
        if _tells_apart(table, column, groups, at, long):
            groups = _refined(table, groups, _codes(table, column))
            used.append(column)
    if not used:
        return [Series((), slice(None))], named
    used.sort(key=lambda column: (column not in named[:1], column))
    order = np.argsort(groups, kind="stable")
    series = []
    for rows in sorted(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1), key=lambda rows: rows[0]):
        first = table.cells[rows[0]]
        names = (" ".join(first[used]), *filter(None, first[named] if long else ()))
        series.append(Series(tuple(dict.fromkeys(names)), rows))
    return series, [*named, *used]


def _may_be_label(table: Table, column: int) -> bool:
    """Filled in on every row, with words or, under a heading such as Channel, with whole numbers."""
    cells = table.cells[:, column]
    is_headed = _LABEL.fullmatch(name_key(table.names[column]))
    return bool((_is_words(table, column) or (is_headed and np.strings.isdigit(cells).all())) and (cells != "").all())


def _is_words(table: Table, column: int) -> bool:
    sample = islice(dict.fromkeys(table.cells[:200, column].tolist()), 10)
    words = [not (is_value(cell) or is_missing(cell) or cell.lower() in STATES) for cell in sample]
    return any(words) and 2 * sum(words) >= len(words)


def _tells_apart(table: Table, column: int, groups: Codes, at: Array, long: bool) -> bool:
    """If it differs between rows of one time, if its heading says so, or if its labels take turns."""
    codes, order = _codes(table, column), np.lexsort((at, groups))
    within = np.diff(groups[order], prepend=-1) == 0
    changes = within & (np.diff(codes[order], prepend=-1) != 0)
    recurs = 3 * (codes.max() + 1) <= 2 * len(codes)  # and so is no record's number
    if (changes & repeats(at[order])).any():
        return bool(recurs or _is_words(table, column))
    is_headed = _LABEL.fullmatch(name_key(table.names[column]))
    turns = 0.5 if long else 0.9  # beside other readings, words that merely change often may be readings too
    return bool(recurs and changes.sum() > (0 if is_headed else turns * within.sum()))


def _codes(table: Table, column: int) -> Codes:
    """A number for each different text. They are sorted by their hashes, which take less memory."""
    hashes = np.concatenate([np.fromiter(map(hash, texts), np.int64) for _, texts in table.chunks(column)])
    return np.unique(hashes, return_inverse=True)[1]


def _refined(table: Table, groups: Codes, codes: Codes) -> Codes:
    kinds, finer = np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)
    if len(kinds) > files.MAX_COLUMNS:
        raise files.too_large(table.path)
    return finer
