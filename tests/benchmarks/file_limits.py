"""CPU time and peak memory of files just under the stated limits. From tests/: python -m benchmarks.file_limits"""

import os
import subprocess
import sys
import tempfile
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl

from coolward.daemon.config.site_file import keys
from coolward.plugins.tables import files
from support.live_site import COOLWARD
from support.site_files import ONE_CRAC, ONE_DEVICE


def stamp(minute):
    return f"{datetime(2020, 1, 1) + timedelta(minutes=minute)}"


def fill(path, header, row, rows):
    """Up to `rows`, and up to the limit of bytes."""
    with path.open("wb") as file:
        file.write(f"{header}\n".encode())
        for number in range(rows):
            if file.tell() + len(line := f"{row(number)}\n".encode()) > files.MAX_BYTES:
                break
            file.write(line)
    return ["report", path, "--json"]


def wide(path, columns, header="Time", mark="."):
    values = np.random.default_rng(0).uniform(18, 26, (7, columns))
    texts = [";".join(f"{value:.2f}".replace(".", mark) for value in row) for row in values]
    names = ";".join(f"r{column}_inlet_c" for column in range(columns))
    rows = min(files.MAX_CELLS // (columns + 1), files.MAX_ROWS) - 1
    return fill(path, f"{header};{names}", lambda row: f"{stamp(row)};{texts[row % 7]}", rows)


def long(path, points):
    def row(number):
        return f"{stamp(number // points)},r{number % points}_inlet_c,{20 + number % 997 / 199:.3f},ok"

    return fill(path, "Time,Series,Value,Status", row, files.MAX_ROWS - 1)


def workbook(path):
    """Sparse, as a trend that is logged on change is, so that it reaches the limit of cells."""
    columns, book = 26, openpyxl.Workbook()
    book.active.append(["Time", *(f"r{column}_inlet_c" for column in range(1, columns))])
    book.save(seed := path.with_name("seed.xlsx"))
    rows = "".join(
        f'<row r="{row}"><c r="A{row}"><v>{45000 + row / 1440:.6f}</v></c>'
        + "".join(
            f'<c r="{letter}{row}"><v>22.{row % 97}</v></c>' for letter in "BCDEFGHIJKLMNOPQRSTUVWXYZ"[row % 3 :: 3]
        )
        + "</row>"
        for row in range(2, files.MAX_WORKBOOK_CELLS // columns)
    )
    with zipfile.ZipFile(seed) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode()))
    return ["report", path, "--json"]


def point_list(path):
    notes = ",note 0" * 41
    rows = (f"r{row // 5},{row % 50_000},{row // 50_000 + 1},int16,0.1{notes}\n" for row in range(keys.MAX_POINTS))
    path.write_text("rack,input,unit_id,type,scale" + "".join(f",x{n}" for n in range(41)) + "\n" + "".join(rows))
    path.with_name("site.yaml").write_text(f"state_dir: .\n{ONE_DEVICE}{ONE_CRAC}point_lists: {path.name}\n")
    return ["report", "-c", path.with_name("site.yaml")]  # it loads the site, and finds no history


CASES = {
    "wide, 500 points": lambda path: wide(path, 500),
    "wide, decimal commas and an emoji": lambda path: wide(path, 500, "Time 🕑", ","),
    "the most columns": lambda path: wide(path, files.MAX_COLUMNS - 1),
    "the most rows": lambda path: wide(path, 4),
    "long, 2,000 points": lambda path: long(path, 2000),
    "long, the most points": lambda path: long(path, files.MAX_COLUMNS),
    "workbook": workbook,
    "point list": point_list,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or CASES:
            if not os.fork():  # so that the file's making is not counted in the command's peak
                Path(folder, "words").write_text("\n".join(map(str, CASES[name](Path(folder, "table")))))
                os._exit(0)
            os.wait()
            words = Path(folder, "words").read_text().splitlines()
            child = subprocess.Popen([COOLWARD, *words], stdout=subprocess.DEVNULL)
            usage, size = os.wait4(child.pid, 0)[2], Path(folder, "table").stat().st_size >> 20
            print(
                f"{name}, {size} MiB: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MiB", flush=True
            )
