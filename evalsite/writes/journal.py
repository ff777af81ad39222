"""The journal by which a change on SQLite that spans many transactions is undone or finished.

While the change runs, triggers on its own connection store, with each row that it writes, the
statement that would undo that. The journal is in the database, so it is never out of step with the
rows, whenever the process dies. Its tables are empty between changes, and are no part of a backup.

These functions use sqlite3 directly, so that the log of who did what doesn't see their writes.
"""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import Model

from evalsite.writes.pacing import BatchSize, paced

_TABLES = (
    # A row without a statement is a mark. What was written before it is kept, come what may.
    "journal_undo (id INTEGER PRIMARY KEY, statement TEXT)",
    # These statements are owed by a change that has been kept.
    "journal_rest (id INTEGER PRIMARY KEY, statement TEXT)",
    # These rows are being made or changed. The table has a row for as long as a change is open.
    "journal_held (name TEXT, id INTEGER, is_new INTEGER, PRIMARY KEY (name, id))",
)
# A step needn't wait for the disk, since `close` does before anyone is told of success. The cache
# (in KB, as it is negative) holds the indexes that are written in random order, such as that of
# half a million slots by their task. Any long change fills it, so its size adds to the peak memory.
_SETTINGS = {"synchronous": "NORMAL", "cache_size": "-8192"}
# These rows are large, and are made again when they are wanted.
_NOT_WORTH_UNDOING = ("analysis.keptresult",)

logger = logging.getLogger(__name__)


def is_open() -> bool:
    """Tell whether a change is under way, or was interrupted."""
    return bool(held_ids(""))


def held_ids(table: str) -> dict[int, bool]:
    """Return the ids of a table's rows that the open change holds, with whether each is new."""
    if not _run("SELECT 1 FROM sqlite_master WHERE name = 'journal_held'"):
        return {}
    return dict(_run("SELECT id, is_new FROM journal_held WHERE name = ?", table))


def hold(table: str, pk: int, is_new: bool) -> None:
    _run("INSERT OR IGNORE INTO journal_held VALUES (?, ?, ?)", table, pk, is_new)


@contextmanager
def recording() -> Iterator[None]:
    """Record how to undo whatever this thread writes inside the block."""
    for table in _TABLES:
        _run(f"CREATE TABLE IF NOT EXISTS {table}")
    hold("", 0, is_new=False)
    usual = {name: _run(f"PRAGMA {name}")[0][0] for name in _SETTINGS}
    try:
        for name, value in _SETTINGS.items():
            _run(f"PRAGMA {name} = {value}")
        for name, definition in _triggers().items():
            _run(f"CREATE TEMP TRIGGER {name} {definition}")
        yield
    finally:
        for name in _triggers():
            _run(f"DROP TRIGGER IF EXISTS temp.{name}")
        for name, value in usual.items():
            _run(f"PRAGMA {name} = {value}")


def position() -> int:
    """Return the point in the journal to which `undo` can later go back."""
    return int(_run("SELECT coalesce(max(id), 0) FROM journal_undo")[0][0])


def keep(rest: Sequence[str] = ()) -> None:
    """Keep all that has been written, and owe the `rest`, if the present transaction commits."""
    for statement in rest:
        _run("INSERT INTO journal_rest (statement) VALUES (?)", statement)
    _run("INSERT INTO journal_undo (statement) VALUES (NULL)")


def undo(back_to: int = 0) -> None:
    """Undo what was written since that position or the last mark, whichever is later."""
    size = BatchSize()
    with _own_connection() as database:
        while _next_to_undo(database, back_to):
            with paced():
                database.execute("BEGIN IMMEDIATE")
                with size.timing():
                    _undo_some(database, back_to, size.rows)
                # One statement may need another, as when Django deleted a row before its children.
                while not _commit(database):
                    if not _undo_some(database, back_to, size.rows):
                        _delete_orphans(database)


def run_rest() -> None:
    """Run the statements that a kept change still owes, each once."""
    with _own_connection() as database:
        owed = database.execute("SELECT id, statement FROM journal_rest ORDER BY id").fetchall()
        for number, statement in owed:
            with paced(), database:
                database.execute("BEGIN IMMEDIATE")
                database.execute(statement)
                database.execute("DELETE FROM journal_rest WHERE id = ?", [number])


def close() -> None:
    """End the open change: undo what wasn't kept, finish what was, and empty the journal."""
    undo()
    run_rest()
    size = BatchSize()
    # The oldest go first, so that the mark is there for as long as anything before it is.
    oldest = "DELETE FROM journal_undo WHERE id < (SELECT min(id) FROM journal_undo) + ?"
    with _own_connection() as database:
        while database.execute("SELECT 1 FROM journal_undo LIMIT 1").fetchall():
            with paced(), size.timing():
                database.execute(oldest, [size.rows])
        database.execute("DELETE FROM journal_held")


