import re
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from coolward.daemon.events import Alarm, Writing, Written
from coolward.plugins import Kind, Quality
from support.browser import button, cell, on_a_phone, on_both_screens
from support.operator import ALARM, EPOCH, make_installation, make_poll, make_site, make_snapshot
from support.served import served


def test_the_hall_at_a_glance_in_either_scale(tmp_path, page):
    site = make_site(poll_interval_s=20)
    tariff = {"price_per_kwh": 0.25, "currency": "EUR", "co2_kg_per_kwh": 0.3}
    with served(make_installation(tmp_path, site, tariff=tariff, time_zone="Asia/Tokyo")) as daemon:
        daemon.tell(*(make_poll(site, 20 * n, cooling_kw=40.0) for n in range(1, 181)))
        daemon.tell(Writing(EPOCH, "a", "crac-1", Kind.TEMPERATURE, 19.5, 20, "trim"), Written(EPOCH, "a", 20, None))
        daemon.hall.state.details = {
            "influence": {"r1": {"crac-1": 0.25, "crac-2": 0.75}},
            "unprotected_racks": list("abcdef"),
            "reserve_racks": ["r2"],
            "unsure_racks": 2,
            "binding_racks": "a plugin's own idea",
        }
        page.goto(daemon.url)
        expect(page.locator("#safety")).to_contain_text("Safe")
        expect(page.locator("#about")).to_contain_text("15 Jan, 18:00 Asia/Tokyo")
        expect(page.locator("#saving")).to_contain_text(
            re.compile(r"estimated\d+ %.*likely [\d.]+ to [\d.]+ kW.* kWhsaved today, likely .* EURworth")
        )
        today = r"1\.0 h recordedCooling40\.0 kWhmetered10\.00 EUR · 12\.0 kg CO₂IT.*estimated.*Saved.*estimatedlikely"
        expect(page.locator("#energy article")).to_contain_text([re.compile(today)] * 4)
        expect(page.get_by_role("article", name="This week")).to_contain_text("since 11 Jan")
        expect(page.locator("#trends canvas")).to_have_count(4)
        expect(page.get_by_role("article", name="crac-1")).to_contain_text("Proposed 22.0 °C · one step at a time")
        expect(page.locator(".banner")).to_have_count(0)
        expect(page.locator("#safety")).to_contain_text("If one unit stops, a, b, c, d and 2 more may overheat.")
        expect(page.locator("#ranking p")).to_contain_text(["in case a unit stops: r2", "unsure: 2 racks"])
        cell(page, "r1").click()
        expect(page.locator("#details")).to_contain_text("Cooled bycrac-275 %crac-125 %")

        page.get_by_role("button", name="°F").click()
        expect(page.locator("#safety")).to_contain_text("71.6 °Fhottest inletr09.0 °Fleast headroom")
        expect(page.locator("#entries")).to_contain_text("67.1 °F → 68.0 °F")
        expect(page.locator("#control")).to_contain_text("9.0 °F to spare")
        expect(page.locator("#trends")).to_contain_text("Redline 80.6")
        expect(page.locator("main")).not_to_contain_text("°C")


def test_trouble_shadow_simulation_and_a_lost_connection_are_each_shown(daemon, page):
    state = daemon.hall.state
    daemon.hall.snapshot = make_snapshot(make_site(), inlet_c=[[22], [22], [np.nan]])
    state.safety, state.summary, state.racks_read = "unsure", "The readings of r2 are missing.", 2
    page.goto(daemon.url)
    expect(page.locator("#safety")).to_contain_text(re.compile("Unsure.*r2 are missing.*2 of 3racks read"))
    expect(page.locator(".cell.blind")).to_have_count(1)

    daemon.hall.snapshot = make_snapshot(make_site(), inlet_c=[[22], [30], [22]])
    state.safety, state.alarms, state.mode, state.simulated = "emergency", [ALARM], "shadow", "paper"
    expect(page.locator(".banner b")).to_have_text(["Simulation", "Shadow mode"])
    expect(page.locator(".cell.over")).to_contain_text("3.0 over")
    expect(page.locator(".alarm p")).to_contain_text([ALARM.happened, ALARM.did, ALARM.to_do])
    expect(page.locator("#saving")).to_contain_text("None")
    expect(page).to_have_title(re.compile("^Emergency"))

    daemon.stop()
    expect(page.locator(".banner b")).to_have_text(["Connection lost", "Simulation"])
    expect(page.locator(".banner").first).to_contain_text("The simulation has ended")
    expect(page.locator("#policy")).to_be_disabled()


