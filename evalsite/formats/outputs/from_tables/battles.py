"""Read Chatbot Arena's battles. A prompt or response is a JSON list with a text for each turn."""

import json
from collections.abc import Iterator
from dataclasses import replace

from evalsite.formats.corpora.records import Turn
from evalsite.formats.errors import InputError
from evalsite.formats.files import verbatim
from evalsite.formats.outputs.entries import Entry, reply_from
from evalsite.formats.outputs.from_tables.items import ItemReader
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.tables import Row, checked_name

NAME = "Arena battles"
COLUMNS = ("prompt", "response_a", "response_b")
BATTLES_AGAINST_ITSELF = "Battles of a model against itself, which are left out"


def recognise(rows: Rows) -> bool:
    """Tell whether a table holds battles, by whether at least half of its first rows do.

    Thus one odd cell doesn't change how all the rows are read.
    """
    listed = sum(all(_parse_turns(row[column]) for column in COLUMNS) for row in rows.first)
    return 2 * listed >= len(rows.first)


def read(rows: Rows, items: ItemReader) -> Iterator[Entry]:
    """Yield an entry for each battle's prompt, and one for each of its two responses."""
    sides = items.columns.sides
    if len(sides) != 2 and not items.source.file.prompts_only:
        raise InputError(
            f'{items.source.file.name}: these battles have no "model_a" and "model_b" to say '
            "whose the responses are."
        )
    for row in rows:
        names = [checked_name(row[name].strip(), name, row.place) for name, _ in sides]
        if len(set(map(str.casefold, names))) < len(names):
            items.source.outputs.counts[BATTLES_AGAINST_ITSELF] += 1
            continue
        item = items.about(row)
        asked = _required_turns(row, "prompt")
        if not asked or None in asked:
            raise InputError(f'{row.place}: one of the turns of the "prompt" has no text.')
        item.messages = tuple(Turn("user", text or "") for text in asked)
        item.scripted = True
        yield item
        for name, (_, column) in zip(names, sides, strict=True):
            texts = _required_turns(row, column)[: items.source.options.turns]
            if not texts or None in texts:
                yield replace(item, system=name, failed=True)
            else:
                replies = tuple(reply_from(text or "", items.source.outputs) for text in texts)
                yield replace(item, system=name, replies=replies)


def _required_turns(row: Row, column: str) -> list[str | None]:
    turns = _parse_turns(row[column])
    if turns is None:
        raise InputError(f'{row.place}: "{column}" must be a JSON list with a text for each turn.')
    return turns


def _parse_turns(cell: str) -> list[str | None] | None:
    """Return the texts in a cell, or None unless it is a JSON list of texts and nulls."""
    try:
        turns = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        return None
    if not isinstance(turns, list):
        return None
    if not all(turn is None or isinstance(turn, str) for turn in turns):
        return None
    return [None if turn is None else verbatim(turn) for turn in turns]
