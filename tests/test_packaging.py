"""The wheel, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from support.shared import ROOT


def test_the_wheel_holds_every_file_of_the_package_and_runs_on_its_own(tmp_path):
    source, unpacked = tmp_path / "source", tmp_path / "unpacked"
    shutil.copytree(
        ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(unpacked)
    walk = os.walk(source / "src/coolward", followlinks=True)
    assert packed == {
        os.path.relpath(f"{folder}/{name}", source / "src") for folder, _, names in walk for name in names
    }

    # Without `site`, the checkout's editable install is out of sight.
    env = os.environ | {"PYTHONPATH": f"{unpacked}:{sysconfig.get_path('purelib')}"}
    script = "import sys, coolward.daemon.cli as cli; print(cli.__file__, file=sys.stderr); sys.exit(cli.main())"
    words = ["run", "--driver", "sim", "--policy", "dqn-msp", "--hours", "2", "--json"]
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, *words], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and str(unpacked) in done.stderr, done.stderr
    summary = json.loads(done.stdout)
    assert summary["failure"] is None and summary["mean_supply_c"] > 19
