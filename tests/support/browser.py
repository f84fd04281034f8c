"""What the tests of the page share."""

import pytest

DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}

on_a_phone = pytest.mark.parametrize("screen", [PHONE], ids=["phone"])
on_both_screens = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def confirm(page, action):
    button(page.get_by_role("dialog"), action).click()


def sign_in(page, daemon):
    page.goto(f"{daemon.url}#token={daemon.token}")


def cell(page, name):
    return page.locator(f'.cell[value="{name}"]')


def touch(page, *moves):
    """Each move is where every finger then is."""
    devtools = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(moves) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moves, []], strict=True):
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in fingers]})
