"""No warm value is abandoned, and only a lasting choice is an override. On the real process, by true registers."""

import shutil

import pytest

from support.live_site import FALLBACK, FIRE, TO_WARM, WARM, no_warmer
from support.modbus_server import WRITES


def writes_to_crac_1(live):
    return len(live.written(0) + live.written(1))


def test_odd_polls_and_impossible_values_are_no_override(live):
    live.start_warm()
    # Zeros for a poll, a believable value for a poll, and zeros for ten.
    for value, polls in ((0, 1), (170, 1), (0, 10)):
        live.units.fail("constant", functions=(3,), value=value, times=polls)
        live.wait_polls(polls + 6).reach(WARM)
    for server in (live.units, live.racks):
        server.fail("constant", functions=(4,), times=1)
    live.wait_polls(6).reach(WARM).wait(lambda: live.owners("crac-1") == live.owners("crac-2") == ["ours", "ours"])
    live.kill()
    assert (live.command("release").returncode, live.setpoints()) == (0, FALLBACK)
    assert not live.logged(alarm="override")


def hang_on_the_next_write(live):
    live.units.fail("hang", functions=WRITES)
    live.wait(lambda: live.units.queued)
    live.units.fail("hang")


def test_writes_that_a_hung_gateway_applies_late_are_our_own_also_after_a_hand_back(live):
    live.site["devices"]["units"]["timeout_s"] = 0.3
    live.start().warm_up(185)
    hang_on_the_next_write(live)
    live.wait_polls(30).units.mend()
    live.warm_up(205)
    hang_on_the_next_write(live)
    assert all(live.ask("set_mode", mode="shadow").values())
    live.units.mend()
    live.wait(lambda: no_warmer(live.setpoints()) and live.alarms() == {"handed-back"})
    assert not live.logged(alarm="override")


def test_a_write_that_lands_after_later_ones_is_still_our_own(live):
    live.site["limits"]["settle_s"] = 5
    live.site["devices"]["units"]["timeout_s"] = 0.3
    live.start(policy=TO_WARM).warm_up(185)
    live.units.fail("hang", functions=WRITES, times=2)
    live.reach(WARM).units.mend()
    assert live.setpoints() != WARM
    assert not live.reach(WARM).logged(alarm="override")


def test_an_override_of_one_setpoint_returns_the_other_and_is_never_warmed(live):
    live.start_warm()
    live.units.set("holding", 0, 170)
    live.reach([170, 90, 210, 60]).wait(lambda: live.owners("crac-1") == ["theirs", "local"])
    assert live.subjects("override") == {"crac-1"}
    live.hall.fail(*live.hall.inlets)
    live.alarm("blind")
    assert (live.stop(), live.command("release").returncode, live.setpoints()) == (0, 0, [170, 90, 180, 90])


def test_a_change_at_the_panel_while_the_daemon_is_dead_leaves_no_fan_slow(live):
    live.start_warm().kill()
    live.units.set("holding", 0, 170)
    live.start().wait(lambda: live.setpoints()[:2] == [170, 90])
    assert (live.stop(), live.setpoints()) == (0, [170, 90, 180, 90])


def test_nothing_warms_while_a_unit_is_dark_and_it_comes_back_to_its_fallbacks(live):
    live.sense_running()
    card = live.own_card(live.site["cracs"]["crac-2"])
    live.start(policy={"name": "reckless", "supply_c": 19.5, "fan_pct": 85}).reach([195, 85, 195, 85])
    card.stop()
    live.hall.stopped.add("crac-2")
    live.alarm("unit-unreachable", "crac-2")
    live.ask("set_policy", name="reckless", options={})
    live.wait_polls(30)
    assert max(live.written(0)) == 195 and min(live.written(1)) == 85

    live.ask("set_policy", name="fixed", options={})
    live.units.set("holding", 2, 260, 40)
    live.hall.stopped.clear()
    card.fail("exception", functions=WRITES)  # while it boots, so that its new setpoints are seen
    card.start()
    live.wait(lambda: live.logged(alarm="unit-reset"))
    card.mend()
    live.wait(lambda: no_warmer(live.setpoints()))
    assert not live.logged(alarm="override")


def test_a_unit_that_power_cycles_within_a_few_polls_gets_its_fallbacks(live):
    card = live.own_card(live.site["cracs"]["crac-2"])
    live.start_warm()
    card.stop()
    live.wait_polls(6).units.set("holding", 2, 260, 40)
    live.units.writes.clear()
    card.start()
    live.wait(lambda: live.written(2) and live.written(3))
    assert no_warmer([live.written(2)[0], live.written(3)[0]], [180, 90])
    assert (live.stop(), no_warmer(live.setpoints())) == (0, True)
    assert not live.logged(alarm="override")


def test_a_hold_hands_back_first_and_then_nothing_at_all_is_written(live):
    live.start_warm()
    assert "confirmed" in live.command("hold", "crac-1", "--reason", "belts").stdout
    assert live.setpoints() == [180, 90, 210, 60]
    writes = writes_to_crac_1(live)
    live.units.set("holding", 1, 40)  # the technician slows the fan
    live.hall.extra_k["a01"] = 18
    live.reach([180, 40, 160, 100]).kill()
    live.command("release")
    live.start().wait_polls().ask("set_mode", mode="shadow")
    live.stop()
    assert writes_to_crac_1(live) == writes