def test_it_claims_no_control_cooling_saving_or_safety_that_it_lacks(daemon, page):
    state = daemon.hall.state
    state.details = {"predicted_saving_kw": 12}
    state.safety, state.alarms = "hot", [replace(ALARM, did="Still warmer than the fallback: crac-1.")]
    page.goto(daemon.url)
    expect(page.locator("#in-control")).to_have_text("In controlThe guardStill warmer than the fallback: crac-1.")

    state.cracs[0].state, state.cracs[1].state = "overridden", "not controlled"
    state.safety, state.alarms, state.can_steer = "critical", [], 0
    expect(page.locator("#in-control")).to_contain_text("The unitscoolward can write to nothing")
    expect(page.locator("#safety")).to_contain_text("At risk")
    expect(page.locator("#saving .headline")).to_have_text("None")

    state.mode, state.safety, state.poll_age_s = "shadow", "safe", 60
    expect(page.locator("#safety .headline")).to_contain_text("Unknown")
    expect(page.locator("#saving .muted")).to_have_text("Shadow mode changes nothing.")


def test_old_and_distrusted_readings_do_not_look_live(daemon, page):
    daemon.hall.snapshot = make_snapshot(make_site(), inlet_c=[[24, 22, 22], [22, np.nan, 22], [22, 22, 22]])
    daemon.hall.doubt("r0", Quality.LATE)
    daemon.hall.doubt("r1/2", Quality.FROZEN, 23.5)
    daemon.hall.doubt("crac-1/supply", Quality.SUSPECT)
    page.goto(daemon.url)
    expect(page.locator(".cell.doubted")).to_have_text(["r024.0old", "r122.0frozen"])
    expect(page.locator("#safety")).to_contain_text("hottest inlet, old")
    expect(page.get_by_role("article", name="crac-1")).to_contain_text("Supply 20.0 °C (suspect)")
    cell(page, "r1").click()
    expect(page.locator(".sensor").nth(1)).to_contain_text("frozen23.5 °C")
    expect(page.locator("#details")).to_contain_text("Headroomnot known")


@on_a_phone
def test_many_alarms_fold_with_the_critical_ones_first(daemon, page):
    kinds = dict.fromkeys(["hot", "humidity", "battery-low", "override"], "warning") | {"emergency": "critical"}
    daemon.hall.state.alarms = [
        Alarm(code, f"r{n}", severity, f"{code} at r{n}", "did", "to do", EPOCH, (f"r{n}",))
        for code, severity in kinds.items()
        for n in range(12)
    ]
    page.goto(daemon.url)
    cards = page.locator(".alarm")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text(re.compile(r"Critical · since 1\d Jan.*emergency at r0.*12 racks: r0, r1"))
    page.get_by_role("button", name="Show 24 more warnings").click()
    expect(cards).to_have_count(5)
    cards.first.get_by_role("button", name="Show 11 more like it").click()
    expect(cards.nth(11)).to_contain_text(re.compile("emergency at r11.*1 rack: r11"))


@on_both_screens
def test_on_a_bad_night_the_worst_is_named_on_the_first_screen_and_failing_units_look_it(tmp_path, page):
    site = make_site([f"FRA2-DH3-C{n:02}" for n in range(12)], cracs=30)
    lost = [
        Alarm("not-following", f"crac-{n}", "critical", f"crac-{n} has lost cooling.", "", "") for n in range(17, 31)
    ]
    with served(make_installation(tmp_path, site)) as daemon:
        state = daemon.hall.state
        daemon.hall.snapshot = make_snapshot(site, inlet_c=[[np.nan]] * 9 + [[25], [38], [22]])
        state.alarms = [Alarm("battery-low", "FRA2-DH3-C01/1", "warning", "Low.", "", ""), *lost]
        state.alarms.append(Alarm("emergency", "FRA2-DH3-C10", "critical", "Emergency: FRA2-DH3-C10 is hot.", "", ""))
        state.safety, state.summary, state.cracs[16].supply_c = "emergency", state.alarms[-1].happened, 41.8
        page.goto(daemon.url)
        notices = page.locator("#safety .notice")
        expect(notices).to_contain_text(["FRA2-DH3-C10 is hot.", "crac-17 has lost cooling. Also crac-18"])
        expect(page.locator("#safety .facts")).to_contain_text("38.0 °Chottest inletFRA2-DH3-C10")
        for part in (*notices.all(), page.locator("#safety .facts")):
            expect(part).to_be_in_viewport(ratio=1)

        first = page.locator("#units .unit.critical").first
        expect(first).to_contain_text(re.compile("crac-17Failing.*has lost cooling.*Supply 41.8 °C"))
        expect(page.locator("#units .unit.critical")).to_have_count(12)
        expect(page.locator("#more-units li")).to_have_text(["crac-29 Failing", "crac-30 Failing"])
        expect(page.locator(".cell.crac.critical")).to_have_count(14)
        assert first.bounding_box()["y"] < page.locator("#plan").bounding_box()["y"]
        expect(page.locator("#ranking ul").first.locator(".name")).to_have_text(
            [f"FRA2-DH3-C{n:02}" for n in (10, 9, 11)]
        )
        expect(page.locator("#ranking")).to_contain_text("9 racks unread")
        button(notices.last, notices.last.inner_text()).click()
        expect(page.get_by_role("region", name="Its alarms")).to_contain_text("crac-17 has lost cooling.")
