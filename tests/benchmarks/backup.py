"""`backup` and `restore` with a year of a 200-rack hall's history. From tests/: python -m benchmarks.backup"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.operator_side import command

from support.site_files import ONE_CRAC, ONE_DEVICE

A_YEAR = """
import pathlib, sys
from benchmarks.history_year import Recorder, Recording, play, repeat_for_a_year
folder = pathlib.Path(sys.argv[1])
play("200x12", "trim-respond", lambda shown: [Recording(Recorder(folder, shown))])[1][0].recorder.close()
repeat_for_a_year(folder)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        site, saved, history = (Path(scratch, name) for name in ("site.yaml", "hall.zip", "state/history.sqlite"))
        site.write_text(f"state_dir: state\n{ONE_DEVICE}{ONE_CRAC}racks: {{a: {{inlets: [{{input: 1}}]}}}}\n")
        subprocess.run([sys.executable, "-c", A_YEAR, history.parent], check=True)  # apart, to keep its memory out
        command("backup", "backup", "-c", site, "-o", saved)
        command("restore", "restore", saved, "-c", Path(scratch, "new/site.yaml"))
        print(f"history of {history.stat().st_size / 1e6:.0f} MB, in a backup of {saved.stat().st_size / 1e6:.0f} MB")