def test_a_hold_on_a_unit_out_of_reach_says_so_and_hands_it_back_when_it_returns(live):
    card = live.own_card(live.site["cracs"]["crac-1"])
    live.start_warm()
    card.stop()
    assert "not handed back" in live.command("hold", "crac-1").stdout.lower()
    live.alarm("still-held", "crac-1")
    card.start()
    live.wait(lambda: live.unit("crac-1")["state"] == "on hold")
    assert live.setpoints()[:2] == [180, 90] and "still-held" not in live.alarms()


def test_a_missed_hand_back_is_shown_and_retried_after_a_restart(live):
    live.site["limits"]["settle_s"] = 1
    live.start_warm()
    live.units.fail("ignore-write", address=2)
    assert [unit for unit, fault in live.ask("set_mode", mode="shadow").items() if fault] == ["crac-2"]
    live.kill()
    live.start().alarm("still-held", "crac-2")
    assert (live.unit("crac-2")["state"], live.owners("crac-2")) == ("returning", ["returning", "local"])
    live.units.mend()
    live.reach(FALLBACK).wait(lambda: "still-held" not in live.alarms() and not (live.state_dir / "held.json").exists())


def test_a_start_in_shadow_mode_returns_what_is_on_record_under_any_name(live):
    live.start_warm().kill()
    live.rename("cracs", "crac-1", "north")
    live.start(mode="shadow").reach(FALLBACK).wait(lambda: not live.alarms())


def test_a_unit_that_is_dropped_from_the_site_file_after_a_kill_is_still_returned(live):
    live.start_warm().kill()
    del live.site["cracs"]["crac-2"]
    live.start().wait(lambda: live.setpoints()[2:] == [180, 90])


def test_a_fire_that_was_last_read_on_stops_every_write_while_its_panel_is_offline(live):
    panel = live.own_card(live.site["interlocks"])
    live.start_warm()
    live.units.set("input", FIRE, 1)
    live.alarm("fire")
    writes = len(live.units.writes)
    panel.stop()
    live.alarm("device-unreachable")
    assert (live.stop(), live.command("release").returncode) == (1, 1)
    live.hall.extra_k["a01"] = 20
    live.start().wait_polls().alarm("fire")
    assert len(live.units.writes) == writes
    live.units.set("input", FIRE, 0)
    panel.start()
    live.reach([160, 100, 160, 100])


@pytest.mark.parametrize(("on_when", "burning"), [(0, False), (1, True)])
def test_release_takes_a_gateways_zeros_neither_for_a_fire_nor_for_its_end(live, on_when, burning):
    live.site["interlocks"] = {"device": "racks", "fire": [{"input": 20, "on_when": [on_when]}]}
    live.racks.set("input", 20, 1 - on_when)
    live.start_warm()
    if burning:
        live.racks.set("input", 20, on_when)
        live.alarm("fire")
        live.wait_polls()
    live.kill()
    live.racks.fail("constant", functions=(4,))
    assert live.command("release", "--after-stop").returncode == burning
    assert live.setpoints() == (WARM if burning else FALLBACK)


@pytest.mark.parametrize(("recorded_c", "filed_c"), [(23, 18), (18, 23)])
def test_release_takes_the_cooler_of_the_recorded_fallback_and_the_site_files(live, recorded_c, filed_c):
    setpoint = live.site["cracs"]["crac-1"]["supply_setpoint"]
    setpoint["fallback_c"] = recorded_c
    live.start_warm().kill()
    setpoint["fallback_c"] = filed_c
    live.save()
    assert (live.command("release").returncode, live.setpoints()) == (0, FALLBACK)


def test_a_setpoint_that_never_read_validly_is_not_written_by_a_release_or_a_stop(live):
    live.units.set("holding", 0, 0x1913)
    live.start().wait(lambda: live.setpoints()[2] >= 190)
    live.kill()
    live.command("release")
    live.start().wait(lambda: live.setpoints()[2] >= 190)
    live.stop()
    live.command("release", "--after-stop")
    assert live.setpoints() == [0x1913, 90, 180, 90] and not live.written(0)


def test_the_services_own_release_leaves_a_running_daemon_alone_and_cleans_up_after_a_dead_one(live):
    live.start_warm()
    assert live.command("release", "--after-stop").returncode == 0
    assert (live.wait_polls(4).ask()["mode"], live.setpoints()) == ("control", WARM)
    live.kill()
    assert (live.command("release", "--after-stop").returncode, live.setpoints()) == (0, FALLBACK)


def test_release_on_a_new_gateway_hands_back_every_unit_that_the_site_file_controls(live):
    live.units.set("holding", 0, 235, 49, 235, 49)
    live.site["cracs"]["crac-2"]["control"] = False
    live.save(mode="shadow")
    live.command("release")
    assert not live.units.writes
    live.save(mode="control")
    shutil.rmtree(live.state_dir, ignore_errors=True)
    assert (live.command("release").returncode, live.setpoints()) == (0, [180, 90, 235, 49])


def test_a_unit_that_is_switched_to_other_degrees_is_not_written_until_the_site_file_agrees(live):
    setpoint = live.site["cracs"]["crac-1"]["supply_setpoint"]
    live.start_warm().hall.detach()
    live.units.set("holding", 0, 680)
    live.alarm("setpoint-misread", "crac-1")
    writes = live.written(0)
    live.ask("set_mode", mode="shadow")
    live.wait(lambda: live.setpoints()[1:] == FALLBACK[1:])
    assert (live.stop(), live.written(0)) == (1, writes)
    setpoint["unit"] = "F"
    live.start().wait(lambda: live.setpoints()[0] == 644)
    live.wait(lambda: not live.alarms() & {"setpoint-misread", "still-held"})
    assert live.written(0) == [*writes, 644]
