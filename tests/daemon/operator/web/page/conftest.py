"""The page in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import DESKTOP
from support.shared import missing_peer

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or missing_peer("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def screen():
    return DESKTOP


@pytest.fixture
def page(browser, screen):
    page = browser.new_page(**screen, timezone_id="Pacific/Honolulu")
    problems = []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []
