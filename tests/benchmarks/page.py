"""How soon the page can be used, in Chromium, on the real daemon with a year of history.

From tests/: python -m benchmarks.page [RACKS ...]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarks import service
from benchmarks.operator_side import build_site, record_a_year
from playwright.sync_api import sync_playwright

from support.browser import DESKTOP, PHONE
from support.live_site import LiveSite
from support.modbus_server import wait_until

TRIALS = 7
# Clicks, if there is something to click, and resolves in the frame after the one in which `wanted` is drawn.
UNTIL_DRAWN = """async ([clicked, wanted]) => {
  const began = clicked ? performance.now() : 0;
  if (clicked) document.querySelector(clicked).click();
  while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""
DRAWN = '#details .charts[aria-busy="false"] canvas'


def visit(browser, screen, port, rack):
    """With nothing in the browser's cache."""
    with browser.new_page(**screen) as page:
        page.goto(f"http://127.0.0.1:{port}/", wait_until="commit")
        times_ms = {"plan drawn": page.evaluate(UNTIL_DRAWN, [None, ".cell"])}
        times_ms["all drawn"] = page.evaluate(UNTIL_DRAWN, [None, "main:has(canvas):has(#energy article)"])
        time.sleep(1)
        times_ms["a rack's day"] = page.evaluate(UNTIL_DRAWN, [f'.cell[value="{rack}"]', DRAWN])
        time.sleep(1)
        for label, hours in (("its week", 168), ("its year", 8760)):
            times_ms[label] = page.evaluate(UNTIL_DRAWN, [f'#details [value="{hours}"]', DRAWN])
        return times_ms


def benchmark(live, racks):
    port = build_site(live, racks, policy="mpc", poll_interval_s=10, control_interval_s=300)
    record_a_year(live)
    live.start()
    wait_until(lambda: live.logged(event="serving the page") and live.ask()["details"], 120)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, screen in (("desktop", DESKTOP), ("phone", PHONE)):
            visits = [visit(browser, screen, port, f"a{racks - 1 - trial:04}") for trial in range(TRIALS)]
            print(f"{racks} racks, {name}")
            for label in visits[0]:
                times_ms = [each[label] for each in visits]
                print(f"  {label:<14} median {np.median(times_ms):5.0f} ms, worst {max(times_ms):5.0f} ms", flush=True)


if __name__ == "__main__":
    for number in sys.argv[1:] or (20, 2000):
        with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder), service.TimedServer) as live:
            benchmark(live, int(number))
