"""Steering from the command line, and reloads."""

import json
import signal
from itertools import pairwise, takewhile

import pytest

from support.live_site import FALLBACK
from support.modbus_server import wait_until


@pytest.mark.slow
def test_a_policy_swap_makes_no_jump_and_a_bad_one_changes_nothing(live):
    live.start(policy={"name": "reckless", "supply_c": 20, "fan_pct": 80}).warm_up()
    refused = live.command("policy", "trim-respnd")
    assert refused.returncode == 1 and "Did you mean trim-respond?" in refused.stderr
    assert "a bug in the constructor" in live.command("policy", "breaks").stderr
    assert live.ask()["policy"] == "reckless"
    assert live.command("policy", "trim-respond").returncode == 0
    live.warm_up(205)
    # Once it is past the old policy's 20 °C, trim-respond may cool again.
    on_the_way = takewhile(lambda step: step[0] < 205, pairwise(live.written(0)))
    assert all(0 < later - earlier <= 5 for earlier, later in on_the_way)
    assert max(later - earlier for earlier, later in pairwise(live.written(0))) <= 5
    status = json.loads(live.command("status", "--json").stdout)
    assert (status["policy"], status["mode"]) == ("trim-respond", "control")
    assert "rig: SAFE, in control mode, policy trim-respond" in live.command("status").stdout


def test_shadow_mode_hands_back_and_outlasts_a_restart(live):
    live.start().warm_up()
    assert "crac-1: handed back, confirmed" in live.command("mode", "shadow").stdout
    assert live.setpoints() == FALLBACK
    writes = len(live.units.writes)
    live.kill()
    live.start().wait_polls()
    assert len(live.units.writes) == writes and live.alarms() == {"handed-back"}
    live.command("mode", "control")
    live.warm_up()
    assert not live.alarms()


def test_a_trial_alternates_the_policy_with_the_fallbacks(live):
    live.start(trial={"block_hours": 1.5 / 3600}).warm_up(190)
    wait_until(lambda: live.setpoints() == FALLBACK and live.ask()["arm"] == "baseline")
    live.warm_up(190)


@pytest.mark.slow
def test_a_hold_outlasts_a_restart_and_expires(live):
    live.start().warm_up(185)
    assert "no unit 'crac-3'" in live.command("hold", "crac-3").stderr
    assert live.command("hold", "crac-1", "--reason", "new <filters>", "--for", "2h").returncode == 0
    live.wait_polls(4)
    live.kill()
    writes = len(live.written(0))
    live.start().wait_polls()
    assert len(live.written(0)) == writes
    assert "new <filters>" in live.command("status").stdout
    live.units.set("holding", 0, 170)
    wait_until(lambda: "override" in live.alarms())
    live.ask("resume", crac="crac-1")
    live.ask("hold", crac="crac-1", reason="a moment", hours=0.5 / 3600)
    live.warm_up(190)
    assert live.logged(event="the hold on crac-1 expired")


def test_a_reload_applies_a_good_file_and_leaves_the_old_one_for_a_bad(live):
    live.start(policy={"name": "reckless", "supply_c": 20, "fan_pct": 80}).warm_up()
    live.save(poll_intervl_s=1)
    refused = live.command("reload")
    assert refused.returncode == 1 and "poll_intervl_s" in refused.stderr
    wait_until(lambda: live.alarms() == {"reload-failed"})
    del live.site["poll_intervl_s"]
    live.site["cracs"]["crac-2"]["control"] = False
    live.reload(policy={"name": "reckless", "supply_c": 21, "fan_pct": 80})
    wait_until(lambda: live.setpoints()[::2] == [210, 180])
    assert live.written(0) == list(range(185, 211, 5)) and not live.alarms()
    live.save(mode="shadow")
    assert live.command("reload").returncode == 0 and live.ask()["mode"] == "shadow"
    wait_until(lambda: live.setpoints() == FALLBACK)


def test_a_command_with_no_daemon_says_so(live):
    live.save()
    done = live.command("status")
    assert done.returncode == 1 and "No daemon is running" in done.stderr


def test_a_reload_that_rewires_a_unit_hands_it_back_first_and_is_no_override(live):
    live.start(policy={"name": "reckless", "supply_c": 20, "fan_pct": 80}).warm_up()
    live.site["devices"]["units"]["timeout_s"] = 2
    live.reload()
    live.wait_polls()
    assert live.written(0) == [185, 190, 195, 200]
    live.site["devices"]["units"]["max_block"] = 50
    live.reload()
    # It cannot know that the old addresses and the new are one unit, so it may hand back at both.
    live.wait(lambda: live.written(0)[4:] in ([180, 185, 190, 195, 200], [180, 180, 185, 190, 195, 200]))
    assert not live.logged(alarm="override") and not live.logged(alarm="still-held")


def test_an_emergency_outlasts_a_reload_and_a_stop_in_one_hands_back(live):
    live.start().warm_up()
    live.hall.show("a01/1", 30)
    wait_until(lambda: live.ask()["safety"] == "emergency")
    live.hall.show("a01/1", 27.2)
    live.reload()
    live.wait_polls(3)
    assert live.ask()["safety"] == "emergency"
    live.hall.mend()
    live.warm_up()
    live.units.fail("slow", functions=(6,), seconds=0.3)
    live.process.send_signal(signal.SIGHUP)
    live.wait_polls()
    assert (live.stop(), live.setpoints()) == (0, FALLBACK)


def test_a_hand_back_that_failed_is_finished_when_the_unit_returns(live):
    live.start().warm_up().units.stop()
    assert all(live.ask("set_mode", mode="shadow").values())
    wait_until(lambda: "still-held" in live.alarms())
    live.units.start()
    wait_until(lambda: live.setpoints() == FALLBACK and live.alarms() == {"handed-back"})
