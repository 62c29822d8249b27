"""Fixtures that open pages in Chromium."""

import shutil
from pathlib import Path

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LAPTOP, PHONE, SMALL_PHONE, PHONE_ON_ITS_SIDE = 1366, 390, 360, 640
HEIGHTS = {LAPTOP: 650, PHONE: 664, SMALL_PHONE: 640, PHONE_ON_ITS_SIDE: 360}  # what the browser's own bars leave


# Not for the whole session, since Playwright keeps an event loop running in the tests' thread.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Opens a file or a server's address. A console message, a dialog or a request to elsewhere fails the test."""
    contexts, trouble = [], []

    def open_page(where, width=LAPTOP, theme="light"):
        served = str(where).startswith("http://")
        address = where if served else Path(where).absolute().as_uri()
        home = "/".join(address.split("/")[:3]) + "/" if served else address
        context = chromium.new_context(
            offline=not served,
            viewport={"width": width, "height": HEIGHTS[width]},
            has_touch=width < LAPTOP,
            color_scheme=theme,
            reduced_motion="reduce",
        )
        contexts.append(context)
        context.set_default_timeout(120_000)
        page = context.new_page()
        # Chromium logs each refusal by a server, which a page may well expect.
        page.on("console", lambda message: message.text.startswith("Failed to load") or trouble.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url.startswith(home) or trouble.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
