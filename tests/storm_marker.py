"""The marker `storm`. Its tests skip where real Storm cannot run, except in CI, where they fail."""

import os
from functools import cache

import pytest

import storm_cluster

TIMEOUT_SECONDS = 600
_missing = cache(storm_cluster.missing)


def pytest_configure(config):
    config.addinivalue_line("markers", "storm: needs Java, Maven, lein and Linux's namespaces")


def pytest_itemcollected(item):
    if item.get_closest_marker("storm") and not item.get_closest_marker("timeout"):
        item.add_marker(pytest.mark.timeout(TIMEOUT_SECONDS))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("storm") and _missing():
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must run the Storm tests, but {_missing()}.", pytrace=False)
        pytest.skip(_missing())


def pytest_terminal_summary(terminalreporter):
    skipped = [
        report
        for report in terminalreporter.stats.get("skipped", [])
        if "storm" in getattr(report, "keywords", ())
    ]
    if skipped and _missing():
        message = f"Skipped the Storm tests ({len(skipped)}): {_missing()}."
        terminalreporter.write_line(message, yellow=True, bold=True)
