import gc
import os
import shutil
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from generation.garbage import collect_garbage_less_often
from tests.support.services import ON_POSTGRES, scratch_database
from tests.support.site import ROOT, Site

FULL_RUN = os.environ.get("EVALSITE_FULL_TESTS") == "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, only the tests that the database can make a difference to."""

    def depends_on_it(item):
        uses = item.get_closest_marker("django_db") or {"db", "new_site"} & {*item.fixturenames}
        return uses and not item.get_closest_marker("once")

    if ON_POSTGRES:
        config.hook.pytest_deselected(items=[item for item in items if not depends_on_it(item)])
        items[:] = filter(depends_on_it, items)


def pytest_collection_finish():
    """Spare every later garbage collection a walk through torch and the other imported code."""
    gc.freeze()
    collect_garbage_less_often()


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
def new_site(tmp_path_factory):
    """Makes an empty, migrated site, to be driven through real processes."""

    @cache
    def model(postgres):
        site = Site(tmp_path_factory.mktemp("migrated"))
        if postgres:
            site.env["DATABASE_URL"] = models.enter_context(scratch_database())
        site.run("migrate")
        return site

    @contextmanager
    def make(postgres=ON_POSTGRES):
        like = model(postgres).env.get("DATABASE_URL")
        database = scratch_database(like) if postgres else nullcontext("")
        with database as url, Site(tmp_path_factory.mktemp("site")) as site:
            shutil.copytree(model(postgres).home, site.home)
            site.env["DATABASE_URL"] = url
            yield site

    with ExitStack() as models:
        yield make


@pytest.fixture
def site(new_site):
    with new_site() as site:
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
