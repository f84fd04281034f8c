"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import io
import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from coolward.plugins.errors import CoolwardError
from coolward.plugins.tables.files import MAX_BYTES, MAX_WORKBOOK_CELLS, Sheet, too_large

_WORKBOOK_MEMORY = 768 * 2**20  # bytes of address space
_MEASURE_WORKBOOK = str(Path(__file__).with_name("measure_workbook.py"))


def _unreadable(path: Path, error: object) -> CoolwardError:
    return CoolwardError(f"{path} is not a readable workbook ({error}). Save it again, with no password.")


def workbook_sheets(path: Path, content: bytes, name: str | None, smaller: int) -> list[Callable[[], Sheet]]:
    try:
        _check_size(path, content, smaller)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (CalamineError, zipfile.BadZipFile, RuntimeError) as error:
        raise _unreadable(path, error) from error
    if name is not None and name not in book.sheet_names:
        raise CoolwardError(f"{path} has no sheet '{name}'. Its sheets are: {', '.join(book.sheet_names)}.")
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    return [partial(_workbook_sheet, path, book, each) for each in ([name] if name else visible)]


def _workbook_sheet(path: Path, book: CalamineWorkbook, name: str) -> Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise _unreadable(path, error) from error
    rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
    return Sheet(name, sheet.height, ((line, [_as_text(cell) for cell in cells]) for line, cells in rows))


def _check_size(path: Path, content: bytes, smaller: int) -> None:
    """The reader sets aside memory for a sheet's whole rectangle, and aborts the process if there is not enough.

    One far-off cell would do that, in any format. So the workbook is first loaded by a process of limited memory.
    """
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES // smaller:
                raise too_large(path, smaller)
    command = [sys.executable, "-P", _MEASURE_WORKBOOK, str(_WORKBOOK_MEMORY // smaller)]
    measured = subprocess.run(command, input=content, capture_output=True)
    if measured.returncode > 0:
        raise _unreadable(path, measured.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if measured.returncode or int(measured.stdout) > MAX_WORKBOOK_CELLS // smaller:
        raise too_large(path, smaller)


def _as_text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, float):
        # A fourth decimal keeps a true number from being read as thousands.
        return text.removesuffix(".0") + "0" * (text[-4:-3] == ".")
    return text
