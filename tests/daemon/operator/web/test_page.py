"""The page in real Chromium."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from coolward.daemon.events import Alarm, Steered, Writing, Written
from coolward.daemon.operator.status import Order
from coolward.plugins import Kind, Quality
from support.operator import ALARM, EPOCH, make_installation, make_poll, make_site, make_snapshot
from support.served import served
from support.shared import missing_peer

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or missing_peer("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    page = browser.new_page()
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def confirm(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def sign_in(page, daemon):
    page.goto(f"{daemon.url}#token={daemon.token}")


def test_the_hall_at_a_glance_in_either_scale(tmp_path, page):
    site = make_site()
    tariff = {"price_per_kwh": 0.25, "currency": "EUR", "co2_kg_per_kwh": 0.3}
    with served(make_installation(tmp_path, tariff=tariff)) as daemon:
        daemon.tell(*(make_poll(site, 20 * n) for n in range(1, 181)))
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
        expect(page.locator("#saving")).to_contain_text(re.compile(r"estimated35 %24\.1 kW.*24\.1 kWh.*6\.0\d EUR"))
        expect(page.locator("#charts svg")).to_have_count(4)
        expect(page.get_by_role("article", name="crac-1")).to_contain_text("Proposed 22.0 °C · one step at a time")
        expect(page.locator(".banner")).to_have_count(0)
        expect(page.locator("#safety")).to_contain_text("If one unit stops, a, b, c, d and 2 more may overheat.")
        expect(page.locator("#rack p")).to_contain_text(["in case a unit stops: r2", "unsure: 2 racks"])
        page.locator(".cell").nth(1).click()
        expect(page.locator("#rack")).to_contain_text("Cooled bycrac-275 %crac-125 %")

        page.get_by_role("button", name="°F").click()
        expect(page.locator("#safety")).to_contain_text("71.6 °Fhottest inlet9.0 °Fleast headroom")
        expect(page.locator("#entries")).to_contain_text("67.1 °F → 68.0 °F")
        expect(page.locator("#control")).to_contain_text("9.0 °F to spare")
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
    expect(page.locator(".banner").first).to_contain_text("Connection lost")
    expect(page.locator("#policy")).to_be_disabled()


def test_steering_asks_for_the_token_and_confirms_each_unit(daemon, page):
    page.goto(daemon.url)
    page.get_by_role("article", name="crac-2").get_by_role("button", name="Hold").click()
    page.get_by_label("Reason").fill("new filters")
    confirm(page, "Hold")
    page.get_by_label("Token").fill("wrong")
    confirm(page, "Sign in")
    expect(page.get_by_role("dialog")).to_contain_text("was refused")
    page.get_by_label("Token").fill(daemon.token)
    page.get_by_label("Your name").fill("night shift")
    confirm(page, "Sign in")
    expect(page.get_by_role("dialog")).to_contain_text("crac-2 is on holdConfirmed")
    confirm(page, "Close")
    page.get_by_role("button", name="Resume").click()
    confirm(page, "Resume")
    expect(page.get_by_role("article", name="crac-2")).to_contain_text("Steered")
    page.get_by_label("Policy").select_option("mpc")
    confirm(page, "Switch")
    expect(page.locator("#in-control")).to_contain_text("mpc")
    page.locator("#hand-back").click()
    confirm(page, "Cancel")
    page.locator("#hand-back").click()
    confirm(page, "Hand back")
    expect(page.get_by_role("dialog")).to_contain_text("Every unit confirmed")
    who = "night shift (HTTP from 127.0.0.1)"
    assert daemon.hall.orders == [
        ("hold", "crac-2", "new filters", 4, who),
        ("resume", "crac-2", who),
        ("policy", "mpc", {}, who),
        ("mode", "shadow", who),
    ]


def test_on_a_phone_two_thousand_racks_fit_and_names_stay_text(tmp_path, page):
    site = make_site([MARKUP * 5, *map(str, range(1999))], cracs=100)
    page.set_viewport_size({"width": 360, "height": 740})
    with served(make_installation(tmp_path, site)) as daemon:
        daemon.hall.state.site = daemon.hall.state.reason = MARKUP
        daemon.hall.state.alarms = [Alarm("hot", MARKUP, "warning", MARKUP, MARKUP, MARKUP, EPOCH, (MARKUP,))]
        daemon.hall.state.mutes = {MARKUP: Order(reason=MARKUP, who=MARKUP, until=None)}
        daemon.hall.state.cracs[-1].state = "overridden"
        daemon.tell(Steered(EPOCH, MARKUP, MARKUP))
        sign_in(page, daemon)
        page.get_by_role("button", name="People").click()
        expect(page.locator("#entries")).to_contain_text(MARKUP)
        expect(page.locator(".cell")).to_have_count(2000)
        expect(page.locator("main img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.url == daemon.url
        page.get_by_role("button", name="Resume").click()
        confirm(page, "Resume")
        expect(page.locator("#unit-count")).to_have_text("100 steered")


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
    page.locator(".cell").nth(1).click()
    expect(page.locator(".inlet").nth(1)).to_contain_text("frozen23.5 °C")
    expect(page.locator("#rack")).to_contain_text("Headroomnot known")


def test_muting_from_a_rack_an_alarm_and_a_unit(daemon, page):
    def mute(button, reason, **choices):
        page.get_by_role("button", name=button, exact=True).click()
        page.get_by_label("Reason").fill(reason)
        for name, choice in choices.items():
            page.locator(f"dialog [name={name}]").select_option(choice)
        confirm(page, "Mute")
        expect(page.locator("#mutes")).to_contain_text(reason)

    daemon.hall.state.alarms = [Alarm("sensor-frozen", "r2/3", "warning", "", "", "")]
    sign_in(page, daemon)
    page.locator(".cell").first.click()
    mute("Mute r0", "emptied", hours="Until unmuted")
    expect(page.locator(".cell.silenced:not(.blind)")).to_have_text("r0–muted")
    mute("Mute r2/3", "flat battery")
    mute("Mute a sensor of crac-2", "rewired", sensor="crac-2/return")
    who = "HTTP from 127.0.0.1"
    until = re.compile(rf"flat battery · {who} · until 1\d Jan")
    expect(page.locator("#mutes p")).to_have_text(
        [until, re.compile("rewired"), f"r0: emptied · {who} · until unmuted"]
    )
    page.locator("#mutes").get_by_role("button", name="Unmute r0").click()
    confirm(page, "Unmute")
    expect(page.locator("#mutes li")).to_have_count(2)
    daemon.hall.unsaved = "the disk is full"
    mute("Mute r0/2", "loose")
    expect(page.get_by_role("dialog", name="Done, but not saved")).to_contain_text("the disk is full")
    assert [order[:-1] for order in daemon.hall.orders] == [
        ("mute", "r0", "emptied", None),
        ("mute", "r2/3", "flat battery", 4),
        ("mute", "crac-2/return", "rewired", 4),
        ("unmute", "r0"),
        ("mute", "r0/2", "loose", 4),
    ]


def test_many_alarms_fold_with_the_critical_ones_first(daemon, page):
    kinds = dict.fromkeys(["hot", "humidity", "battery-low", "override"], "warning") | {"emergency": "critical"}
    daemon.hall.state.alarms = [
        Alarm(code, f"r{n}", severity, f"{code} at r{n}", "did", "to do", EPOCH, (f"r{n}",))
        for code, severity in kinds.items()
        for n in range(12)
    ]
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(daemon.url)
    cards = page.locator(".alarm")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text(re.compile(r"Critical · since 1\d Jan.*emergency at r0.*12 racks: r0, r1"))
    page.get_by_role("button", name="Show 24 more warnings").click()
    expect(cards).to_have_count(5)
    cards.first.get_by_role("button", name="Show 11 more like it").click()
    expect(cards.nth(11)).to_contain_text(re.compile("emergency at r11.*1 rack: r11"))


def test_a_hold_shows_whether_its_hand_back_was_confirmed(daemon, page):
    daemon.hall.unconfirmed = {"crac-1": "no reply"}
    sign_in(page, daemon)
    card = page.get_by_role("article", name="crac-1")
    card.get_by_role("button", name="Hold").click()
    page.get_by_label("Reason").fill("new filters")
    confirm(page, "Hold")
    expect(page.get_by_role("dialog")).to_contain_text("crac-1 is not handed back yet")
    expect(card).to_contain_text(re.compile("ReturningResume.*is not confirmed"))
    daemon.hall.state.cracs[0].state = "on hold"
    expect(card).to_contain_text(re.compile("On holdResume.*Confirmed"))


@pytest.mark.parametrize("trouble", [None, "unconfirmed", "unsaved"])
def test_a_hand_back_lists_every_unit_with_its_values(tmp_path, page, trouble):
    with served(make_installation(tmp_path, make_site(cracs=3))) as daemon:
        _, theirs, on_hold = daemon.hall.state.cracs
        theirs.state, theirs.summary, on_hold.state = "overridden", "supply 24 °C (theirs)", "on hold"
        daemon.hall.unconfirmed = {"crac-1": "no reply"} if trouble else {}
        daemon.hall.unsaved = trouble == "unsaved" and "the disk is full"
        sign_in(page, daemon)
        page.locator("#hand-back").click()
        confirm(page, "Hand back")
        if trouble == "unsaved":
            page.get_by_role("dialog", name="Done, but not saved").get_by_role("button").click()
        others = ["crac-2supply 24 °C (theirs)Overridden", "crac-3supply 18 °C (the fallback)On hold"]
        why = "no reply" if trouble == "unconfirmed" else ""
        first = f"crac-1{why}supply 18 °C (the fallback){'Not confirmed' if trouble else 'Confirmed'}"
        expect(page.locator("dialog li")).to_have_text([first, *others] if trouble else [*others, first])
        expect(page.get_by_role("dialog")).not_to_contain_text("Every unit confirmed")
