"""Promise 7, on the real process."""

import json
import os
import signal

import pytest

from support.live_site import FALLBACK
from support.modbus_bus import ModbusBus
from support.modbus_server import wait_until


def test_a_stop_hands_back_and_systemd_is_told_throughout(live):
    live.start().warm_up()
    assert live.stop() == 0
    assert live.setpoints() == FALLBACK
    assert live.notices.count("READY=1") == 1 and live.notices.count("WATCHDOG=1") > 10
    assert live.notices[-1] == "STOPPING=1"
    writes = len(live.units.writes)
    assert live.command("release").stdout == "No unit is held.\n"
    assert len(live.units.writes) == writes
    assert live.logged(event="stopped")[0]["handed_back"] == ["crac-1", "crac-2"]


def test_the_watchdog_is_fed_between_slow_polls(live):
    live.env["WATCHDOG_USEC"] = "300000"
    live.start(poll_interval_s=600, control_interval_s=600, limits={})
    wait_until(lambda: live.notices.count("WATCHDOG=1") > 15)
    assert len(live.racks.requests) == 1


@pytest.mark.parametrize(
    ("number", "damage"),
    [
        (signal.SIGKILL, lambda site: site.path.write_text("cracs: [\x00")),
        (signal.SIGKILL, lambda site: site.path.unlink()),
        (signal.SIGABRT, lambda site: site.save(mode="shadow", cracs={})),
        (signal.SIGKILL, lambda site: (site.state_dir / "held.json").write_text('{"version": 1, "uni')),
    ],
    ids=["garbled site file", "lost site file", "watchdog and shadow mode", "damaged record"],
)
def test_release_after_a_kill(live, number, damage):
    live.start().warm_up().stop(number)
    assert live.setpoints() != FALLBACK
    damage(live)
    done = live.command("release")
    assert (done.returncode, live.setpoints()) == (0, FALLBACK)
    assert "crac-2: handed back, confirmed" in done.stdout


def test_a_kill_in_the_middle_of_the_first_write_finds_it_on_record(live):
    recorded = []

    def kill(_write):
        recorded.append(json.loads((live.state_dir / "held.json").read_text()))
        live.process.kill()

    live.units.on_write = kill
    live.start(mode="shadow").ask("set_mode", mode="control")
    live.process.wait(30)
    live.units.on_write = None
    assert recorded[0]["version"] == 2 and len(recorded[0]["units"]) == 2
    assert (live.command("release").returncode, live.setpoints()) == (0, FALLBACK)


def test_release_names_units_out_of_reach_and_never_takes_cooling_away(live):
    live.start().warm_up().kill()
    live.units.stop()
    assert "run `coolward release`" in live.command("status").stderr
    done = live.command("release")
    assert done.returncode == 1 and "crac-1: NOT handed back" in done.stdout
    live.units.set("holding", 0, 165, 100)
    live.units.start()
    assert (live.command("release").returncode, live.setpoints()) == (0, [165, 100, 180, 90])


def test_release_outlasts_a_lost_reply_and_reports_a_write_that_is_ignored(live):
    live.site["limits"]["settle_s"] = 1
    live.start().warm_up().kill()
    live.units.fail("reset", functions=(3,), times=1)
    live.units.fail("ignore-write", address=2)
    lines = live.command("release").stdout.splitlines()
    assert lines[0] == "crac-1: handed back, confirmed"
    assert lines[1].startswith("crac-2: NOT handed back: its temperature setpoint shows")
    live.units.mend()
    assert live.command("release").stdout == "crac-2: handed back, confirmed\n"


@pytest.mark.parametrize("well", [1, 6, 11])
@pytest.mark.slow
def test_release_hands_back_a_live_unit_among_dead_ones_that_outlast_its_time(live, well):
    gateway, units = live.enter_context(ModbusBus()), range(1, 12)
    for unit in units:
        gateway.set("holding", 0, 180, 90, unit=unit)
        gateway.set("input", 0, 170, 280, unit=unit)
    live.site["devices"] |= {f"unit-{unit}": gateway.device(unit, timeout_s=0.3) for unit in units}
    live.site["limits"]["settle_s"] = 2
    live.start(cracs={f"crac-{unit}": live.crac(0) | {"device": f"unit-{unit}"} for unit in units})
    wait_until(lambda: all(gateway.get("holding", 0, unit) > 180 for unit in units), 60)
    live.kill()
    for unit in set(units) - {well}:
        gateway.fail("silence", unit=unit)
    said = live.command("release").stdout
    assert f"crac-{well}: handed back, confirmed" in said and said.count("NOT handed back") == 10, said
    assert [gateway.get("holding", at, well) for at in (0, 1)] == [180, 90]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_release_under_sudo_leaves_the_services_files_its_own(live):
    live.start().warm_up().kill()
    os.chown(live.state_dir, 65534, 65534)
    live.units.stop()
    live.command("release")
    assert (live.state_dir / "held.json").stat().st_uid == 65534


def test_a_restart_begins_from_live_values_and_still_holds_the_units(live):
    live.start_warm().kill()
    writes = len(live.units.writes)
    live.start().wait_polls()
    assert len(live.units.writes) == writes and not live.alarms()
    assert (live.stop(), live.setpoints()) == (0, FALLBACK)


def test_a_second_daemon_is_refused_and_release_goes_through_the_first(live):
    live.start().warm_up()
    second = live.command("run")
    assert second.returncode == 1 and "already running" in second.stderr
    live.save(state_dir=str(live.state_dir.with_name("other")))
    assert "already running" in live.command("run").stderr
    assert live.command("release").returncode == 0
    live.wait_polls()
    assert (live.setpoints(), live.ask()["mode"]) == (FALLBACK, "shadow")
