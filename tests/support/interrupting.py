"""Step into a long change between two of its transactions."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

from evalsite.writes import bulk, journal


class InterruptedMidwayError(Exception):
    pass


def fail():
    raise InterruptedMidwayError


@contextmanager
def before_step(number, action):
    """Call `action` before the change writes its batch of that number, counted from 1."""
    real, steps = bulk.step, count(1)

    def step():
        if next(steps) == number:
            action()
        return real()

    with mock.patch.object(bulk, "step", step):
        yield


@contextmanager
def as_if_killed():
    """Leave a change that fails as its process would, had it died at that moment."""
    with mock.patch.object(journal, "undo"), mock.patch.object(journal, "close"):
        yield
