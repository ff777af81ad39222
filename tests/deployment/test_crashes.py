"""No judgment that a rater saw accepted is lost, whatever is killed."""

import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

import psutil
import pytest

from benchmarks.rating.load import free_port
from tests.support.raters import HttpRater, hidden_fields, prefers_good
from tests.support.site import Site, output_rows, wait_until

pytestmark = pytest.mark.once


@contextmanager
def raters_at_work(site, link):
    """Gives the list of the tasks whose answers were acknowledged, as it grows."""
    acknowledged, stop = [], threading.Event()
    raters = [HttpRater(f"{link}?rater=r{number}") for number in range(4)]
    for rater in raters:
        rater.load(hidden_fields(rater.page))

    def work(rater):
        while not stop.is_set():
            fields, page = prefers_good(rater.page), rater.page
            try:
                rater.load(fields)
            except (OSError, HTTPException):
                rater.page = page  # the same form goes again
                time.sleep(0.05)
            else:
                acknowledged.append(fields["task"])

    with ThreadPoolExecutor(len(raters)) as pool:
        working = [pool.submit(work, rater) for rater in raters]
        try:
            yield acknowledged
        finally:
            stop.set()
    for future in working:
        future.result()
    query = "select token from studies_assignment a join studies_judgment on assignment_id = a.id"
    assert set(acknowledged) <= {token for (token,) in site.query(query)}
    counts = "select count(*), count(slot_id), (select count(*) from studies_slot where filled)"
    assert len(set(*site.query(f"{counts} from studies_judgment"))) == 1


def more_arrive(acknowledged, count=20):
    wanted = len(acknowledged) + count
    wait_until(lambda: len(acknowledged) >= wanted)


def prepare(site):
    site.import_outputs(output_rows(4000))
    return site.without_workers().launch(
        items=4000, tasks_per_rater=4000
    ), f"--bind=127.0.0.1:{free_port()}"


def test_ten_sigkills_of_the_web_server_lose_nothing(site):
    (path, bind), rng = prepare(site), random.Random(0)
    with raters_at_work(site, site.serve(bind) + path) as acknowledged:
        for number in range(10):
            more_arrive(acknowledged, rng.randint(5, 30))
            server = psutil.Process(site.processes[-1].pid)
            # Every other time the parent alone, whose children must then free the port.
            for process in [server, *server.children()][: None if number % 2 else 1]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            site.serve(bind)
        more_arrive(acknowledged)
    assert site.query("pragma integrity_check") == [("ok",)]


@pytest.fixture
def own_postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("no PostgreSQL server is installed")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it won't run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [programs / "pg_ctl", "--pgdata=data", "--log=log", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        control("initdb", "-o", "--auth=trust --username=test --no-sync --encoding=UTF8")
        options = ("-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        control("start", *options)
        try:
            yield f"postgres://test@127.0.0.1:{port}/postgres", control, options
        finally:
            control("stop", "--mode=immediate")


def test_a_crash_of_postgresql_loses_nothing_and_the_site_comes_back(own_postgres, tmp_path):
    url, control, options = own_postgres
    with Site(tmp_path) as site:
        site.env["DATABASE_URL"] = url
        path, bind = prepare(site)
        address = site.serve(bind)
        with raters_at_work(site, address + path) as acknowledged:
            for mode in ("immediate", "fast"):
                more_arrive(acknowledged)
                control("stop", f"--mode={mode}")
                with pytest.raises(HTTPError, match="503"):
                    HttpRater(f"{address}/healthz")
                control("start", *options)
            more_arrive(acknowledged)
        assert '"ok"' in HttpRater(f"{address}/healthz").page
        log = site.processes[-1].log.read_text()
        assert "/rate/[secret]/" in log
        assert "127.0.0.1" not in log.partition("\n20")[2]
