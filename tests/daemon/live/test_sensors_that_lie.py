"""Saving needs live evidence, and one reading never blocks cooling. On the real process, by true temperatures."""

import time

import pytest

from support.live_site import FALLBACK, TO_WARM, WARM, no_warmer

FULL_COOLING = [160, 100, 160, 100]


def test_a_failed_humidity_sensor_is_named_and_stands_in_the_way_of_no_cooling_or_hand_back(live):
    live.sense_humidity(*live.hall.racks)
    live.start_warm()
    live.hall.show("a02/humidity", 100)
    live.wait_polls()
    live.hall.heat_every_rack(11)
    live.reach(FULL_COOLING)
    sensor = live.alarm("sensor-suspect")["subject"]
    assert sensor.startswith("a02/humidity")
    live.hall.heat_every_rack(0)
    assert (live.reach(WARM).stop(), live.setpoints()) == (0, FALLBACK)
    live.start().alarm("humidity", "a02")
    live.ask("mute", sensor=sensor, reason="wet", hours=None)
    live.wait(lambda: "humidity" not in live.alarms())


def test_a_failed_humidity_sensor_warms_nothing_and_leaves_no_floor_behind(live):
    live.sense_humidity("a01")
    live.hall.show("a01/humidity", 100)
    live.start(policy="fixed").wait_polls(20)
    assert not live.units.writes
    del live.site["racks"]["a01"]["humidity"]
    live.reload(policy={"name": "fixed", "supply_c": 17})
    live.wait(lambda: live.setpoints()[::2] == [170, 170])
    assert live.written(0) == [170]


def test_a_supply_sensor_that_fails_high_does_not_keep_its_fan_from_a_hot_rack(live):
    live.start_warm()
    live.hall.show("crac-1/supply", 45)
    live.hall.extra_k["a01"] = 12
    live.wait(lambda: no_warmer(live.setpoints()) and live.setpoints()[2:] == [160, 100])


def test_a_gateway_that_never_answers_our_moves_is_blind_until_it_does(live):
    live.hall.freeze(*live.hall.inlets)
    live.start().alarm("blind")
    live.wait(lambda: no_warmer(live.setpoints()))
    writes = len(live.units.writes)
    live.wait_polls(20)
    assert (live.ask()["safety"], len(live.units.writes), live.hall.harm) == ("blind", writes, {})
    live.hall.mend()
    live.warm_up().wait(lambda: not live.alarms())


def test_a_gateway_that_freezes_in_a_steady_hall_is_blind_and_one_quiet_sensor_is_not(live):
    live.site["limits"]["stale_after_s"] = 1
    live.start_warm().wait_polls()
    live.hall.freeze("a01/2")
    time.sleep(1.5)  # past `stale_after_s`, and well before the guard puts a quiet sensor to the test, at 4 s
    assert not live.alarms() and live.setpoints() == WARM
    live.hall.freeze(*live.hall.inlets)
    live.alarm("blind")
    live.wait(lambda: no_warmer(live.setpoints()))


@pytest.mark.parametrize(
    ("code", "lie"),
    [
        ("sensor-frozen", lambda hall: hall.freeze("a01/1")),
        ("sensor-suspect", lambda hall: hall.skew("a01/1", -6)),
        ("sensor-suspect", lambda hall: hall.show("a01/1", 9)),
    ],
    ids=["freezes", "drops", "reads under the supply air"],
)
def test_the_limiting_inlet_is_named_and_its_rack_kept_cool_when_it(live, code, lie):
    live.hall.load["a01"] = 3
    live.start(mode="shadow").wait(lambda: live.logged(event="proposed"))  # a policy can be slow to start
    live.wait_polls()
    lie(live.hall)
    live.ask("set_mode", mode="control")
    assert live.alarm(code, "a01/1")["racks"] == ["a01"]
    live.wait_polls(50)
    assert live.hall.true_c("a01") < 27.5 and not live.hall.harm
    assert live.subjects(code) == {"a01/1"}


def test_the_allowance_for_a_dead_top_sensor_outlasts_a_stop_and_a_kill(live):
    live.hall.load["a01"] = 3
    live.start().warm_up(185)
    live.hall.fail("a01/1")
    live.alarm("sensor-lost", "a01/1")
    for end in (live.stop, live.kill):
        end()
        live.start().wait_polls(40)
        assert live.hall.true_c("a01") < 27 and not live.hall.harm


def test_losing_the_limiting_racks_only_sensor_walks_the_hall_back_before_its_load_grows(live):
    live.hall.load["a01"] = 2
    live.site["racks"]["a01"]["inlets"].pop()
    live.start().warm_up(195)
    live.hall.fail("a01/1")
    live.alarm("sensor-lost", "a01/1")
    assert live.ask()["safety"] == "unsure"
    live.wait(lambda: live.hall.true_c("a01") < 22.5)
    live.hall.extra_k["a01"] = 4
    live.wait_polls(20)
    assert live.hall.true_c("a01") < 27 and not live.hall.harm


@pytest.mark.slow
def test_a_cool_racks_flat_battery_does_not_cost_the_saving(live):
    live.hall.load["a04"] = 0.1
    live.start(policy="fixed").wait_polls()
    live.hall.fail("a04/1", "a04/2")
    live.wait_polls(90)  # the allowance is at its largest
    live.ask("set_policy", name="reckless", options={"supply_c": 20, "fan_pct": 70})
    live.reach([200, 70, 200, 70])


def test_a_sensors_own_age_link_and_battery_are_believed(live):
    live.racks.set("input", 12, 0, 1, 80, 80)
    live.site["racks"]["a01"]["age"] = [{"input": 12}, None]
    live.site["racks"]["a02"]["link"] = {"input": 13}
    live.site["racks"]["a03"]["battery"] = [{"input": 14}, {"input": 15}]
    live.start_warm()
    assert not live.alarms()
    live.racks.set("input", 12, 30_000, 0, 80, 3)
    live.alarm("battery-low", "a03/2")
    live.wait(lambda: {"a01/1", "a02/1"} <= live.subjects("sensor-lost") | live.subjects("sensor-frozen"))
    live.racks.set("input", 12, 0, 1, 80, 80)
    live.wait(lambda: not live.alarms())


def test_an_inlet_that_fails_high_brings_cooling_until_it_is_muted_and_again_when_unmuted(live):
    live.start(policy=TO_WARM).warm_up(185)
    live.hall.show("a01/2", 85)
    live.reach(FULL_COOLING).alarm("sensor-suspect", "a01/2")
    assert "a09" in live.command("mute", "a09/1", "--reason", "a slip").stderr
    assert live.command("mute", "a01/2", "--reason", "shorted lead", "--for", "4h").returncode == 0
    live.warm_up(190).kill()
    live.start().warm_up(195)
    assert "shorted lead" in live.command("status").stdout and "emergency" not in live.alarms()
    assert live.command("unmute", "a01/2").returncode == 0
    assert live.reach(FULL_COOLING).ask()["mutes"] == {}
    changes = [entry["what"] for entry in live.http("/api/history/changes").json()]
    assert sum("a01/2" in change for change in changes) == 2


def test_muting_every_rack_leaves_no_evidence_to_save_on_until_the_mutes_expire(live):
    live.start_warm()
    for rack in live.hall.racks:
        live.ask("mute", sensor=rack, reason="new gateway", hours=None)
    live.wait(lambda: no_warmer(live.setpoints()))
    assert live.ask()["safety"] != "safe"
    for rack in live.hall.racks:
        live.ask("mute", sensor=rack, reason="a moment", hours=0.2 / 3600)
    assert live.warm_up(190).ask()["mutes"] == {}
