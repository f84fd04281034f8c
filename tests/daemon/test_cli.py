"""The command line and plugin discovery."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from coolward.daemon.cli import main
from support.live_site import COOLWARD, PLUGIN_PATH
from support.shared import missing_peer


def coolward(*words, path=PLUGIN_PATH):
    done = subprocess.run(
        [COOLWARD, *words], capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(path)}
    )
    assert "Traceback" not in done.stderr
    return done


def test_help_lists_every_command_and_imports_nothing_heavy():
    script = "import sys; from coolward.daemon.cli import main; main(['--help']); print(sys.modules.keys())"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "sim serve" in output and "release" in output
    assert "'numpy'" not in output and "'pydantic'" not in output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["staus"], "Did you mean status?"),
        (["run"], "Give a site file"),
        (["run", "-c", "site.yaml", "--seed", "0"], "only for a dry run"),
        (["run", "--driver", "modbus"], "is for real devices"),
        (["run", "--driver", "sim", "--policy", "fixd"], "Did you mean fixed?"),
        (["run", "--driver", "sim", "--policy", "fixed:since=2027-13-45"], "cannot be read"),
        (["run", "-c", "no-such-file.yaml"], "no-such-file.yaml"),
    ],
)
def test_a_mistake_gets_one_message(words, message, capfd):
    assert main(words) == 1
    assert message in capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@hookimpl\ndef coolward_polices(): ...", "Did you mean coolward_policies?"),
        ("@hookimpl\ndef coolward_policies(): return {'fixed': object}", "Two plugins offer fixed"),
        ("@hookimpl\ndef coolward_policies(): return 3", "coolward_policies hook failed"),
        ("import not_installed", "cannot load"),
    ],
)
def test_a_faulty_plugin_stops_start_up(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(f"from coolward.plugins import hookimpl\n{source}\n")
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[coolward]\nmine = mine\n")
    done = coolward("plugins", "policies", path=tmp_path)
    assert done.returncode == 1 and message in done.stderr


def test_plugins_lists_an_outsiders_beside_ours_and_every_one_of_ours_loads():
    listing = json.loads(coolward("plugins", "--json").stdout)
    assert {"reckless", "mpc"} <= listing["policies"].keys()
    assert listing["drivers"]["modbus"]["options"]["port"]["default"] == 502
    assert "unavailable" not in str(listing)


def test_a_dry_run_outlives_a_crashing_policy_and_prints_only_json():
    done = coolward("run", "--driver", "sim", "--policy", "fails:how=crashes", "--hours", "2", "--json")
    assert json.loads(done.stdout)["mean_supply_c"] > 19
    assert "trim-respond has taken over" in done.stderr


def test_the_unit_file_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "coolward.service"
    unit.write_text(coolward("sample", "unit").stdout.replace("/opt/coolward/bin/coolward", COOLWARD))
    shutil.which("systemd-analyze") or missing_peer("systemd-analyze")
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit], check=True)
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit], check=True, capture_output=True
    )
