"""From a file to rows of text, each with its line number."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coolward.plugins.errors import CoolwardError
from coolward.plugins.tables.cells import is_value

MAX_BYTES = 128 * 2**20  # also of a workbook once it is unpacked
MAX_CELLS = 20_000_000
MAX_ROWS = 3_000_000
MAX_COLUMNS = 200_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SEPARATORS = ",;\t|"
_START_CHARS = 2**20
_SAMPLE_CHARS = 4000

Row = tuple[int, list[str]]


def too_large(path: Path) -> CoolwardError:
    return CoolwardError(
        f"{path} is too large: the limits are {MAX_BYTES >> 20} MiB unpacked, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Save a shorter period, or fewer columns."
    )


def read_rows(path: Path, sheet: str | None) -> Iterator[Row]:
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            if path.stat().st_size > MAX_BYTES or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise too_large(path)
    except OSError as error:
        raise CoolwardError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if content and path.suffix.lower() in WORKBOOKS:
        return _sheet_rows(path, content, sheet)
    return _text_rows(path, content)


def _text_rows(path: Path, content: bytes) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
    line = 1
    try:
        if b"\0" in content:
            raise UnicodeError
        separator = _separator(text.read(_START_CHARS))
        if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS or content.count(separator.encode()) > MAX_CELLS:
            raise too_large(path)
        text.seek(0)
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise too_large(path)
            if cells and cells[-1].endswith("\n") and cells[-1].count("\n") > 1:
                raise csv.Error("a quote is never closed")
            yield line, cells
            line = reader.line_num + 1
    except UnicodeError as error:
        raise CoolwardError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or as .xlsx.") from error
    except csv.Error as error:
        raise CoolwardError(f"{path}, line {line}: {error}. Look there for a stray quote.") from error


def _separator(start: str) -> str:
    if told := re.match(r'"?sep=(.)', start):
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


def _sheet_rows(path: Path, content: bytes, name: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_unpacked(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if name is not None and name not in book.sheet_names:
            raise CoolwardError(f"{path} has no sheet '{name}'. Its sheets are: {', '.join(book.sheet_names)}.")
        names = [name] if name else visible
        sheet = _data_sheet(path, [book.get_sheet_by_name(each, load_merged_cells=False) for each in names])
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CoolwardError(f"{path} is not a readable workbook ({error}). Save it again, with no password.") from error
    if sheet is not None:
        for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
            yield line, [_as_text(cell) for cell in cells]


def _check_unpacked(path: Path, content: bytes) -> None:
    """The reader sets aside memory for a sheet's whole rectangle, so one far-off cell could use it all up."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise too_large(path)
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                xml = archive.read(member)
                letters = set(re.findall(rb'<c [^>]*?r="([A-Z]{1,3})\d+"[^>]*(?<!/)>', xml))
                columns = max((_column_number(each) for each in letters), default=0)
                rows = max(map(int, re.findall(rb'<row [^>]*?r="(\d{1,9})"[^>]*(?<!/)>', xml)), default=0)
                if rows * columns > MAX_CELLS:
                    raise too_large(path)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _data_sheet(path: Path, sheets: list[Any]) -> Any:
    """The sheet with the most numbers near its top: the others are notes."""
    values = {
        sheet.name: sum(is_value(_as_text(cell)) for row in sheet.to_python(nrows=50) for cell in row)
        for sheet in sheets
    }
    ranked = sorted(sheets, key=lambda sheet: (-values[sheet.name], -sheet.height * sheet.width))
    if len(ranked) > 1 and values[ranked[1].name] > max(5, values[ranked[0].name] / 2):
        raise CoolwardError(
            f"{path} has tables on the sheets '{ranked[0].name}' and '{ranked[1].name}'. "
            "Save the one that you mean as a file of its own."
        )
    return ranked[0] if ranked else None


def _as_text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, float):
        # A fourth decimal keeps a true number from being read as thousands.
        return text.removesuffix(".0") + "0" * (text[-4:-3] == ".")
    return text
