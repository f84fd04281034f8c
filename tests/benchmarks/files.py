"""CPU time of tables and site files. From tests/: python -m benchmarks.files"""

import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from coolward.daemon.config.site_file.load import load_site
from coolward.plugins import Registry
from coolward.plugins.tables import read_table
from support.site_files import ONE_CRAC, ONE_DEVICE


def timed(label, job, *arguments):
    began = time.process_time()
    job(*arguments)
    print(f"{label}: {time.process_time() - began:.2f} s", flush=True)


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in (tables, sites):
            part(Path(name))
