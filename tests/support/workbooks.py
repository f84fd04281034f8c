"""The smallest workbooks of kinds that openpyxl does not write. Each has 1 in A1, and 2 at `row` and `column`."""

import struct
import zipfile

from openpyxl.utils import get_column_letter


def _save(path, ending, book, sheet):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'.format
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link(kinds, "officeDocument", f"xl/workbook.{ending}"))
        archive.writestr(f"xl/_rels/workbook.{ending}.rels", link(kinds, "worksheet", f"worksheets/sheet1.{ending}"))
        archive.writestr(f"xl/workbook.{ending}", book)
        archive.writestr(f"xl/worksheets/sheet1.{ending}", sheet)


def xlsx(path, row, column):
    """Its tags have a prefix, as Microsoft's Open XML SDK writes them."""
    rows = "".join(
        f'<x:row r="{down + 1}"><x:c r="{get_column_letter(across + 1)}{down + 1}"><x:v>{value}</x:v></x:c></x:row>'
        for down, across, value in ((0, 0, 1), (row, column, 2))
    )
    book = '<workbook><sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>'
    _save(path, "xml", book, f"<x:worksheet><x:sheetData>{rows}</x:sheetData></x:worksheet>")


def xlsb(path, row, column):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def text(letters):
        return struct.pack("<I", len(letters)) + letters.encode("utf-16-le")

    book = record(156, struct.pack("<II", 0, 1) + text("r1") + text("a")) + record(144) + record(132)
    sheet = record(148, struct.pack("<4I", 0, row, 0, column)) + record(145)
    for down, across, value in (0, 0, 1), (row, column, 2):
        sheet += record(0, struct.pack("<I", down) + bytes(21)) + record(5, struct.pack("<IId", across, 0, value))
    _save(path, "bin", book, sheet + record(146))
