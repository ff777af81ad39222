"""Evalsite under `serve` with default settings, early in a study and late in it."""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
import psycopg2

from benchmarks.rating import load, simulated
from benchmarks.rating.long_replies import markdown_pairs

SYSTEMS_IN_ALL_PAIRS, ITEMS_IN_ALL_PAIRS = 50, 30
PROGRAM = [sys.executable, "-m", "evalsite"]


@dataclass(frozen=True)
class Site:
    """A site in a scratch folder, and the ways to act on it."""

    folder: Path
    database_url: str

    @property
    def env(self) -> dict[str, str]:
        own = {"EVALSITE_HOME": str(self.folder / "home"), "DATABASE_URL": self.database_url}
        return os.environ | own | {"CELERY_BROKER_URL": "", "EVALSITE_URL": ""}

    def run(self, *arguments: object) -> bytes:
        return subprocess.check_output([*PROGRAM, *map(str, arguments)], env=self.env)

    def launch(self, rows: Iterator[dict[str, str]], keys: str) -> str:
        """Import outputs, launch a study of them with these keys, and return its link."""
        with (self.folder / "outputs.csv").open("w", newline="") as file:
            first = next(rows)
            writer = csv.DictWriter(file, list(first))
            writer.writeheader()
            writer.writerow(first)
            writer.writerows(rows)
        (self.folder / "study.toml").write_text(f'slug = "pairs"\ncorpus = "pairs"\n{keys}')
        self.run("import_outputs", "pairs", self.folder / "outputs.csv")
        created = self.run("create_study", self.folder / "study.toml", "--launch", "--json")
        return str(json.loads(created)["join_path"])

    @contextmanager
    def serving(self) -> Iterator[tuple[psutil.Process, int]]:
        port = load.free_port()
        command = [*PROGRAM, "serve", f"--bind=127.0.0.1:{port}"]
        with load.running(command, port, self.folder, self.env) as server:
            yield server, port

    def fill(self, tenths: int) -> None:
        command = [sys.executable, "-m", "benchmarks.rating.fast_forward", str(tenths)]
        subprocess.run(command, env=self.env, check=True)

    def count(self, rows: str) -> int:
        """Count what a FROM clause selects."""
        file = self.folder / "home/evalsite.sqlite3"
        url = self.database_url
        with closing(psycopg2.connect(url) if url else sqlite3.connect(file)) as database:
            cursor = database.cursor()
            cursor.execute(f"SELECT count(*) FROM {rows}")
            return int(cursor.fetchone()[0])


@contextmanager
def new_site(folder: Path, server_url: str) -> Iterator[Site]:
    """Give a site on SQLite or, with a PostgreSQL server's address, on a scratch database there."""
    if not server_url:
        yield Site(folder, "")
        return
    name = f"evalsite_benchmark_{os.getpid()}"
    with closing(psycopg2.connect(server_url)) as server:
        server.autocommit = True
        server.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield Site(folder, urlsplit(server_url)._replace(path=f"/{name}").geturl())
        finally:
            server.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def one_pair(site: Site, tasks: int, seconds: float, late_too: bool = False) -> dict[str, Any]:
    link = site.launch(load.pairs(tasks), f'pairs = [["a", "b"]]\nitems = {tasks}')
    return _at_each_stage(site, link, seconds, {"late": 9} if late_too else {})


def long_replies(site: Site, tasks: int, seconds: float) -> dict[str, Any]:
    link = site.launch(markdown_pairs(tasks), f'pairs = [["a", "b"]]\nitems = {tasks}')
    return _at_each_stage(site, link, seconds, {})


def all_pairs(site: Site, seconds: float) -> dict[str, Any]:
    """Measure a study with fewer items than a rater has tasks, so that each rater sees them all."""
    systems = [f"system{number}" for number in range(SYSTEMS_IN_ALL_PAIRS)]
    replies = load.pairs(len(systems) * ITEMS_IN_ALL_PAIRS)
    rows = (
        {key: item[key] for key in ("item", "document", "context")}
        | {"system": system, "response": next(replies)["a"]}
        for item in load.pairs(ITEMS_IN_ALL_PAIRS)
        for system in systems
    )
    pairs = [[a, b] for a in systems for b in systems if a < b]
    link = site.launch(rows, f"pairs = {json.dumps(pairs)}\nitems = {ITEMS_IN_ALL_PAIRS}")
    return _at_each_stage(site, link, seconds / 2, {"half_full": 5, "late": 9})


def joining(site: Site, tasks: int, seconds: float) -> dict[str, Any]:
    """Measure joining alone: the page of consent, agreeing to it, and the first task."""
    link = site.launch(load.pairs(tasks), f'pairs = [["a", "b"]]\nitems = {tasks}')
    with site.serving() as (server, port):
        joiners = partial(simulated.joiners, port, link)
        joined = partial(site.count, "studies_participation")
        found = load.measure(server, joiners, seconds, bool(site.database_url), joined)
    return {"cpu_ms": found["cpu_ms"], "raters": found["judgments"]}


def beside_idle_connections(site: Site, tasks: int, seconds: float) -> dict[str, Any]:
    """Measure judgments while 200 connections that send nothing are kept open."""
    link = site.launch(load.pairs(tasks), f'pairs = [["a", "b"]]\nitems = {tasks}')
    with site.serving() as (server, port), ExitStack() as idle:
        time.sleep(4)
        for _ in range(200):
            idle.enter_context(load.idle_connection(port))
        return _measure_judgments(site, server, partial(simulated.raters, port, link), seconds)


def _at_each_stage(site: Site, link: str, seconds: float, tenths: dict[str, int]) -> dict[str, Any]:
    with site.serving() as (server, port):
        raters = partial(simulated.raters, port, link)
        found = _measure_judgments(site, server, raters, seconds)
        for stage, filled in tenths.items():
            site.fill(filled)
            found[stage] = _measure_judgments(site, server, raters, seconds)
    return found | {"raters_excluded": site.count("studies_participation WHERE excluded")}


def _measure_judgments(
    site: Site, server: psutil.Process, start: Callable[[int], load.Judge], seconds: float
) -> dict[str, Any]:
    """Count only stored judgments, so that checks, joining and last pages add to their cost."""
    stored = partial(site.count, "studies_judgment")
    return load.measure(server, start, seconds, bool(site.database_url), stored)
