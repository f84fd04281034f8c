"""Finds a table's header among the first rows of a sheet, with the headings above and below it."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, takewhile
from typing import NamedTuple

from coolward.plugins.tables.cells import is_missing, is_value, name_key, unit_named
from coolward.plugins.tables.files import Row
from coolward.plugins.tables.times import is_time

_MOST_HEADINGS = 4  # rows above the header, and rows below it


class Header(NamedTuple):
    at: int | None  # among the rows; None if there is no header
    end: int  # where the data starts
    names: list[str]
    full_names: list[str]  # with the words of the headings
    units: list[str | None]


def find_header(rows: Sequence[Row], expected: set[str], readings: bool) -> Header:
    texts = [cells for _, cells in rows]
    at = _header_at(texts, expected)
    if at is None:
        width = max(map(len, texts))
        return Header(None, 0, [""] * width, [""] * width, [None] * width)
    # In a list, a row of words is a row like any other.
    after = texts[at + 1 : at + 2 + _MOST_HEADINGS]
    is_heading = partial(_is_heading, timed=any(is_time(cells[0]) for cells in after)) if readings else _is_units
    below = list(takewhile(is_heading, after[:_MOST_HEADINGS]))
    above = _above(rows, at) if readings else []
    width = max(map(len, [texts[at], *above, *below]))
    names = _padded(texts[at], width)
    above = [list(accumulate(_padded(cells, width), _carried)) for cells in above]
    labelled = [_padded(cells, width) for cells in texts[:at] if readings and name_key(cells[0]) in ("unit", "units")]
    full_names, units = [], []
    for column, name in enumerate(names):
        headings = [cells[column] if column < len(cells) else "" for cells in (*above, *below)]
        stated = (*headings[len(above) :], *(cells[column] for cells in labelled))
        units.append(next(filter(None, map(unit_named, stated)), None))
        words = [*headings[: len(above)], name, *(cell for cell in headings[len(above) :] if not _is_unit(cell))]
        full_names.append(" ".join(dict.fromkeys(filter(None, words))))
    return Header(at, at + 1 + len(below), names, full_names, units)


def _header_at(rows: Sequence[list[str]], expected: set[str]) -> int | None:
    """Above the data, the row with the most expected names, and then with the most different words."""
    widest = max(sum(map(bool, cells)) for cells in rows)

    def is_data(cells: list[str]) -> bool:
        return 2 * sum(map(is_value, cells)) > widest

    scores: dict[int, tuple[int, int, bool]] = {}
    for at, cells in enumerate(rows):
        words = {name_key(cell) for cell in cells if not is_value(cell) and not is_missing(cell)} - {""}
        known = len(words & expected)
        if words and not (scores and _is_units(cells)):
            scores[at] = (known, len(words), any(map(is_data, rows[at + 1 : at + 2])))
        if is_data(cells) or (known > 1 and 2 * len(words) > widest and not any(map(is_value, cells))):
            break
    return max(scores, key=scores.__getitem__, default=None)


def _above(rows: Sequence[Row], at: int) -> list[list[str]]:
    """The rows that touch the header and stand over its later columns. One with a label may be a title instead."""
    start, names = at, rows[at][1]
    needed = len(set(names) - {""}) < len(names)
    while start > max(at - _MOST_HEADINGS, 0) and rows[start - 1][0] + 1 == rows[start][0]:
        cells = rows[start - 1][1]
        if not any(cells[1:]) or (not needed and (cells[0] or any(cells[len(names) :]))):
            break
        start -= 1
    return [cells for _, cells in rows[start:at]]


def _carried(before: str, cell: str) -> str:
    """A heading that spans several columns is saved in the first of them."""
    return cell or before


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _is_heading(cells: list[str], timed: bool) -> bool:
    """Among readings: a row with a label where the others have their time, or with words and no number."""
    if timed and cells[0].replace(" ", "").rstrip(":").isalpha() and not is_missing(cells[0]):
        return not any(map(is_time, cells))
    return _is_units(cells) or not (any(map(is_value, cells)) or all(map(is_missing, cells)))


def _is_units(cells: list[str]) -> bool:
    """A rack may be called A or C, so a bare unit in the first column does not count."""
    return all(map(_is_unit, filter(None, cells))) and not cells[0].isalpha()


def _is_unit(cell: str) -> bool:
    return bool(unit_named(cell)) or cell[:1] + cell[-1:] in ("()", "[]", "--")
