"""Promise 10, on the real process."""

import fcntl
import os
import resource
import shutil

import pytest

from support.live_site import FALLBACK
from support.modbus_server import wait_until


def test_a_full_disk_stops_first_warming_and_nothing_else(live):
    live.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1)))
    wait_until(lambda: "disk" in live.alarms())
    live.wait_polls()
    assert not live.units.writes
    live.hall.heat_every_rack(12)
    wait_until(lambda: live.setpoints() == [160, 100, 160, 100])
    live.hall.heat_every_rack(0)
    live.fill_disk(False)
    live.warm_up()
    live.fill_disk()
    assert (live.stop(), live.setpoints()) == (0, FALLBACK)


@pytest.mark.parametrize("reader", ["blocked", "gone"])
def test_a_dead_log_sink_stops_nothing(live, reader):
    read_end, write_end = os.pipe()
    os.write(write_end, bytes(fcntl.fcntl(write_end, fcntl.F_GETPIPE_SZ)))
    if reader == "gone":
        os.close(read_end)
    live.start(stderr=write_end, policy={"name": "fixed", "supply_c": 22}).warm_up()
    assert (live.stop(), live.setpoints()) == (0, FALLBACK)


def test_the_wall_clock_may_step_an_hour_back_and_fifty_years_forward(live):
    live.fake_the_wall_clock()
    live.site["limits"] |= {"supply_step_c": 0.1, "fan_step_pct": 1}
    began = live.start().ask()["at"]
    live.ask("hold", crac="crac-2", reason="filters", hours=1)
    for step, seconds in (("-1h", -3600), ("+50y", 50 * 365 * 86_400)):
        live.step_the_wall_clock(step)
        wait_until(lambda seconds=seconds: abs(live.ask()["at"] - began - seconds) < 600)
        # Only new proposals keep these steps coming: an old one expires within two.
        writes = len(live.written(0))
        wait_until(lambda writes=writes: len(live.written(0)) >= writes + 5)
    assert live.written(0) == sorted(live.written(0))
    assert not live.alarms() and live.ask()["cracs"][1]["state"] == "on hold"


def test_damaged_state_files_bring_shadow_mode_and_a_hand_back(live):
    live.state_dir.mkdir()
    for name in ("held.json", "orders.json"):
        (live.state_dir / name).write_bytes(b"\xff\x00 torn")
    live.units.set("holding", 0, 240, 40)
    live.start().reach(FALLBACK)
    live.wait(lambda: live.alarms() == {"orders-lost"})
    assert live.ask()["mode"] == "shadow"
    assert (live.stop(), live.setpoints()) == (0, FALLBACK)
    assert (live.state_dir / "held.damaged").read_bytes() == b"\xff\x00 torn"


def test_a_state_folder_that_is_emptied_after_a_crash_brings_shadow_mode_and_a_hand_back(live):
    live.start_warm().kill()
    shutil.rmtree(live.state_dir)
    live.state_dir.mkdir()
    live.start().reach(FALLBACK).alarm("orders-lost")
    assert "Its orders were lost" in live.command("status").stdout