def _run(statement: str, *values: object) -> list[Any]:
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return list(connection.connection.execute(statement, values).fetchall())


@contextmanager
def _own_connection() -> Iterator[sqlite3.Connection]:
    """Open a connection that has no triggers, and no cursor that a failed change left open."""
    settings = connection.get_connection_params()
    with connection.wrap_database_errors, closing(connection.get_new_connection(settings)) as own:
        own.isolation_level = None
        own.execute(f"PRAGMA cache_size = {_SETTINGS['cache_size']}")
        yield own


def _next_to_undo(database: sqlite3.Connection, back_to: int) -> tuple[int, str] | None:
    latest = "SELECT id, statement FROM journal_undo WHERE id > ? ORDER BY id DESC LIMIT 1"
    for number, statement in database.execute(latest, [back_to]).fetchall():
        if statement is not None:
            return number, statement
    return None


def _undo_some(database: sqlite3.Connection, back_to: int, most: int) -> int:
    """Run and remove the latest statements, and return how many there were."""
    done = 0
    while done < most and (entry := _next_to_undo(database, back_to)):
        number, statement = entry
        database.execute(statement)
        database.execute("DELETE FROM journal_undo WHERE id = ?", [number])
        done += 1
    return done


def _commit(database: sqlite3.Connection) -> bool:
    """Commit, or leave the transaction open and return False if a foreign key forbids it."""
    with suppress(sqlite3.IntegrityError):
        database.execute("COMMIT")
    return not database.in_transaction


def _delete_orphans(database: sqlite3.Connection) -> None:
    """Delete the rows that someone else attached to a row whose making has been undone.

    They could not have been made had the change been one transaction. Left alone, they would keep
    it from ever being undone, and so block every later change.
    """
    orphans = database.execute("PRAGMA foreign_key_check").fetchall()
    if not orphans or any(table == "studies_judgment" for table, *_ in orphans):
        raise sqlite3.IntegrityError("an interrupted change can't be undone")
    for table, row, *_ in orphans:
        logger.warning("Row %d of %s went with a change that was undone", row, table)
        database.execute(f'DELETE FROM "{table}" WHERE rowid = ?', [row])


@cache
def _triggers() -> dict[str, str]:
    """Return the definition of a trigger for each kind of write to each table, by its name."""
    triggers = {}
    for model in apps.get_models(include_auto_created=True):
        if model._meta.label_lower in _NOT_WORTH_UNDOING:
            continue
        table = model._meta.db_table
        differs = " OR ".join(f"old.{column} IS NOT new.{column}" for column in _columns(model))
        for event, statement in _undoing_statements(model).items():
            condition = f"WHEN {differs}" if event == "update" else ""
            triggers[f"undo_{event}_{table}"] = (
                f'AFTER {event} ON main."{table}" {condition} '
                f"BEGIN INSERT INTO journal_undo (statement) VALUES ({statement}); END"
            )
    return triggers


def _undoing_statements(model: type[Model]) -> dict[str, str]:
    """Return, for each kind of write, an SQL expression for the statement that undoes it.

    An update is undone only in the columns that it changed, since raters may write to the others.
    """
    table, key = f'"{model._meta.db_table}"', f'"{model._meta.pk.column}"'
    columns = _columns(model)
    where = f"' WHERE {key} = ' || quote(new.{key})"
    values = " || ', ' || ".join(map(_old_value, columns))
    changes = " || ".join(
        f"CASE WHEN old.{column} IS new.{column} THEN '' "
        f"ELSE ', {column} = ' || {_old_value(column)} END"
        for column in columns
    )
    insert = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)})"
    return {
        "insert": f"'DELETE FROM {table}' || {where}",
        "update": f"'UPDATE OR IGNORE {table} SET ' || substr({changes}, 3) || {where}",
        "delete": f"'{insert} VALUES (' || {values} || ')'",
    }


def _old_value(column: str) -> str:
    """Return an SQL expression for the literal of a former value. `quote` alone stops at a NUL."""
    as_bytes = f"CAST(old.{column} AS BLOB)"
    return (
        f"CASE WHEN typeof(old.{column}) = 'text' AND instr({as_bytes}, x'00') "
        f"THEN 'CAST(' || quote({as_bytes}) || ' AS TEXT)' ELSE quote(old.{column}) END"
    )


def _columns(model: type[Model]) -> list[str]:
    return [f'"{field.column}"' for field in model._meta.concrete_fields]
