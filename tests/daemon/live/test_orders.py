"""Orders fail closed, outlast a restart and follow the equipment. On the real process."""

from support.live_site import FALLBACK, TO_WARM, WARM


def test_control_and_a_policy_chosen_on_the_page_outlast_a_power_cut_until_the_site_file_changes(live):
    live.start(mode="shadow", policy="fixed")
    options = {"supply_c": 21, "fan_pct": 60}
    live.http("/api/policy", name="reckless", options=options, who="night shift").raise_for_status()
    live.http("/api/mode", mode="control", who="night shift").raise_for_status()
    live.warm_up(190).kill()
    status = live.start().reach(WARM).ask()
    assert (status["mode"], status["policy"]) == ("control", "reckless")
    assert sum("night shift" in entry["who"] for entry in live.http("/api/history/changes").json()) == 2
    live.hall.extra_k["a01"] = 12
    live.reach([160, 100, 160, 100]).stop()
    status = live.start(policy="trim-respond").ask()
    assert (status["mode"], status["policy"]) == ("control", "trim-respond")


def test_orders_given_on_a_full_disk_are_obeyed_and_say_that_they_were_not_saved(live):
    live.start_warm().fill_disk()
    for order in (("hold", "crac-1"), ("mute", "a01/1", "--reason", "loose"), ("mode", "shadow")):
        done = live.command(*order)
        assert "not saved" in (done.stdout + done.stderr).lower(), order
    assert live.setpoints() == FALLBACK
    live.alarm("orders-unsaved")
    assert not any(
        "after a restart" in alarm["did"] for alarm in live.ask()["alarms"] if alarm["code"] == "handed-back"
    )
    live.fill_disk(False)
    live.wait(lambda: "orders-unsaved" not in live.alarms())
    live.kill()
    assert live.start().ask()["mode"] == "shadow"


def test_orders_that_cannot_be_read_mean_shadow_mode_until_someone_takes_control(live):
    live.start(policy=TO_WARM).warm_up(185).ask("hold", crac="crac-1", reason="belts", hours=None)
    live.stop()
    (live.state_dir / "orders.json").write_text("")
    writes = len(live.units.writes)
    for _ in range(2):
        live.kill()
        live.start().wait_polls()
        assert (live.ask()["mode"], len(live.units.writes)) == ("shadow", writes)
        assert "orders-lost" in live.alarms()
    live.ask("set_mode", mode="control")
    live.warm_up(185).wait(lambda: not live.alarms())


def test_a_hold_an_override_and_a_mute_follow_their_equipment_through_renames(live):
    live.start_warm().ask("hold", crac="crac-1", reason="belts", hours=None)
    live.ask("mute", sensor="a01/2", reason="loose", hours=None)
    live.units.set("holding", 2, 170)
    live.reach([180, 90, 170, 90]).alarm("override", "crac-2")
    writes = len(live.units.writes)

    def shown():
        status = live.wait_polls().ask()
        return {crac["name"]: crac["state"] for crac in status["cracs"]}, list(status["mutes"])

    live.rename("cracs", "crac-1", "north")
    live.rename("racks", "a01", "b01")
    live.reload()
    assert shown() == ({"north": "on hold", "crac-2": "overridden"}, ["b01/2"])
    live.stop()
    live.rename("cracs", "crac-2", "crac-1")
    live.rename("racks", "b01", "c01")
    live.start()
    assert shown() == ({"north": "on hold", "crac-1": "overridden"}, ["c01/2"])
    assert len(live.units.writes) == writes


def test_a_restart_earns_no_new_step(live):
    live.start(control_interval_s=300).reach([185, 85, 185, 85]).wait_polls(4).kill()
    live.start().wait(lambda: live.unit("crac-1")["setpoints"]["temperature"]["proposed"])
    assert max(live.wait_polls().written(0)) == 185


def test_a_restart_earns_no_new_writes(live):
    live.site["limits"]["writes_per_day"] = 2
    live.start().reach([190, 80, 190, 80]).stop()
    live.start().wait(lambda: live.unit("crac-1")["setpoints"]["temperature"]["proposed"])
    assert live.wait_polls().written(0) == [185, 190, 180]


def test_a_mute_that_a_new_address_ends_says_so(live):
    live.start().ask("mute", sensor="a01/2", reason="loose", hours=None)
    live.site["devices"]["racks"]["host"] = "localhost"
    live.reload().alarm("mute-ended", "a01/2")
    live.ask("mute", sensor="a01/2", reason="still loose", hours=None)
    live.wait(lambda: "mute-ended" not in live.alarms())


def test_a_group_is_not_said_to_be_resumed_while_a_unit_holds_it(live):
    fans = [crac.pop("fan_setpoint") for crac in live.site["cracs"].values()]
    live.start(groups={"fans": {"units": ["crac-1", "crac-2"], "device": "units", "fan_setpoint": fans[0]}})
    live.ask("hold", crac="crac-2", reason="belts", hours=None)
    assert "stays on hold for as long as its units are. Resume crac-2." in live.command("resume", "fans").stderr
    assert live.command("resume", "crac-2").returncode == 0


def test_a_hold_that_loses_its_unit_says_so_until_it_is_resumed(live):
    live.start().ask("hold", crac="crac-2", reason="belts", hours=None)
    live.rename("cracs", "crac-2", "north")
    live.own_card(live.site["cracs"]["north"])
    live.reload().alarm("hold-ended", "crac-2")
    live.ask("resume", crac="crac-2")
    live.wait(lambda: "hold-ended" not in live.alarms())
