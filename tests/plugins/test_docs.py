"""docs/develop/plugins.md, installed as the package that it describes and used through the command."""

import json
import os
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from coolward.plugins import Setpoints, Snapshot, hooks
from support.line_server import LineServer
from support.live_site import COOLWARD
from support.shared import ROOT

PAGE = (ROOT / "docs/develop/plugins.md").read_text()
FILES = dict(re.findall(r"^`([\w./-]+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
HOOKS = [name for name in vars(hooks) if name.startswith("coolward_")]
BRIEFLY = "--driver", "sim", "--hours", 1, "--speed", "max", "--json"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    source, installed = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name, text in FILES.items():
        path = (installed if name.startswith("test_") else source) / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    (installed / "line_server.py").write_text((ROOT / "tests/support/line_server.py").read_text())

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        done = subprocess.run(list(map(str, command)), cwd=installed, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", installed, source)
    return run


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_has_a_heading_and_an_example(hook):
    assert re.search(rf"^## .*`{hook}`", PAGE, re.MULTILINE)
    assert any(f"@hookimpl\ndef {hook}()" in text for text in FILES.values())


def test_every_field_that_a_policy_meets_is_in_a_table():
    first_cells = "".join(re.findall(r"^\|([^|]*)\|", PAGE, re.MULTILINE))
    assert [field.name for field in fields(Snapshot) + fields(Setpoints) if f"`{field.name}`" not in first_cells] == []


@pytest.mark.slow
def test_the_listing_and_the_command(run):
    listing = run(COOLWARD, "plugins")
    assert [
        name for name in ("warmer", "spare_k", "lines", "offset", "my-room", "acme-probe") if name not in listing
    ] == []
    assert "warmer" in run(COOLWARD, "names", "policies").split()


def test_warmer_warms_the_room(run):
    summary = json.loads(run(COOLWARD, "run", *BRIEFLY, "--policy", "warmer", "--room", "my-room"))
    assert (summary["policy"], summary["failure"], summary["minutes_over_redline"]) == ("warmer", None, 0)
    assert summary["mean_supply_c"] > 19


def test_a_policy_with_options_runs_on_the_model(run):
    run(COOLWARD, "model", "fit", ROOT / "sim/paper/samples.csv", "-o", "hall.model", "--kind", "offset")
    summary = json.loads(run(COOLWARD, "run", *BRIEFLY, "--policy", "headroom:spare_k=0", "--model", "hall.model"))
    assert summary["failure"] is None
    assert summary["mean_supply_c"] > 18.2


def test_the_driver_reads_through_the_profile(run, tmp_path):
    setpoint = {"tag": "setpoint", "min_c": 16, "max_c": 24, "fallback_c": 18}
    hall = {"name": "hall", "cracs": {"c1": {"supply_setpoint": setpoint}}, "racks": {"a01": {"profile": "acme-probe"}}}
    hall["cracs"]["c1"] |= {"supply": {"tag": "a"}, "return": {"tag": "c"}}
    with LineServer() as server:
        (tmp_path / "site.yaml").write_text(json.dumps(hall | {"devices": {"plc": server.device}}))
        assert json.loads(run(COOLWARD, "check", "-c", tmp_path / "site.yaml", "--json"))["inlet_c"] == {"a01": [21.5]}
        assert "Rack-1,,inlet,,Rack 1 inlet temperature,21 °C,plc,a," in run(
            COOLWARD, "discover", "-c", tmp_path / "site.yaml"
        )


def test_an_outsiders_driver_and_policy_conform(run):
    assert re.search(r"^\d\d passed in", run(sys.executable, "-m", "pytest", "-q", "test_conformance.py"), re.MULTILINE)
