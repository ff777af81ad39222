"""Read a table: a row for each response, a column for each system, or prompts alone."""

from collections.abc import Iterator
from contextlib import suppress

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Entry, Reply
from evalsite.formats.outputs.from_tables import (
    battles,
    conversations,
    headings,
    one_object,
    promptfoo_csv,
)
from evalsite.formats.outputs.from_tables.columns import settle_columns
from evalsite.formats.outputs.from_tables.items import ItemReader, is_script
from evalsite.formats.outputs.from_tables.replies import reply_at
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.layouts.judges import refuse_judgments
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables import NoHeaderError, Row, TableFile, Wanted, checked_name

WANTED = "item, system and response, or with a prompt or context (--column names other headings)"


def read_table_entries(file: TableFile, source: Source) -> tuple[str, Iterator[Entry]]:
    """Return what the table was taken for, and its entries."""
    one_object.refuse_by_shape(file, lambda keys: _is_header(keys, set()))
    named = {column for _, column in source.options.columns}
    wanted = Wanted(
        lambda columns: _is_header(columns, named),
        WANTED,
        exact=True,
        repeatable=promptfoo_csv.REPEATED,
    )
    try:
        table = file.table(wanted)
    except NoHeaderError:
        _note_likeliest_header(file, source)
        raise
    refuse_judgments(table.columns, file.name)
    rows = Rows(table, held=file.workbook is not None)
    start = source.note_start(table.columns, rows.first)
    if not rows.first:
        raise InputError(f"{file.name}: has a header but no responses or prompts.")
    if promptfoo_csv.is_results(table.columns, rows):
        start.layout = "promptfoo"
        return start.layout, promptfoo_csv.read(table.columns, rows, source)
    for column in promptfoo_csv.REPEATED:
        if f"{column}#2" in table.columns:
            raise InputError(f'{file.name}: two columns are "{column}". Rename one of them.')

    is_battles = battles.recognise(rows)
    columns = settle_columns(table.columns, rows, source)
    start.roles = columns.role_of_each()
    items = ItemReader(columns, source)
    if is_battles:
        return battles.NAME, battles.read(rows, items)
    one_object.refuse_by_roles(file, rows, columns)
    return f"a table, with {columns.describe()}", _entries(rows, items)


def _note_likeliest_header(file: TableFile, source: Source) -> None:
    """Note the first row that has several cells, or else any, for the user to give roles to."""
    for is_header in (lambda cells: len(cells - {""}) > 1, lambda cells: bool(cells - {""})):
        with suppress(InputError):
            table = file.table(Wanted(is_header, WANTED, exact=True))
            source.note_start(table.columns, table.rows)
            return


def _is_header(columns: set[str], named: set[str]) -> bool:
    """Tell whether a row's cells are a header. `named` are the columns that the user chose."""
    if columns & named or promptfoo_csv.recognise(columns):
        return True
    if columns & {"context", "prompt", "question", "instruction", *headings.CHATS}:
        return True
    # These words are likelier to stand in a title or a row, so one alone makes no header.
    if columns & {*headings.PROMPTS, *headings.CONTEXTS}:
        return len(columns - {""}) > 1 or columns == {"input"}
    roles = {
        role
        for role, others in headings.ALIASES.items()
        if columns & {role, *others, *headings.FALLBACKS.get(role, ())}
    }
    return bool(roles & {"item", "turn", "system"} and roles & {"response", "conversation"})


def _entries(rows: Rows, items: ItemReader) -> Iterator[Entry]:
    if "conversation" in items.roles:
        for row in rows:
            entry = conversations.from_cell(row, items)
            entry.system = _system(row, items)
            yield entry
    elif "turn" in items.roles:
        yield from conversations.from_exchanges(_exchanges(rows, items), items)
    else:
        for row in rows:
            yield from _row_entries(row, items)


def _exchanges(rows: Rows, items: ItemReader) -> Iterator[conversations.Exchange]:
    for row in rows:
        for system, reply in _replies(row, items) or [("", None)]:
            yield conversations.Exchange(row, system, reply)


def _row_entries(row: Row, items: ItemReader) -> Iterator[Entry]:
    """Yield an entry for each response in a row or, if it has none, an entry for its item."""
    entry = items.read(row)
    replies = [(system, reply) for system, reply in _replies(row, items) if reply is not None]
    if len(replies) == 1:
        entry.system, reply = replies[0]
        entry.replies = (reply,)
        yield entry
    elif replies:
        yield from (entry.answered_by(system, reply) for system, reply in replies)
    elif "messages" in items.roles:
        entry.system = _system(row, items)
        entry.failed = bool(entry.system) and not entry.answers
        entry.reasoning = entry.reasoning or items.text(row, "reasoning")
        yield entry
    elif entry.messages or not items.columns.systems:
        may_be_script = not items.columns.systems and "history" not in items.roles
        entry.scripted = may_be_script and is_script(entry.messages)
        yield entry


def _replies(row: Row, items: ItemReader) -> list[tuple[str, Reply | None]]:
    """List each system with its reply. A blank cell in a system's own column gives None."""
    columns = items.columns
    if "response" in columns.roles:
        if columns.roles["response"] not in row.cells:
            raise InputError(f'{row.place}: has no "response", not even an empty one.')
        return [(_system(row, items), reply_at(row, columns.roles["response"], items))]
    if columns.sides:
        return [
            (checked_name(row[name].strip(), "system", row.place), reply_at(row, text, items))
            for name, text in columns.sides
        ]
    return [
        (name, reply_at(row, column, items) if row[column].strip() else None)
        for column, name in columns.systems.items()
    ]


def _system(row: Row, items: ItemReader) -> str:
    if "system" not in items.roles:
        return ""
    return checked_name(row[items.roles["system"]].strip(), "system", row.place)
