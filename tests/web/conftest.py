import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require
from tests.dashboard import Dashboard

CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)

expect.set_options(timeout=120_000)


@pytest.fixture
def serve(vuelta):
    """Yield a function that starts a real server on VUELTA_DB."""
    started = []

    def start(*words, **environment):
        started.append(Dashboard(vuelta.start_warm("serve", "--port", 0, *words, **environment)))
        return started[-1]

    yield start
    for each in started:
        each.http.close()


@pytest.fixture
def web(serve):
    return serve()


@pytest.fixture
def browser():
    require(chromium := shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS.split())


@pytest.fixture
def page(browser):
    """Yield a page on which a script's error, or a breach of the content policy, fails the test."""
    page, errors = browser.new_context().new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    yield page
    assert errors == []
