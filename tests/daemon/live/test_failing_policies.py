"""Promise 6, on the real process."""

from pathlib import Path

import pytest

from support.live_site import FALLBACK
from support.modbus_server import wait_until


def ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("raises", "ZeroDivisionError"),
        ("returns-nan", "not finite"),
        ("crashes", "Segmentation"),
        ("spins", "no answer"),
    ],
)
def test_trim_respond_takes_over_and_an_alarm_says_so(live, how, cause):
    live.start(policy={"name": "fails", "how": how})
    wait_until(lambda: live.setpoints() != FALLBACK)
    status = live.ask()
    assert (status["policy"], status["chosen_policy"]) == ("trim-respond", "fails")
    assert cause in status["alarms"][0]["happened"]


def test_the_guard_acts_while_a_policy_hangs_and_a_kill_leaves_no_worker(live, tmp_path):
    pid_file = tmp_path / "pid"
    live.start(policy={"name": "fails", "how": "hangs", "pid_file": str(pid_file)}, control_interval_s=300)
    wait_until(pid_file.exists)
    live.hall.extra_k["a01"] = 12
    wait_until(lambda: live.setpoints() == [160, 100, 160, 100])
    assert live.ask()["policy"] == "fails"
    live.stop()
    assert ended(pid_file.read_text())

    pid_file.unlink()
    live.start(control_interval_s=0.2)
    wait_until(lambda: pid_file.exists() and pid_file.read_text())
    live.kill()
    wait_until(lambda: ended(pid_file.read_text()))


def test_a_policy_that_breaks_while_starting_is_replaced(live):
    live.start(policy="breaks")
    wait_until(lambda: live.setpoints() != FALLBACK)
    assert live.alarms() == {"policy-failed"}


@pytest.mark.parametrize(
    ("policy", "message"),
    [("refuses", "does not fit this site"), ("ssp", "needs a thermal model"), ("trim-respond:trm=1", "no such option")],
)
def test_a_policy_that_says_why_it_cannot_run_stops_start_up(live, policy, message):
    live.save()
    done = live.command("run", "--policy", policy)
    assert done.returncode == 1
    assert message in done.stderr
    assert "READY=1" not in live.notices and not live.units.writes
