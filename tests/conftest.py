import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.site import ROOT, Site

FULL_RUN = os.environ.get("EVALSITE_FULL_TESTS") == "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("install") and not FULL_RUN:
        pytest.skip("builds virtual environments; set EVALSITE_FULL_TESTS=1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if FULL_RUN and report.skipped and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"A full run may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def reference_data():
    path = ROOT / os.environ.get("EVALSITE_REFERENCE_DATA", "../shared/data")
    if not path.is_dir():
        pytest.skip("no reference data; set EVALSITE_REFERENCE_DATA")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("migrated"))
    site.run("migrate")
    return site.home


@pytest.fixture
def site(tmp_path, migrated_home):
    """An empty site of its own, driven through real processes."""
    with Site(tmp_path) as site:
        shutil.copytree(migrated_home, site.home)
        yield site


@pytest.fixture(scope="module")
def browser():
    # By module: Django refuses queries in a thread where Playwright's event loop is running.
    from playwright.sync_api import sync_playwright

    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("no Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
