"""Refuse JSON whose one object holds all the records.

Such a file would otherwise be read as a single row, whose cells hold all the others.
"""

from collections.abc import Callable
from typing import Any

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.from_tables import headings
from evalsite.formats.outputs.from_tables.columns import Columns
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.messages import roles_in
from evalsite.formats.tables import TableFile, column_name


def refuse_by_shape(file: TableFile, is_header: Callable[[set[str]], bool]) -> None:
    """Refuse an object with a key for each column or each record, or its records under one key."""
    if len(file.records) != 1:
        return
    record = file.records.first
    values = list(record.values())
    if not values or not all(isinstance(value, dict | list) for value in values):
        return
    keys = set(map(column_name, record))
    if keys & {*headings.CHATS, "conversation"} or any(map(roles_in, values)):
        return
    if len(values) == 1:
        holds_all = not is_header(keys) or keys <= set(headings.PROMPTS)
    else:
        holds_all = len({(type(value), len(value)) for value in values}) == 1
    if holds_all:
        raise _refusal(file)


def refuse_by_roles(file: TableFile, rows: Rows, columns: Columns) -> None:
    """Refuse an object with a key for each column, even if others hold single values.

    One record can have a list of turns, or data for a response. It is a set of columns if it has
    both, or several ids or names of systems.
    """
    if len(file.records) != 1:
        return
    roles = {
        "response" if column in columns.systems else role
        for column, role in columns.role_of_each().items()
        if _holds_several(rows.first[0].value(column))
    }
    is_asked = roles & {"prompt", "context", "history"}
    if roles & {"item", "system"} or (is_asked and "response" in roles):
        raise _refusal(file)


def _holds_several(value: Any) -> bool:
    """Tell whether a value is a list or an object, other than a chat or one of its messages."""
    if isinstance(value, dict):
        return bool(value) and "content" not in value
    return isinstance(value, list) and bool(value) and not roles_in(value)


def _refusal(file: TableFile) -> InputError:
    return InputError(
        f"{file.name}: is one JSON object that holds all the records. Save a list with an "
        'object for each record instead, as pandas does with orient="records".'
    )
