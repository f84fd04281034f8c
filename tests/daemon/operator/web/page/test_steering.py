import asyncio
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.events import Alarm
from coolward.daemon.operator.web.tokens import editing_named, named_token
from support.browser import button, cell, confirm, on_a_phone, sign_in
from support.operator import make_installation, make_site
from support.served import served


def make_token(state_dir, name, role):
    with editing_named(state_dir) as tokens:
        tokens[name] = named_token(f"secret-of-{name}", role)
    return f"secret-of-{name}"


def test_steering_asks_for_the_token_and_confirms_each_unit(daemon, page):
    page.goto(daemon.url)
    page.get_by_role("article", name="crac-2").get_by_role("button", name="Hold").click()
    page.get_by_label("Reason").fill("new filters")
    confirm(page, "Hold")
    page.get_by_label("Token").fill("wrong")
    confirm(page, "Sign in")
    expect(page.get_by_role("dialog")).to_contain_text("was refused")
    page.get_by_label("Token").fill(make_token(daemon.installation.state_dir, "ada", "steering"))
    confirm(page, "Sign in")
    expect(page.get_by_role("dialog")).to_contain_text("crac-2 is on holdConfirmed")
    confirm(page, "Close")
    page.get_by_role("button", name="Resume").click()
    confirm(page, "Resume")
    expect(page.get_by_role("article", name="crac-2")).to_contain_text("Steered")
    button(page, "Change policy…").click()
    page.get_by_role("combobox", name="Policy").select_option("mpc")
    confirm(page, "Switch")
    expect(page.locator("#in-control")).to_contain_text("mpc")
    page.locator("#hand-back").click()
    confirm(page, "Cancel")
    page.locator("#hand-back").click()
    confirm(page, "Hand back")
    expect(page.get_by_role("dialog")).to_contain_text("Every unit confirmed")
    confirm(page, "Close")
    expect(page.locator("#session")).to_have_text("Signed in: adaSign out")
    button(page, "Sign out").click()
    expect(page.locator("#session")).to_have_text("Sign in")
    assert page.evaluate("JSON.stringify([sessionStorage, localStorage])") == "[{},{}]"
    who = "ada (signed in, HTTP from 127.0.0.1)"
    assert daemon.hall.orders == [
        ("hold", "crac-2", "new filters", 4, who),
        ("resume", "crac-2", who),
        ("policy", "mpc", {}, who),
        ("mode", "shadow", who),
    ]


@on_a_phone
def test_a_read_only_token_opens_a_private_page_until_it_is_revoked(tmp_path, page):
    secret = make_token(tmp_path, "wall", "read-only")
    with served(make_installation(tmp_path, http={"listen": "127.0.0.1:0", "hosts": ["gateway.test"]})) as daemon:
        page.goto(daemon.url)
        confirm(page, "Cancel")
        expect(page.locator(".banner")).to_contain_text("Signed out")
        button(page, "Sign in").click()
        page.get_by_label("Token").fill(secret)
        confirm(page, "Sign in")
        expect(page.locator("#session")).to_contain_text("wallRead-only")
        cell(page, "r0").tap()
        expect(button(page, "Mute r0/1")).to_be_disabled()
        expect(page.locator(".steers:enabled")).to_have_count(0)
        with editing_named(tmp_path) as tokens:
            tokens.clear()
        expect(page.get_by_role("dialog", name="Sign in")).to_be_visible()
        expect(page.locator(".cell")).to_have_count(0)


def test_a_stale_dialog_leaves_another_persons_hold_and_a_failed_policy_is_picked_again(tmp_path, page):
    installation = replace(make_installation(tmp_path), policy=PolicyChoice("mpc", {"learn_hours": 2}))
    with served(installation) as daemon, daemon.client(daemon.token) as other:
        daemon.hall.state.chosen_policy = "mpc"
        sign_in(page, daemon)
        button(page.get_by_role("article", name="crac-1"), "Hold").click()
        page.get_by_label("Reason").fill("mine")
        other.post("/api/hold", json={"crac": "crac-1", "reason": "belt change", "who": "bo"})
        confirm(page, "Hold")
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("bo .* has put crac-1 on hold: belt change"))
        confirm(page, "Close")

        button(page, "Change policy…").click()
        for policy, options in (("fixed", "its default options"), ("mpc", "the site file's options: learn_hours")):
            page.get_by_role("combobox", name="Policy").select_option(policy)
            expect(page.get_by_role("dialog")).to_contain_text(options)
        confirm(page, "Switch")
        expect(page.locator("#in-control .headline")).to_contain_text("mpc")
        assert [order[:3] for order in daemon.hall.orders] == [("hold", "crac-1", "belt change"), ("policy", "mpc", {})]


def test_a_slow_hand_back_shows_which_unit_it_waits_for(daemon, page):
    answered, set_mode = asyncio.Event(), daemon.hall.set_mode

    async def with_a_hung_unit(mode, who):
        daemon.hall.state.cracs[0].state, daemon.hall.state.cracs[1].state = "free", "returning"
        await answered.wait()
        return await set_mode(mode, who)

    daemon.hall.set_mode = with_a_hung_unit
    sign_in(page, daemon)
    page.locator("#hand-back").click()
    confirm(page, "Hand back")
    expect(page.get_by_role("dialog")).to_contain_text("1 of 2 units are not held. Waiting for crac-2.")
    daemon.loop.call_soon_threadsafe(answered.set)
    expect(page.locator("dialog h2")).to_have_text(["1 unit did not confirm"])


def test_muting_from_a_rack_an_alarm_and_a_unit(daemon, page):
    def mute(label, reason, **choices):
        button(page, label).click()
        page.get_by_label("Reason").fill(reason)
        for name, choice in choices.items():
            page.locator(f"dialog [name={name}]").select_option(choice)
        confirm(page, "Mute")
        expect(page.locator("#mutes")).to_contain_text(reason)

    daemon.hall.state.alarms = [Alarm("sensor-frozen", "r2/3", "warning", "", "", "")]
    sign_in(page, daemon)
    cell(page, "r0").click()
    mute("Mute r0", "emptied", hours="Until unmuted")
    expect(page.locator(".cell.silenced:not(.blind)")).to_have_text("r0–muted")
    page.keyboard.press("Escape")
    mute("Mute r2/3", "flat battery")
    cell(page, "crac-2").click()
    mute("Mute crac-2/return", "rewired")
    button(page, "Close").click()
    who = "HTTP from 127.0.0.1"
    until = re.compile(rf"flat battery · {who} · until 1\d Jan")
    expect(page.locator("#mutes p")).to_have_text(
        [until, re.compile("rewired"), f"r0: emptied · {who} · until unmuted"]
    )
    page.locator("#mutes").get_by_role("button", name="Unmute r0").click()
    confirm(page, "Unmute")
    expect(page.locator("#mutes li")).to_have_count(2)
    daemon.hall.unsaved = "the disk is full"
    cell(page, "r0").click()
    mute("Mute r0/2", "loose")
    expect(page.get_by_role("dialog", name="Done, but not saved")).to_contain_text("the disk is full")
    assert [order[:-1] for order in daemon.hall.orders] == [
        ("mute", "r0", "emptied", None),
        ("mute", "r2/3", "flat battery", 4),
        ("mute", "crac-2/return", "rewired", 4),
        ("unmute", "r0"),
        ("mute", "r0/2", "loose", 4),
    ]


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
