"""Let staff's changes take turns on SQLite, and keep readers from what one has half done.

Raters never wait for the turn. PostgreSQL needs none of this, since a change is one transaction.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.signals import pre_migrate
from django.dispatch import receiver
from filelock import BaseFileLock, FileLock, Timeout

from evalsite.formats.errors import InputError
from evalsite.writes import journal

LONGEST_WAIT_SECONDS = 600
BUSY = "Someone else's change is still being stored, so nothing was done. Try again in a moment."

M = TypeVar("M", bound=Model)

logger = logging.getLogger(__name__)


@contextmanager
def turn() -> Iterator[None]:
    """Wait until no other change is under way, clear up after any that died, and keep the turn.

    Inside a transaction it can do neither, since both need the write lock, and refuses instead.
    """
    if not _others_may_have_the_turn():
        yield
        return
    try:
        taken = _lock().acquire(0 if connection.in_atomic_block else LONGEST_WAIT_SECONDS)
    except Timeout:
        raise InputError(BUSY) from None
    with taken:
        if journal.is_open():
            if connection.in_atomic_block:
                raise InputError(BUSY)
            _clear_up()
        yield


def clear_leftovers() -> None:
    """Undo or finish a change whose process died, if there is one. This waits for nobody."""
    if _may_meet_a_change():
        with suppress(Timeout), _lock().acquire(0):
            if journal.is_open():
                _clear_up()


@receiver(pre_migrate)
def _before_migrating(**_: object) -> None:
    """Leave no change open, since its journal fits only the tables as they are now."""
    with turn():
        pass


def without_unfinished(rows: QuerySet[M]) -> QuerySet[M]:
    """Leave out the rows that someone else's change has yet to finish making."""
    clear_leftovers()
    if not _may_meet_a_change():
        return rows
    held = journal.held_ids(rows.model._meta.db_table)
    return rows.exclude(pk__in=[pk for pk, is_new in held.items() if is_new])


def first_when_whole(select: Callable[[], QuerySet[M]]) -> M | None:
    """Return the first row that is selected. If someone is changing it, wait and select again.

    A model whose rows change as part of another row names that row in `changes_with`.
    """
    clear_leftovers()
    found = select().first()
    if found is None or not _may_meet_a_change():
        return found
    whole = getattr(found, "changes_with", found)
    if whole.pk not in journal.held_ids(whole._meta.db_table):
        return found
    with turn():
        return select().first()


def _others_may_have_the_turn() -> bool:
    return connection.vendor == "sqlite" and not _lock().is_locked


def _may_meet_a_change() -> bool:
    return not connection.in_atomic_block and _others_may_have_the_turn() and journal.is_open()


def _clear_up() -> None:
    logger.warning("Clearing up after a change that was interrupted")
    journal.close()


def _lock() -> BaseFileLock:
    return _lock_beside(str(connection.settings_dict["NAME"]))


@cache
def _lock_beside(database: str) -> BaseFileLock:
    """Return a lock that each thread takes for itself, and that ends with its process."""
    return FileLock(f"{Path(database).resolve()}-turn")


# A lock can't be used in a forked process, and `serve` forks its web processes after migrating.
os.register_at_fork(after_in_child=_lock_beside.cache_clear)
