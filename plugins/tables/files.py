"""From a file to its sheets: rows of text, each with its line number."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from coolward.plugins.errors import CoolwardError

MAX_BYTES = 128 * 2**20  # also of a workbook once it is unpacked
MAX_CELLS = 20_000_000
MAX_WORKBOOK_CELLS = 8_000_000  # the workbook's reader takes 32 bytes for each, empty or not
MAX_ROWS = 3_000_000
MAX_COLUMNS = 200_000

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html|table|meta|style|head)", re.IGNORECASE)
_SEPARATORS = ",;\t|"
_START_CHARS = 2**20
_SAMPLE_CHARS = 4000
_END = "\0"  # a last line, which a quote that is never closed swallows

Row = tuple[int, list[str]]


class Sheet(NamedTuple):
    name: str  # empty for a text file
    most_rows: int
    rows: Iterator[Row]


def too_large(path: Path | str, smaller: int = 1) -> CoolwardError:
    return CoolwardError(
        f"{path} is too large: the limits are {MAX_BYTES // smaller >> 20} MiB unpacked, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS // smaller:,} cells, or {MAX_WORKBOOK_CELLS // smaller:,} in a "
        "workbook. Save fewer rows or columns."
    )


def open_sheets(path: Path, name: str | None, smaller: int) -> list[Callable[[], Sheet]]:
    """The sheet of that name, or all that are visible. Each is loaded when called, so that one is held at a time."""
    most = MAX_BYTES // smaller
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            if path.stat().st_size > most or len(content := file.read(most + 1)) > most:
                raise too_large(path, smaller)
    except OSError as error:
        raise CoolwardError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if content.startswith(_WORKBOOK_STARTS):  # whatever its name: a BMS may call its text .xls
        from coolward.plugins.tables.workbooks import workbook_sheets

        return workbook_sheets(path, content, name, smaller)
    return [partial(_text_sheet, path, as_utf8(path, content), smaller)]


def as_utf8(path: Path, content: bytes) -> bytes:
    from charset_normalizer import from_bytes

    # Left to itself, the library takes ° for Chinese, and now and then prefers Windows-1252 for sound UTF-8.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or b"\0" in (text := match.output()):
        raise CoolwardError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text


def _text_sheet(path: Path, content: bytes, smaller: int) -> Sheet:
    if _MARKUP.match(content):
        raise CoolwardError(f"{path} is a web page or XML. Open it in a spreadsheet, and save it as CSV or .xlsx.")
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    separator = _separator(text.read(_START_CHARS))
    ends = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
    if ends > MAX_ROWS or content.count(separator.encode()) > MAX_CELLS // smaller:
        raise too_large(path, smaller)
    text.seek(0)
    return Sheet("", ends + 1, _text_rows(path, text, separator))


def _text_rows(path: Path, text: Iterator[str], separator: str) -> Iterator[Row]:
    separators = 0  # of the row so far, counted before the row takes its memory

    def lines() -> Iterator[str]:
        nonlocal separators
        for each in chain(text, [_END]):
            if (separators := separators + each.count(separator)) > MAX_COLUMNS:
                raise too_large(path)
            yield each

    reader, line = csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error("a quote is never closed")
            if cells != [_END]:
                yield line, cells
            line, separators = reader.line_num + 1, 0
    except csv.Error as error:
        raise CoolwardError(f"{path}, line {line}: {error}. Look there for a stray quote.") from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may have several lines, but not ones that are shaped like the table's rows."""
    return cells[-1].endswith(_END) or any(
        cell.count(separator) == cell.count("\n") * (len(cells) - 1) > 0
        and cell.rpartition("\n")[2].count(separator) == column
        for column, cell in enumerate(cells)
    )


def _separator(start: str) -> str:
    if told := re.match(r'"?sep=([^"\n])', start):
        return told[1]
    lines = [line for line in start.split("\n") if line.strip()]
    if len(start) == _START_CHARS and len(lines) > 1:
        lines.pop()  # it was cut short
    if all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in lines[1:]) and "," not in "".join(lines[:1]):
        return ";"  # one column, so any comma is a decimal one
    # Titles come first and mislead, so the sample is from the end.
    count = min(max(_SAMPLE_CHARS // (len(lines[-1]) + 20), 3), 30)
    sample = "\n".join(line[:_SAMPLE_CHARS] for line in lines[-count:])
    present = [mark for mark in _SEPARATORS if mark in sample] or [","]
    if len(present) == 1:
        return present[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[-1]
