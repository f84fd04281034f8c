"""Finds the table in a file. A row is passed over only if it cannot be data, and the table says which were."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coolward.plugins.errors import CoolwardError
from coolward.plugins.tables import files
from coolward.plugins.tables.cells import decimal_marks, is_missing, is_number, is_value, name_key
from coolward.plugins.tables.files import Row, Sheet
from coolward.plugins.tables.header import find_header
from coolward.plugins.tables.table import CHUNK_CELLS, Cells, Table
from coolward.plugins.tables.times import is_time

_HEAD_CELLS = 100_000  # the header is looked for among these: a BMS may list thousands of points above it
_SHEET_ROWS = 50  # by which sheets are compared
_TOTAL = re.compile(r"(grand )?totals?:?|[^\W\d]+:", re.IGNORECASE)
_SUMMARY = re.compile(r"sum|summe|average|avg|mean|min|max|minimum|maximum|count", re.IGNORECASE)
_RULE = re.compile(r"\*{3}.*|`{3}|[-=_]{3,}")


def read_table(
    path: Path | str, *, expect: Iterable[str] = (), sheet: str | None = None, readings: bool = False, smaller: int = 1
) -> Table:
    """Reads a CSV file or a workbook. `expect` names likely columns, to tell the header in a table of text.

    `readings` says that every row of data has a number or a time, so that a header may have several rows.
    The limits of size are divided by `smaller`.
    """
    path, expected = Path(path), {name_key(name) for name in expect}
    found, other_sheets = _data_sheet(path, files.open_sheets(path, sheet, smaller), expected, readings)
    rows = _filled(found)
    head = _stripped(_first(rows, _HEAD_CELLS))
    if not head:
        raise CoolwardError(f"{path} is empty. Save or export it again.")
    header = find_header(head, expected, readings)
    passed_over = [line for at, (line, _) in enumerate(head[: header.end]) if at != header.at]
    repeats = [_trimmed(cells) for _, cells in head[header.at or 0 : header.end]]
    body = _unrepeated(chain(head[header.end :], rows), repeats, passed_over)
    lines, cells = _gathered(path, body, found.most_rows, len(header.names), smaller)
    end = len(lines)
    while end and _is_footer(cells[end - 1].tolist(), readings):
        end -= 1
    if not end:
        raise CoolwardError(f"{path} has a header and no rows. Save or export it again.")
    kept = [column for column, name in enumerate(header.names) if name or (cells[:end, column] != "").any()]
    for place, column in enumerate(kept):  # in place, since a copy would double the memory
        if place != column:
            cells[:, place] = cells[:, column]
    cells = cells[:end, : len(kept)]
    full_names = tuple(header.full_names[column] or f"column {column + 1}" for column in kept)
    return Table(
        path=path,
        names=tuple(header.names[column] or full for column, full in zip(kept, full_names, strict=True)),
        full_names=full_names,
        cells=cells,
        lines=lines[:end],
        has_header=header.at is not None,
        preamble=tuple(tuple(cells) for _, cells in head[: header.at or 0]),
        units=tuple(header.units[column] for column in kept),
        marks=_marks(cells),
        passed_over=(*passed_over, *lines[end:].tolist()),
        other_sheets=other_sheets,
    )


def _data_sheet(
    path: Path, sheets: Sequence[Callable[[], Sheet]], expected: set[str], readings: bool
) -> tuple[Sheet, tuple[str, ...]]:
    """The sheet that is most like the table sought, and the names of the others that hold anything."""
    if len(sheets) < 2:
        return sheets[0]() if sheets else Sheet("", 0, iter(())), ()
    likeness, loaders = {}, {}
    for load in sheets:
        name, top = _top(load())
        if top:
            likeness[name], loaders[name] = _likeness(top, expected, readings), load
    best, *others = sorted(likeness, key=likeness.__getitem__, reverse=True) or [""]
    if others:
        (signs, values, _), (rival_signs, rival_values, _) = likeness[best], likeness[others[0]]
        if rival_signs >= min(signs, 10 if readings else 3) if signs else rival_values > max(5, values / 2):
            raise CoolwardError(
                f"{path} has tables on the sheets '{best}' and '{others[0]}'. "
                "Save the one that you mean as a file of its own."
            )
    return loaders.get(best, sheets[0])(), tuple(others)


def _top(sheet: Sheet) -> tuple[str, list[list[str]]]:
    return sheet.name, [cells for _, cells in _stripped(islice(_filled(sheet), _SHEET_ROWS))]


def _likeness(rows: list[list[str]], expected: set[str], readings: bool) -> tuple[int, int, int]:
    """Its rows with a time of day and a number, or its expected names; then its values; then its cells."""
    if readings:
        signs = sum(any(":" in cell and is_time(cell) for cell in row) and any(map(is_number, row)) for row in rows)
    else:
        signs = max(len(expected.intersection(map(name_key, row))) for row in rows)
    cells = [cell for row in rows for cell in row if cell]
    return signs * (signs > 1), sum(map(is_value, cells)), len(cells)


def _filled(sheet: Sheet) -> Iterator[Row]:
    return (row for row in sheet.rows if "".join(row[1]).strip())


def _stripped(rows: Iterable[Row]) -> list[Row]:
    return [(line, [cell.strip() for cell in cells]) for line, cells in rows]


def _first(rows: Iterator[Row], cells: int) -> Iterator[Row]:
    for row in rows:
        yield row
        cells -= len(row[1])
        if cells <= 0:
            return


def _trimmed(cells: list[str]) -> str:
    return "\0".join(map(str.strip, cells)).rstrip("\0")


def _unrepeated(rows: Iterator[Row], headers: list[str], passed_over: list[int]) -> Iterator[Row]:
    """Pages and files that were joined each bring the header again."""
    starts = {header.partition("\0")[0] for header in headers}
    for line, cells in rows:
        if cells[0].strip() in starts and _trimmed(cells) in headers:
            passed_over.append(line)
        else:
            yield line, cells


def _gathered(
    path: Path, rows: Iterator[Row], most_rows: int, width: int, smaller: int
) -> tuple[NDArray[np.int64], Cells]:
    room = min(most_rows, files.MAX_CELLS // smaller // width)
    lines, cells, count = np.empty(room, np.int64), np.empty((room, width), "T"), 0
    fitted = ((line, texts if len(texts) == width else _fitted(path, line, texts, width)) for line, texts in rows)
    while chunk := list(islice(fitted, CHUNK_CELLS // width + 1)):
        start, count = count, count + len(chunk)
        if count > room:
            raise files.too_large(path, smaller)
        lines[start:count] = [line for line, _ in chunk]
        cells[start:count] = np.strings.strip(np.array([texts for _, texts in chunk], "T"))
    return lines[:count], cells[:count]


def _fitted(path: Path, line: int, cells: list[str], width: int) -> list[str]:
    if "".join(cells[width:]).strip():
        raise CoolwardError(
            f"{path}, line {line}: there are {len(cells)} cells, and the header has {width}. "
            "Name every column, and put quotes around a value that holds the separator, such as a decimal comma."
        )
    return cells[:width] + [""] * (width - len(cells))


def _is_footer(cells: list[str], readings: bool) -> bool:
    """A rule, or a label with nothing but numbers. In a list, Max may be a rack's name."""
    label, *rest = filter(None, cells)
    if _RULE.fullmatch(label):
        return all(map(_RULE.fullmatch, rest))
    is_label = _TOTAL.fullmatch(label) or (readings and _SUMMARY.fullmatch(label))
    return bool(is_label) and all(is_number(cell) or is_missing(cell) for cell in rest)


def _marks(cells: Cells) -> frozenset[str]:
    """From a sample of the cells that have a mark, all over the table."""
    step, sample, has_commas = CHUNK_CELLS // max(cells.shape[1], 1) + 1, set(), False
    for start in range(0, len(cells), step):
        chunk = cells[start : start + step]
        commas = chunk[np.strings.find(chunk, ",") >= 0]
        has_commas |= bool(commas.size)
        for some in (commas, chunk[chunk != ""]):
            sample.update(some[:: cells.size // CHUNK_CELLS * 7 + 1].tolist())
    return decimal_marks(sample) if has_commas else frozenset(".")
