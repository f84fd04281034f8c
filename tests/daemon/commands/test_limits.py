"""Past each stated limit, a command refuses in words, within 600 MB of address space and seconds of CPU."""

import resource
import subprocess
import zipfile

import pytest

from coolward.daemon.config.site_file import document, keys
from coolward.plugins.tables import files
from support import workbooks
from support.live_site import COOLWARD
from support.site_files import ONE_CRAC, ONE_DEVICE


def numbered(form, count):
    return "".join(form.replace("#", str(number)) for number in range(count))


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def packed(path, size):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(size))


def repeated(path):
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="1000"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        row = f'<table:table-row table:number-rows-repeated="90000">{cell}</table:table-row>'
        book.writestr("content.xml", f'<table:table table:name="a">{row}</table:table>')


def listed(path, rows):
    path.with_name("points.csv").write_text("rack,input\n" + "a,1\n" * rows)
    return f"{ONE_DEVICE}{ONE_CRAC}point_lists: points.csv\n"


FAR = 1_048_575, 16_383  # a sheet's last row and column
CASES = {
    "bytes.csv": (lambda path: sparse(path, files.MAX_BYTES + 1), "too large"),
    "bytes.xlsx": (lambda path: packed(path, files.MAX_BYTES + 1), "too large"),
    "rows.csv": (lambda _: "1\n" * (files.MAX_ROWS + 1), "too large"),
    "columns.csv": (lambda _: "name," * 90 * files.MAX_COLUMNS, "too large"),
    "repeats.ods": (repeated, "too large"),
    "far.xlsx": (lambda path: workbooks.xlsx(path, *FAR), "too large"),
    "far.xlsb": (lambda path: workbooks.xlsb(path, *FAR), "too large"),
    "gigabytes.xlsx": (lambda path: workbooks.xlsx(path, 9000, 9000), "too large"),
    "gigabytes.xlsb": (lambda path: workbooks.xlsb(path, 9000, 9000), "too large"),
    "wide.xlsb": (lambda path: workbooks.xlsb(path, 1000, 9000), "too large"),
    "cells.csv": (lambda _: ("1," * 1000 + "\n") * (files.MAX_CELLS // 1000 + 1), "too large"),
    "long-time.csv": (lambda _: f"time,a_inlet_c\n{'1' * 60_000}{' ' * 60_000}x,22\n", "is not a date"),
    "bytes.yaml": (lambda path: sparse(path, document.MAX_BYTES + 1), "is over 16 MiB"),
    "values.yaml": (lambda _: f"a: [{'{},' * (document.MAX_VALUES + 1)}]", "more than 1,000,000 values"),
    "depth.yaml": (lambda _: "a:\n" + "- " * 1_000_000, "nested more than 20"),
    "racks.yaml": (lambda _: "racks:\n" + numbered("  r#: {}\n", keys.MAX_RACKS + 1), "over 20,000 racks"),
    "units.yaml": (lambda _: "cracs:\n" + numbered("  c#: {}\n", keys.MAX_CRACS + 1), "over 1,000 cracs"),
    "points.yaml": (lambda path: listed(path, keys.MAX_POINTS + 1), "over 100,000 rows"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (600_000_000, 600_000_000))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit(tmp_path, name):
    (make, message), path = CASES[name], tmp_path / name
    if text := make(path):
        path.write_text(text)
    words = ["check", "-c"] if path.suffix == ".yaml" else ["report"]
    done = subprocess.run([COOLWARD, *words, path], capture_output=True, text=True, preexec_fn=cap)
    path.unlink()
    assert done.returncode == 1
    assert done.stderr.startswith("coolward: ") and message in done.stderr
