"""A rater of another study, who notes how long each page takes while staff are at work."""

import json
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from benchmarks.operations.browser import Browser
from benchmarks.operations.doors import Api, Setting
from benchmarks.operations.inputs import BYSTANDER_TASKS
from benchmarks.operations.meter import Cost, OperationError

FILE = "bystanders.csv"
SECONDS_TO_THINK = 0.1
SECONDS_AFTERWARDS = 2  # Some work, such as rendering, begins only once staff have their reply.
_STUDY = {"slug": "other", "corpus": "other", "systems": ["a", "b"], "items": BYSTANDER_TASKS}


class _Rater:
    """Answers page after page, and joins as someone new whenever the tasks run out."""

    def __init__(self, link: str, patience: float) -> None:
        self.waits: list[float] = []
        self.answers = 0
        self._links = (f"{link}?rater=bystander{number}" for number in count())
        self._browser = Browser(link)
        self._patience = patience

    def take_step(self) -> None:
        page = self._browser.page.text
        if task := re.search(r'name="task" value="([^"]+)"', page):
            self._send("form#answer", dict.fromkeys(re.findall(r'name="(q\d+)"', page), "4"))
            if task[1] in self._browser.page.text:
                raise OperationError("a rater's answer was not taken")
            self.answers += 1
        else:
            self._browser.http.cookies.clear()
            self._ask("GET", next(self._links))
            self._send("form[method=post]", {})

    def work_until(self, is_over: threading.Event) -> None:
        with self._browser:
            while not is_over.wait(SECONDS_TO_THINK):
                self.take_step()

    def _send(self, selector: str, changes: dict[str, str]) -> None:
        form = self._browser.fill_form(selector, changes)
        self._ask("POST", form.address, data=form.fields)

    def _ask(self, method: str, path: str, **options: Any) -> None:
        started = time.perf_counter()
        try:
            self._browser.ask(method, path, timeout=self._patience, **options)
        except OperationError as error:
            waited = time.perf_counter() - started
            raise OperationError(f"after {waited:.1f} s a rater got {error}") from None
        self.waits.append(time.perf_counter() - started)


@contextmanager
def rater_at_work(setting: Setting, cost: Cost) -> Iterator[None]:
    """Launch a small study, have a rater work on it during the block, and note the longest wait."""
    assert setting.browser
    # The operation may go on from the page that staff have open.
    with Browser(setting.browser.address) as another:
        apart = replace(setting, browser=another)
        Api("POST corpora/other/outputs", file=FILE).call(apart, Cost())
        study = json.loads(Api("POST studies?launch=true", _STUDY).call(apart, Cost()).text)
    rater = _Rater(study["rater_link"], setting.limits.seconds)
    rater.take_step()
    rater.take_step()
    rater.waits, rater.answers = [], 0
    is_over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(rater.work_until, is_over)
        try:
            yield
            time.sleep(SECONDS_AFTERWARDS)
        finally:
            is_over.set()
        working.result()
    if not rater.answers:
        raise OperationError("the rater was given no task")
    cost.longest_wait_seconds = max(rater.waits)
