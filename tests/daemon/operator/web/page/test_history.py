import re

import numpy as np
from playwright.sync_api import expect

from coolward.daemon.events import Proposed, Steered, Writing
from coolward.daemon.guard.reasons import Reason
from coolward.plugins import Kind, Setpoints
from support.browser import PHONE, button, cell, on_both_screens, touch
from support.history import polls, record
from support.operator import EPOCH, make_installation, make_site
from support.served import served

HOUR = 3600


def moves(hours):
    """One write an hour to each unit, with its own reason. The first is at 09:00 in Berlin."""
    for hour in range(hours):
        at = EPOCH + hour * HOUR
        yield Proposed(at, "mpc", Setpoints(np.full(2, 20.0), reason=f"reason {hour}"), 1, False)
        yield from (Writing(at, "", f"crac-{n}", Kind.TEMPERATURE, 19, 20, Reason.POLICY) for n in (1, 2))


@on_both_screens
def test_a_drag_across_a_units_chart_finds_why_it_moved_ten_hours_ago(tmp_path, page, screen):
    site = make_site(poll_interval_s=300)
    record(tmp_path, [*polls(0, 20 * HOUR, site), *moves(20)], site)
    with served(make_installation(tmp_path, site, time_zone="Europe/Berlin")) as daemon:
        daemon.hall.state.at = EPOCH + 20 * HOUR
        page.goto(daemon.url)
        cell(page, "crac-2").click()
        expect(page.locator("#details .range")).to_have_text("15 Jan, 09:00 to 16 Jan, 05:00")
        chart = page.get_by_role("figure", name="Air")
        expect(chart).to_contain_text("Return 30.0Supply 20.0Setpoint 20.0")
        chart.scroll_into_view_if_needed()
        box = chart.locator(".u-over").bounding_box()
        start, end = ((box["x"] + box["width"] * hour / 20, box["y"] + 50) for hour in (9.5, 11.5))
        if screen is PHONE:
            touch(page, [start], [end])
        else:
            page.mouse.move(*start)
            page.mouse.down()
            page.mouse.move(*end, steps=3)
            page.mouse.up()
        events = [re.compile(rf"{9 + hour}:00:00crac-2.*mpc: reason {hour}") for hour in (11, 10)]
        expect(page.locator("#details-events li")).to_have_text(events)


def test_the_timeline_is_filtered_and_paged_and_a_failed_trend_is_not_left_on_show(tmp_path, page):
    site = make_site(poll_interval_s=300)
    site = site.model_copy(update={"racks": (site.racks[0].model_copy(update={"redline_c": 32}), *site.racks[1:])})
    people = [Steered(EPOCH + 60, f"{name} (command line)", "resumed crac-1") for name in ("ada", "bo")]
    record(tmp_path, [*polls(0, HOUR, site, inlet_c=[[30], [22], [26]]), *moves(19), *people], site)
    with served(make_installation(tmp_path, site, time_zone="Europe/Berlin")) as daemon:
        daemon.hall.state.at = EPOCH + 20 * HOUR
        page.goto(daemon.url)
        entries, filters = page.locator("#entries li"), page.locator("#filter")
        button(page, "Older").click()
        expect(entries.last).to_contain_text("reason 0")
        expect(entries).to_have_count(20)  # of exactly forty
        expect(button(page, "Older")).to_be_disabled()

        filters.get_by_label("Unit or rack").select_option("crac-1")
        filters.locator("[name=since]").fill("2027-01-15T09:01")
        filters.locator("[name=until]").fill("2027-01-15T10:00")
        expect(entries).to_contain_text(["10:00:00crac-1", "boResumed", "adaResumed"])
        expect(entries).to_have_count(3)
        filters.get_by_label("Person").select_option("ada")
        expect(entries).to_have_text(["15 Jan, 09:01:00adaResumed crac-1command line"])
        button(page, "Clear").click()
        expect(entries).to_have_count(20)

        trends = page.locator("#trends")
        expect(trends.get_by_role("figure", name="Temperatures")).not_to_contain_text("Redline")
        expect(trends.get_by_role("figure", name="Headroom")).to_contain_text("Least of any rack 1.0")
        page.route("**/api/trend*", lambda route: route.abort())
        button(trends, "Week").click()
        expect(trends).to_contain_text("History cannot be shown")
        expect(trends.locator("canvas")).to_have_count(0)
