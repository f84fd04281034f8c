"""The page in real Chromium."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from coolward.daemon.events import Alarm, Steered, Writing, Written
from coolward.plugins import Kind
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
    page.goto(daemon.url)
    expect(page.locator("#safety")).to_contain_text("Partly unread")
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
    daemon.hall.unconfirmed = {"crac-2": "no reply"}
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
    expect(page.locator("dialog li")).to_have_text(["crac-2no replyNot confirmed", "crac-1Confirmed"])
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
        daemon.hall.state.alarms = [Alarm("hot", MARKUP, "warning", MARKUP, MARKUP, MARKUP)]
        daemon.hall.state.cracs[-1].state = "overridden"
        daemon.tell(Steered(EPOCH, MARKUP, MARKUP))
        page.goto(f"{daemon.url}#token={daemon.token}")
        page.get_by_role("button", name="People").click()
        expect(page.locator("#entries")).to_contain_text(MARKUP)
        expect(page.locator(".cell")).to_have_count(2000)
        expect(page.locator("main img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.url == daemon.url
        page.get_by_role("button", name="Resume").click()
        confirm(page, "Resume")
        expect(page.locator("#unit-count")).to_have_text("100 steered")
