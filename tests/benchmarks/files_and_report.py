"""CPU time of tables, site files and the report on a year. From tests/: python -m benchmarks.files_and_report"""

import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.store import FILE_NAME
from coolward.daemon.site_file.load import load_site
from coolward.plugins import Registry
from coolward.plugins.tables import read_table
from support.operator import make_installation, make_poll, make_site
from support.site_files import ONE_CRAC, ONE_DEVICE


def timed(label, job, *arguments):
    began = time.process_time()
    job(*arguments)
    print(f"{label}: {time.process_time() - began:.2f} s", flush=True)


def command(label, *words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([Path(sys.executable).with_name("coolward"), *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{label}: {after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.2f} s", flush=True)


def tables(folder):
    for rows in (4_000, 40_000):
        path, names = folder / "table.csv", [f"c{column}" for column in range(100)]
        values = np.random.default_rng(0).normal(22, 2, (rows, 100))
        np.savetxt(path, values, "%.2f", ",", header=",".join(names), comments="")
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        timed(f"table of {size}", lambda path: read_table(path).numbers(range(100)), path)
        path.write_text(path.read_text().replace(",", ";").replace(".", ","))
        timed(f"table of {size}, decimal commas", lambda path: read_table(path).numbers(range(100)), path)


def sites(folder):
    registry = Registry()
    for racks in (20_000, 2_000, 200):
        points = [[{"input": 3 * rack + n, "type": "int16", "scale": 0.1} for n in range(3)] for rack in range(racks)]
        lines = [f"  r{rack}: {{inlets: {inlets}}}\n" for rack, inlets in enumerate(points)]
        (folder / "site.yaml").write_text(f"state_dir: .\n{ONE_DEVICE}{ONE_CRAC}racks:\n{''.join(lines)}")
        timed(f"site of {racks} racks", load_site, folder / "site.yaml", registry)
        timed("  PyYAML's C loader alone", yaml.load, (folder / "site.yaml").read_text(), yaml.CSafeLoader)
        rows = [f"r{rack},{point['input']},int16,0.1\n" for rack, inlets in enumerate(points) for point in inlets]
        (folder / "points.csv").write_text("rack,input,type,scale\n" + "".join(rows))
        (folder / "listed.yaml").write_text(f"{ONE_DEVICE}{ONE_CRAC}point_lists: points.csv\n")
        timed("  as a point list", load_site, folder / "listed.yaml", registry)


def year(folder):
    """Records two days of a trial on 200 racks, and repeats their rows."""
    site, rng = make_site([f"r{rack}" for rack in range(200)], 12, poll_interval_s=300), np.random.default_rng(0)
    recorder = Recorder(folder, make_installation(folder, site))
    for step in range(2 * 288 + 1):
        block = step // 144
        on, it_kw = (block + block // 2) % 2, rng.normal(1500, 50)
        arm, inlet_c = ("baseline", "policy")[on], rng.normal(21 + 3 * on, 0.6, (200, 3))
        poll = {"arm": arm, "block": block, "it_kw": it_kw, "cooling_kw": it_kw * (0.5 - 0.15 * on), "inlet_c": inlet_c}
        recorder.add(make_poll(site, 300 * step, **poll))
    recorder.commit()
    recorder.close()
    with sqlite3.connect(folder / FILE_NAME) as db:
        for table in ("periods", "rack_periods"):
            db.execute(f"DELETE FROM {table} WHERE seconds < 300 OR at >= (SELECT min(at) FROM {table}) + 172800")
            shifts = {"at": 172800, "time_s": 172800, "block": 4}
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
            [last] = db.execute(f"SELECT max(id) FROM {table}").fetchone()
            for copy in range(1, 183):
                values = ", ".join(f"{name} + {copy * shifts[name]}" if name in shifts else name for name in columns)
                db.execute(
                    f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {table} WHERE id <= {last}"
                )
    command("report on a year of 200 racks", "report", "-c", folder / "site.yaml", "-o", folder / "year.html")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in (tables, sites, year):
            part(Path(name))
