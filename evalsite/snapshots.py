"""Read the database as it stood at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from evalsite import sql


@contextmanager
def snapshot() -> Iterator[None]:
    """Hide from the block all that is committed after its first read, without holding up writers.

    `atomic` won't do: on our SQLite it takes the write lock, which would stop every rater. Inside
    a transaction, the block just reads what that transaction does.
    """
    if connection.in_atomic_block:
        yield
        return
    postgres = connection.vendor == "postgresql"
    sql.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if postgres else "BEGIN DEFERRED")
    try:
        yield
    finally:
        sql.execute("ROLLBACK")
