"""Make a change all or nothing, however many transactions it takes.

On PostgreSQL a change is one transaction. On SQLite that would stop every rater, so there it takes
the staff's turn (`turns.py`), commits as it goes, and is undone from the journal (`journal.py`) if
it fails. Raters go on meanwhile, so whatever they would see belongs in `last_step`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial

from django.db import connection, transaction
from django.db.models import Model

from evalsite import sql
from evalsite.formats.garbage import collection_paused
from evalsite.writes import journal
from evalsite.writes.pacing import paced
from evalsite.writes.turns import turn


@dataclass
class _Change:
    """The callbacks that a change has given to `transaction.on_commit`."""

    waiting: list[Callable[[], None]] = field(default_factory=list)
    due: list[Callable[[], None]] = field(default_factory=list)  # Their writes have been kept.

    def note_kept(self) -> None:
        self.due += self.waiting
        self.waiting = []


_current: ContextVar[_Change | None] = ContextVar("change", default=None)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Use this in place of `transaction.atomic` for whatever staff do that may take long.

    Like that, it nests and it decorates functions. Inside it, write many rows only through
    `bulk.py`, and never while the cursor of a `QuerySet.iterator` is open.
    """
    with turn():
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            with transaction.atomic():
                yield
        elif change := _current.get():
            with _part_of(change):
                yield
        else:
            with _new_change():
                yield


@contextmanager
def step() -> Iterator[None]:
    """Run one of a long series of short transactions."""
    if connection.in_atomic_block:
        yield
    else:
        # Collecting garbage amid a large import's objects would take longer than the step itself.
        with collection_paused(), paced(), transaction.atomic():
            yield


@contextmanager
def last_step(then: Sequence[str] = ()) -> Iterator[None]:
    """Run the short transaction that puts a change into effect. It is never undone after that.

    `then` has any further SQL that is too much for one transaction. Its first statement is part of
    this one. The others follow at once or, if the process dies, when its leftovers are cleared.
    """
    change = _current.get()
    if change is None or connection.in_atomic_block:
        with transaction.atomic():
            yield
            for statement in then:
                sql.execute(statement)
        return
    with step():
        yield
        if then:
            sql.execute(then[0])
        journal.keep(then[1:])
    change.note_kept()
    journal.run_rest()


def hold(thing: Model, is_new: bool = False) -> None:
    """Keep other staff from reading something until the present change, if any, has ended."""
    if _current.get():
        journal.hold(thing._meta.db_table, thing.pk, is_new)


@contextmanager
def _new_change() -> Iterator[None]:
    change = _Change()
    token = _current.set(change)
    try:
        with journal.recording(), _postponing_callbacks(change):
            yield
            journal.keep()
            change.note_kept()
    finally:
        _current.reset(token)
        journal.close()
        for callback in change.due:
            callback()


@contextmanager
def _part_of(change: _Change) -> Iterator[None]:
    """Undo just this part if it fails, as a savepoint would."""
    position = journal.position()
    waiting, count = change.waiting, len(change.waiting)
    try:
        yield
    except Exception:
        journal.undo(position)
        change.waiting = waiting[:count] if change.waiting is waiting else []
        raise


@contextmanager
def _postponing_callbacks(change: _Change) -> Iterator[None]:
    """Have `transaction.on_commit` wait for the whole change, and not for one of its transactions.

    Otherwise a change that is undone would have deleted its files, and been logged as done.
    """
    on_commit = connection.on_commit

    def postpone(func: Callable[[], object], robust: bool = False) -> None:
        on_commit(lambda: change.waiting.append(partial(on_commit, func, robust)))

    connection.on_commit = postpone  # type: ignore[method-assign]
    try:
        yield
    finally:
        del connection.on_commit
