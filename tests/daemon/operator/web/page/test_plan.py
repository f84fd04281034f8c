import re
from itertools import combinations

from playwright.sync_api import expect

from coolward.daemon.events import Alarm, Steered
from coolward.daemon.operator.status import Order
from coolward.plugins import Rack, Site
from support.browser import button, cell, confirm, on_a_phone, sign_in, touch
from support.operator import EPOCH, make_installation, make_site
from support.served import served

MARKUP = "<img src=x onerror=alert(1)>"
BOXES = "cells => Object.fromEntries(cells.map((cell) => [cell.value, cell.getBoundingClientRect().toJSON()]))"


def placed_site():
    """Two rows between two units, with a rack that has no sensor, one far away, one on another and one nowhere."""
    places = {f"{row}{n}": (2 + 0.6 * n, y) for row, y in (("A", 0), ("B", 2.4)) for n in range(4)}
    places |= {"far": (1800, 0), "twin": places["A0"], "loose": None}
    site = make_site([f"FRA2-DH3-CAGE07-{name}" for name in places])
    racks = [rack.model_copy(update={"at_m": at_m}) for rack, at_m in zip(site.racks, places.values(), strict=True)]
    cracs = [crac.model_copy(update={"at_m": (x, 0)}) for crac, x in zip(site.cracs, (0, 6), strict=True)]
    empty = Rack(name="FRA2-DH3-CAGE07-A4", inlets=0, redline_c=27, at_m=(4.4, 0), tenant="acme")
    return Site(name="hall", cracs=cracs, racks=racks, unsensed_racks=[empty])


def test_racks_stand_in_their_places_with_readable_names_and_guesses_look_like_guesses(tmp_path, page):
    def rack(name):
        return cell(page, f"FRA2-DH3-CAGE07-{name}")

    with served(make_installation(tmp_path, placed_site())) as daemon:
        influence = {
            "A1": {"crac-1": 0.9, "crac-2": 0.1},
            "A2": {"crac-2": 0.8},
            "loose": {"crac-1": 0.5, "crac-2": 0.5},
        }
        daemon.hall.state.details = {
            "influence": {f"FRA2-DH3-CAGE07-{name}": shares for name, shares in influence.items()},
            "guessed_racks": ["FRA2-DH3-CAGE07-A2"],
        }
        page.goto(daemon.url)
        expect(rack("A4")).to_have_text("A4–no sensor")
        expect(page.locator("#pointed")).to_have_text("The racks are FRA2-DH3-CAGE07-…")
        box = {name.rpartition("7-")[2]: own for name, own in page.locator(".cell").evaluate_all(BOXES).items()}
        row = ["crac-1", "A0", "A1", "A2", "A3", "A4", "crac-2", "far"]
        assert sorted(row, key=lambda name: box[name]["x"]) == row
        assert box["B1"]["x"] == box["A1"]["x"]
        assert box["B1"]["y"] < box["A1"]["y"] == box["crac-1"]["y"] < box["twin"]["y"]
        for a, b in combinations(box.values(), 2):
            assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]

        button(page, "Cooled by").click()
        for name, words in {
            "A1": "90 % from crac-1",
            "A2": "crac-2, a guess: the policy is still learning",
            "A4": "crac-2, a guess: it is only the nearest unit",
            "loose": "not known yet",
        }.items():
            expect(rack(name)).to_have_accessible_name(re.compile(words))
        expect(page.locator(".cell.blind")).to_have_count(0)

        rack("A0").focus()
        for key in ("ArrowUp", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_role("region", name="Cooled by")).to_contain_text(re.compile("A guess.*crac-2perhaps 80 %"))
        page.keyboard.press("Escape")
        expect(rack("A2")).to_be_focused()
        expect(page.locator('.cell[tabindex="0"]')).to_have_count(1)

        page.keyboard.press("/")
        page.keyboard.type("ACME")
        page.keyboard.press("Enter")
        expect(page.locator("#details")).to_contain_text(re.compile("CAGE07-A4.*acme.*It has no inlet sensor", re.S))
        page.reload()
        expect(page.locator("#details-name")).to_have_text("FRA2-DH3-CAGE07-A4")


@on_a_phone
def test_among_two_thousand_racks_one_is_found_and_names_stay_text(tmp_path, page):
    names = [f"DH3-ROW{n // 40:02}-R{n % 40:02}" for n in range(1999)]
    site = make_site([MARKUP * 5, *names], cracs=100)
    with served(make_installation(tmp_path, site)) as daemon:
        daemon.hall.state.site = daemon.hall.state.reason = MARKUP
        daemon.hall.state.alarms = [Alarm("hot", MARKUP, "warning", MARKUP, MARKUP, MARKUP, EPOCH, (MARKUP,))]
        daemon.hall.state.mutes = {MARKUP: Order(reason=MARKUP, who=MARKUP, until=None)}
        daemon.hall.state.cracs[-1].state = "overridden"
        daemon.tell(Steered(EPOCH, MARKUP, MARKUP))
        sign_in(page, daemon)
        expect(page.locator("#entries")).to_contain_text(MARKUP)
        expect(page.locator(".cell")).to_have_count(2100)
        assert page.url == daemon.url
        page.locator("[name=resume]").tap()
        confirm(page, "Resume")
        expect(page.locator("#unit-count")).to_have_text("100 steered")

        page.locator("#viewport").scroll_into_view_if_needed()
        box, before = page.locator("#viewport").bounding_box(), cell(page, names[0]).bounding_box()
        y = box["y"] + box["height"] / 2
        touch(page, *([(180 - apart, y), (180 + apart, y)] for apart in (30, 60, 90)))
        assert cell(page, names[0]).bounding_box()["width"] > 2 * before["width"]

        page.locator("#query").fill("row7 r3")
        page.locator("#found button").first.tap()
        expect(page.locator("#details-name")).to_have_text("DH3-ROW07-R03")
        page.locator("[name=on-plan]").tap()
        expect(cell(page, "DH3-ROW07-R03")).to_be_in_viewport()
        expect(cell(page, "DH3-ROW07-R03")).to_contain_text("07-R0322.0")

        page.locator("#query").fill("onerror")
        page.keyboard.press("Enter")
        expect(page.locator("#details-name")).to_have_text(MARKUP * 5)
        expect(page.locator("img")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.go_back()
        expect(page.locator("#details")).to_be_hidden()
