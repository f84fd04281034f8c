"""`make demo`, by the Makefile's own command."""

import re
import shlex
import subprocess

import httpx

from support.live_site import COOLWARD
from support.modbus_server import wait_until
from support.shared import ROOT


def test_it_soon_shows_a_saving_and_no_alarm_and_runs_until_it_is_stopped(tmp_path):
    recipe = subprocess.check_output(["make", "-sn", "-o", ".venv/runs", "demo"], cwd=ROOT, text=True)
    _, *words = shlex.split(recipe.replace("\\\n", " "))
    hours, speed = (float(words[words.index(flag) + 1]) for flag in ("--hours", "--speed"))
    assert hours / speed > 10 * 8760
    log = tmp_path / "log"
    with log.open("w") as sink, subprocess.Popen([COOLWARD, *words], stdout=subprocess.PIPE, stderr=sink) as demo:
        try:
            wait_until(lambda: "serving the page" in log.read_text(), 60)
            page = re.search(r"http://[\d.:]+", log.read_text())[0]
            wait_until(
                lambda: ((httpx.get(f"{page}/api/live").json()["power"] or {}).get("saving_low_kw") or 0) > 20, 120
            )
        finally:
            demo.terminate()
        summary = demo.communicate(timeout=60)[0].decode()
    assert demo.returncode == 0
    assert float(re.match(r"Simulated ([\d.]+) h", summary)[1]) < 3
    assert "alarm" not in log.read_text()
