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

from support.shared import shared
from support.site_files import ONE_CRAC, ONE_RACK

RUN = [Path(sys.executable).with_name("coolward"), "run", "--driver", "sim"]


def dry_run(*flags):
    done = subprocess.run([*RUN, *map(str, flags)], capture_output=True, text=True, check=True)
    return json.loads(done.stdout) if "--json" in flags else done.stdout


def test_the_rule_saves_two_fifths_on_a_real_day():
    day = shared("data/planetlab/20110303.tar.gz")
    ruled, fixed = (
        dry_run("--workload", day, "--hours", 8, "--policy", p, "--json") for p in ("trim-respond", "fixed")
    )
    assert ruled["cooling_kwh"] < 0.6 * fixed["cooling_kwh"]
    assert ruled["it_kwh"] == fixed["it_kwh"] == pytest.approx(8 * 142, rel=0.03)
    assert (ruled["minutes_over_redline"], fixed["writes"], fixed["mean_supply_c"]) == (0, 0, 18)


def test_a_site_is_mirrored_and_left_alone(tmp_path):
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
