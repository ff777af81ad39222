"""Simulated raters of an Evalsite study, who know it only by its pages and pass its checks."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from benchmarks.rating.load import RATERS, Browser, Judge
from evalsite.tokens import new_token

MOST_JOINERS = 800  # Evalsite lets in only 1,000 from one address in ten minutes.

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_INSTRUCTION = re.compile(r"attention check.*?</p>", re.IGNORECASE | re.DOTALL)
_START_OF_A_REPLY = re.compile(r'aria-label="Reply [AB]"|id="reply[AB]"')
_WORD = re.compile(r"word\d+")


def raters(port: int, link: str, _number: int) -> Judge:
    """Return a function that answers one page. When a rater has finished, a new one joins."""
    return partial(next, _answering(Browser(port), link), False)


def joiners(port: int, link: str, _number: int) -> Judge:
    """Return a function that has one more rater join, and go as far as their first task."""
    joinings = iter(partial(_join, Browser(port), link), None)
    has_a_task = ('name="task"' in page for page in islice(joinings, MOST_JOINERS // RATERS))
    return partial(next, has_a_task, False)


def _answering(browser: Browser, link: str) -> Iterator[bool]:
    while "task" in (fields := dict(_HIDDEN.findall(page := _join(browser, link)))):
        while "task" in fields:
            page = browser.ask(browser.path, fields | _answers(page))
            assert fields["task"] not in page, "the answer was not taken"
            fields = dict(_HIDDEN.findall(page))
            yield True


def _join(browser: Browser, link: str) -> str:
    """Come as a new person, consent if there is a place, and return the page that follows."""
    browser.cookies.clear()
    page = browser.ask(f"{link}?rater={new_token()}")
    consent = dict(_HIDDEN.findall(page))
    return browser.ask(browser.path, consent) if consent else page


def _answers(page: str) -> dict[str, object]:
    """Follow an instruction, or else prefer the reply that shares more words with the context."""
    if told := _INSTRUCTION.search(page):
        points = re.findall(r": (\d) \(", told[0])
        return {f"q{number}": point for number, point in enumerate(points, 1)}
    context, first, second = (set(_WORD.findall(part)) for part in _START_OF_A_REPLY.split(page))
    lead = len(first & context) - len(second & context)
    point = 3 if lead == 0 else 5 if lead > 0 else 1
    return {"q1": point, "q2": point}
