import json
import re
import signal
import subprocess

import pytest

from coolward.daemon.commands import learn
from coolward.plugins.learning import LearningReport
from support.live_site import COOLWARD, FALLBACK, LiveSite
from support.modbus_server import wait_until

TWO_SECONDS = str(2 / 3600)


@pytest.fixture
def site(tmp_path):
    with LiveSite(tmp_path) as site:
        site.site["policy"] = {"name": "mpc", "speed": 1500}  # the control interval stands for five minutes
        yield site


def learning(site):
    """A lesson of six hours, once it has moved a unit."""
    process = subprocess.Popen(
        [COOLWARD, "learn", "-c", site.path],
        env=site.env,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGHUP, signal.SIGINT)],
    )
    site.callback(process.kill)
    wait_until(lambda: site.setpoints() != FALLBACK, 60)
    return process


def test_without_a_daemon_it_runs_one_and_hands_the_units_back(site):
    site.save()
    done = site.command("learn", "--hours", TWO_SECONDS, "--json")
    assert done.returncode == 0, done.stderr
    learned = json.loads(done.stdout)
    assert list(learned) == ["influence", "model_error_k", "unsure_racks", "unprotected_racks"]
    assert list(learned["influence"]) == ["a01", "a02", "a03", "a04"]
    assert learned["model_error_k"] >= 0
    assert "100 %" in done.stderr
    assert min(site.written(1)) < 90
    assert site.setpoints() == FALLBACK
    assert (site.state_dir / "mpc.npz").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_or_a_hang_up_hands_the_units_back(site, number):
    site.save()
    process = learning(site)
    process.send_signal(number)
    assert process.communicate(timeout=60)[1].endswith("Every unit is handed back.\n")
    assert process.returncode == 130
    assert site.setpoints() == FALLBACK


@pytest.mark.slow
def test_a_running_daemon_gets_its_policy_back_after_an_abort_and_after_a_lesson(site):
    site.start(policy="fixed")
    process = learning(site)
    wait_until(lambda: "learning_pct" in site.ask()["details"], 60)
    assert "learning already" in site.command("learn").stderr
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert site.ask()["policy"] == "fixed"
    wait_until(lambda: site.setpoints() == FALLBACK or site.setpoints()[1] == 100)

    done = site.command("learn", "--hours", TWO_SECONDS)
    assert done.returncode == 0 and re.search("takes its air from|could not be told apart", done.stdout)
    assert site.ask()["policy"] == "fixed"


@pytest.mark.slow
def test_an_emergency_ends_the_lesson(site):
    site.save()
    process = learning(site)
    site.hall.show("a01/1", 30)
    assert "'emergency'" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_the_result_reads_as_a_map():
    influence = {"a01": {"north": 0.71, "south": 0.29}, "a02": {}}
    text = learn._describe(LearningReport(influence, model_error_k=0.06, unprotected_racks=["a02"]))
    assert text.splitlines()[1:3] == ["a01   north 71 %, south 29 %", "a02   no unit in particular"]
    assert "0.06 K" in text
    assert text.endswith("cool enough: a02.")


def test_even_shares_are_no_map():
    assert "could not be told apart" in learn._describe(LearningReport({"a01": {"north": 0.52, "south": 0.48}}))


def test_shadow_mode_is_refused(site):
    site.save(mode="shadow")
    done = site.command("learn")
    assert done.returncode == 1
    assert "mode: control" in done.stderr
    assert not site.units.writes
