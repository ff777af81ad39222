"""Read the reply in a table's cell."""

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Reply, join_reasoning, reply_from
from evalsite.formats.outputs.from_tables.items import ItemReader
from evalsite.formats.outputs.messages import read_reply, roles_in
from evalsite.formats.tables import Row


def reply_at(row: Row, column: str, items: ItemReader) -> Reply:
    """Read the reply in a cell.

    In JSON and Parquet the cell may hold the reply as a chat's message. It may also be null, which
    stands for a failed request.
    """
    value, reasoning = row.value(column), items.text(row, "reasoning")
    if isinstance(value, str):
        return reply_in(row[column], items, reasoning)
    if not row[column]:
        return Reply("", unfinished=True)
    messages = [value] if isinstance(value, dict) and "content" in value else value
    roles = roles_in(messages)
    if not roles:
        return Reply(row[column], reasoning)
    if roles != ["assistant"]:
        raise InputError(
            f'{row.place}: "{column}" holds other messages than one reply. If it is the whole '
            f"chat, add --column messages={column}."
        )
    reply = read_reply(messages[0], row.place, items.source.outputs)
    return Reply(
        reply.text,
        join_reasoning(reasoning, reply.reasoning),
        unfinished=reply.unfinished or (not reply.text and messages[0].get("content", "") is None),
    )


def reply_in(text: str, items: ItemReader, reasoning: str = "") -> Reply:
    """Make a reply from a text in this table, with any reasoning that it opens with set apart."""
    return reply_from(text, items.source.outputs, reasoning, "reasoning" in items.roles)
