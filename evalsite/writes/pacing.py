"""Keep each hold on SQLite's one write lock short, and leave gaps in which others can take it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MOST_ROWS = 5000  # in one transaction
FIRST_ROWS = 16  # when nothing is known of their size
SECONDS_A_STEP = 0.1
SECONDS_BETWEEN_GAPS = 0.2
# A writer that waits for the lock sleeps for up to 100 ms between tries, and would miss less.
GAP_SECONDS = 0.12


class _Usage(threading.local):
    held_since_gap = 0.0
    released_at = 0.0


_usage = _Usage()


@contextmanager
def paced() -> Iterator[None]:
    """Wrap one of many transactions. It first waits, if this thread owes other writers a gap."""
    idle = time.monotonic() - _usage.released_at
    if idle < GAP_SECONDS and _usage.held_since_gap >= SECONDS_BETWEEN_GAPS:
        time.sleep(GAP_SECONDS - idle)
        idle = GAP_SECONDS
    if idle >= GAP_SECONDS:
        _usage.held_since_gap = 0
    started = time.monotonic()
    try:
        yield
    finally:
        _usage.released_at = time.monotonic()
        _usage.held_since_gap += _usage.released_at - started


class BatchSize:
    """How many rows to take next, when what a row costs is known only afterwards.

    It starts small, and follows what the last batch cost in time or memory.
    """

    def __init__(self, budget: float = SECONDS_A_STEP, first_rows: int = FIRST_ROWS) -> None:
        self.rows = min(first_rows, MOST_ROWS)
        self._budget = budget

    def adjust(self, cost: float, rows: int | None = None) -> None:
        """Take account of what a batch cost. Give its `rows` if it may be short of the size."""
        affordable = int((rows or self.rows) * self._budget / cost) if cost else MOST_ROWS
        self.rows = max(1, min(affordable, 4 * self.rows, MOST_ROWS))

    @contextmanager
    def timing(self, rows: int | None = None) -> Iterator[None]:
        """Adjust the size to the time that the block takes."""
        started = time.monotonic()
        yield
        self.adjust(time.monotonic() - started, rows)
