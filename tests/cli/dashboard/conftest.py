"""A browser for each module that asks for one. Playwright runs an event loop, so it must not outlast the module."""

import re

import browsers
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    program = browsers.program(browsers.CHROMIUM_SHELL + browsers.CHROMIUM)
    return playwright.chromium.launch(executable_path=program, args=browsers.NO_BACKGROUND_NETWORKING)


@pytest.fixture
def page(browser, client):
    """A page that is let in, and that fails its test on a script error, a policy violation or an outside request."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.request.get(client.url, max_redirects=0)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on(
            "request", lambda request: re.match(r"https?://(?!127\.0\.0\.1:)", request.url) and faults.append(request)
        )
        yield page
    assert faults == []
