import json
import os
import pty
import signal
import socket
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from coolward.daemon.cli import main
from coolward.sim.paper.room import MODEL_PATH
from support.shared import shared
from support.site_files import ONE_CRAC, ONE_DEVICE, ONE_RACK

RUN = [Path(sys.executable).with_name("coolward"), "run", "--driver", "sim"]


@pytest.fixture
def dry_run(capsys):
    def called(*flags, fails=False):
        assert main([*RUN[1:], *map(str, flags)]) == fails
        out, err = capsys.readouterr()
        return err if fails else json.loads(out) if "--json" in flags else out

    return called


@pytest.mark.slow
def test_the_rule_saves_two_fifths_on_a_real_day(dry_run):
    day = shared("data/planetlab/20110303.tar.gz")
    ruled, fixed = (
        dry_run("--workload", day, "--hours", 4, "--policy", p, "--json") for p in ("trim-respond", "fixed")
    )
    assert ruled["cooling_kwh"] < 0.6 * fixed["cooling_kwh"]
    assert ruled["it_kwh"] == fixed["it_kwh"] == pytest.approx(4 * 142, rel=0.03)
    assert (ruled["minutes_over_redline"], fixed["writes"], fixed["mean_supply_c"]) == (0, 0, 18)


def test_a_site_is_mirrored_and_left_alone(dry_run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as device:
        gateway = f"devices:\n  gw: {{driver: modbus, host: 127.0.0.1, port: {device.getsockname()[1]}}}\n"
        head = "name: hall-b\npolicy: trim-respond\nstate_dir: state\nlimits: {redline_c: 24}\n"
        (site := tmp_path / "site.yaml").write_text(head + gateway + ONE_CRAC + ONE_RACK)
        summary = dry_run("-c", site, "--hours", 2)
        device.setblocking(False)
        with pytest.raises(BlockingIOError):
            device.accept()
    assert "a hall like hall-b. Load: synthetic" in summary
    assert "0 minutes over the redline of 24 °C" in summary
    assert list(tmp_path.iterdir()) == [site]


def test_only_a_room_whose_load_is_its_own_gets_a_saving(dry_run, tmp_path):
    (site := tmp_path / "site.yaml").write_text("cop: [0, 0.2, 0]\n" + ONE_DEVICE + ONE_CRAC + ONE_RACK)
    flags = "--policy", "trim-respond", "--hours", 1
    assert "% less than at the fallback" in dry_run("--room", "hall:8x2", *flags)
    mirrored = dry_run("-c", site, *flags)
    assert "than at the fallback" not in mirrored and "says nothing of the site's saving" in mirrored


def test_a_test_rigs_timing_gives_way_to_a_halls(dry_run, tmp_path):
    summaries = []
    for head in ("", "poll_interval_s: 0.05\ncontrol_interval_s: 0.2\nlimits: {stale_after_s: 1, settle_s: 0.5}\n"):
        (site := tmp_path / "site.yaml").write_text(head + ONE_DEVICE + ONE_CRAC + ONE_RACK)
        summaries.append(dry_run("-c", site, "--policy", "trim-respond", "--hours", 0.2))
    assert summaries[0] == summaries[1]


@pytest.mark.parametrize(("model", "message"), [("absent.model", "Cannot read"), (MODEL_PATH, "fitted on 4 units")])
def test_a_model_that_would_stop_the_daemon_stops_the_dry_run(dry_run, tmp_path, model, message):
    (site := tmp_path / "site.yaml").write_text(f"model: {model}\n" + ONE_DEVICE + ONE_CRAC + ONE_RACK)
    assert message in dry_run("-c", site, "--hours", 0.1, fails=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_and_a_stop_still_gives_the_summary(stop):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    with subprocess.Popen(
        [*RUN, "--policy", "fixed", "--hours", "8000", "--json"], stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"hottest inlet" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(stop)
            result = json.loads(process.communicate(timeout=120)[0])
        finally:
            process.kill()
            os.close(ours)
    assert process.returncode == 0
    assert result["hours"] < 8000
    assert result["failure"] is None
