"""Finds the table among a file's titles, units, blank rows and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coolward.plugins.errors import CoolwardError
from coolward.plugins.tables import files
from coolward.plugins.tables.cells import decimal_marks, is_missing, is_value, name_key, unit_named
from coolward.plugins.tables.files import Row
from coolward.plugins.tables.table import Cells, Table

_HEAD_CELLS = 100_000  # the header is looked for among these: a BMS may list thousands of points above it
_CHUNK_CELLS = 100_000
_FOOTER = re.compile(
    r"(grand )?totals?:?|(sum|summe|average|avg|mean|min|max|minimum|maximum):?|\*{3}.*|`{3}", re.IGNORECASE
)


def read_table(path: Path | str, *, expect: Iterable[str] = (), sheet: str | None = None) -> Table:
    """Reads a CSV file or a workbook. `expect` names likely columns, to tell the header in a table of text."""
    path = Path(path)
    rows = (row for row in files.read_rows(path, sheet) if "".join(row[1]).strip())
    head = [(line, [cell.strip() for cell in cells]) for line, cells in _first(rows, _HEAD_CELLS)]
    if not head:
        raise CoolwardError(f"{path} is empty. Save or export it again.")
    texts = [cells for _, cells in head]
    at = _header_at(texts, {name_key(name) for name in expect})
    header = [""] * max(map(len, texts)) if at is None else texts[at]
    start = 0 if at is None else at + 1
    units = texts[start] if at is not None and start < len(texts) and _is_units(texts[start]) else []
    lines, cells = _body(path, chain(head[start + bool(units) :], rows), header)
    if not len(lines):
        raise CoolwardError(f"{path} has a header and no rows. Save or export it again.")
    kept = [column for column, name in enumerate(header) if name or (cells[:, column] != "").any()]
    cells = cells if len(kept) == len(header) else cells[:, kept]
    has_commas = (np.strings.find(cells, ",") >= 0).any()
    return Table(
        path=path,
        names=tuple(header[column] or f"column {column + 1}" for column in kept),
        cells=cells,
        lines=lines,
        has_header=at is not None,
        preamble=tuple(tuple(cells) for cells in texts[: at or 0]),
        units=tuple(unit_named(units[column]) if column < len(units) else None for column in kept),
        marks=decimal_marks(_distinct(cells)) if has_commas else frozenset("."),
    )


def _first(rows: Iterator[Row], cells: int) -> Iterator[Row]:
    for row in rows:
        yield row
        cells -= len(row[1])
        if cells <= 0:
            return


def _distinct(cells: Cells) -> set[str]:
    """A sample from all over the table."""
    return set(cells[:: cells.size // _HEAD_CELLS + 1].ravel().tolist())


def _header_at(rows: Sequence[list[str]], expected: set[str]) -> int | None:
    """The row above the numbers with the most different words."""
    widest = max(sum(map(bool, cells)) for cells in rows)
    scores: dict[int, tuple[int, int, int]] = {}
    for at, cells in enumerate(rows):
        words = {name_key(cell) for cell in cells if not is_value(cell) and not is_missing(cell)} - {""}
        if words and not (scores and _is_units(cells)):
            below = next((row for row in rows[at + 1 : at + 3] if not _is_units(row)), [])
            scores[at] = (len(words & expected), len(words), sum(map(is_value, below)))
        if 2 * sum(map(is_value, cells)) > widest or 2 * len(words & expected) > max(widest, 2):
            break
    return max(scores, key=scores.__getitem__, default=None)


def _is_units(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    units = sum(bool(unit_named(cell)) or cell[0] + cell[-1] in ("()", "[]", "--") for cell in filled)
    return 2 * units >= len(filled) > 0 and not any(map(is_value, filled))


def _body(path: Path, rows: Iterator[Row], header: list[str]) -> tuple[NDArray[np.int64], Cells]:
    width = len(header)
    lines: list[int] = []
    chunks = [np.empty((0, width), "T")]
    while chunk := list(islice(rows, _CHUNK_CELLS // width + 1)):
        chunk = [(line, _fitted(path, line, cells, width)) for line, cells in chunk if cells != header]
        lines += [line for line, _ in chunk]
        if len(lines) * width > files.MAX_CELLS:
            raise files.too_large(path)
        chunks.append(np.strings.strip(np.array([cells for _, cells in chunk], "T").reshape(-1, width)))
    cells = np.concatenate(chunks)
    end = len(lines)
    while end and _FOOTER.fullmatch(next(filter(None, cells[end - 1].tolist()), "")):
        end -= 1
    return np.array(lines[:end], int), cells[:end]


def _fitted(path: Path, line: int, cells: list[str], width: int) -> list[str]:
    if len(cells) == width:
        return cells
    if "".join(cells[width:]).strip():
        raise CoolwardError(
            f"{path}, line {line}: there are {len(cells)} cells, and the header has {width}. "
            "Name every column, and put quotes around a value that holds the separator, such as a decimal comma."
        )
    return cells[:width] + [""] * (width - len(cells))
