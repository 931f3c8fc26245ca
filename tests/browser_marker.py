"""The marker `browser`, and its fixtures. Its tests skip without Chromium, but fail in CI."""

import os
import shutil

import pytest

pytest_plugins = ["newsroom"]

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_MISSING = "chromium is not on PATH"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_PATIENCE_MS = 30_000


def _chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: needs Chromium on PATH")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("browser") and not _chromium():
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must run the browser tests, but {_MISSING}.", pytrace=False)
        pytest.skip(_MISSING)


@pytest.fixture(scope="module")
def browser():
    """One a module, since Playwright's event loop must not outlive the tests that use it."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=_chromium(), args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script's error, a dialog or a breach of the page's policy fails the test."""
    faults = []
    context = browser.new_context(reduced_motion="reduce")
    context.set_default_timeout(_PATIENCE_MS)
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert not faults
