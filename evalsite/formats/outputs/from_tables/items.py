"""Read what a row says about its item."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evalsite.formats.contexts import formatting_in, is_json_list, parse_context
from evalsite.formats.corpora.records import Turn, is_chat
from evalsite.formats.errors import InputError
from evalsite.formats.files import parse_json
from evalsite.formats.outputs.entries import Entry
from evalsite.formats.outputs.from_tables.columns import Columns, two_contexts
from evalsite.formats.outputs.messages import read_chat, roles_in
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables import Row, checked_name
from evalsite.formats.transcripts import USER

_WHOLE_NUMBER = re.compile(r"\d+\.0")  # an id that a program has written as a float


class ItemReader:
    """A reader of the cells in a row that describe its item, once the columns are settled."""

    def __init__(self, columns: Columns, source: Source) -> None:
        self.columns = columns
        self.roles = columns.roles
        self.source = source
        self.context_column = self.roles.get("history") or self.roles.get("context")
        self.contexts: dict[str, tuple[Turn, ...]] = {}  # by cell, as rows repeat them
        prompt_roles = {"prompt", "messages", "system_prompt"} & self.roles.keys()
        self.has_prompts = bool(prompt_roles or columns.repeated_prompt)
        self.prompt_is_named = self.roles.get("prompt") in source.options.columns_for("prompt")

    def text(self, row: Row, role: str) -> str:
        """Return the cell for a role exactly, or nothing if it is blank."""
        if role not in self.roles:
            return ""
        cell = row.cells.get(self.roles[role], "")
        return "" if cell.isspace() else cell

    def about(self, row: Row) -> Entry:
        """Make an entry with a row's id, document, note, system message and metadata."""
        entry = Entry(row.place, document=self.text(row, "document"), note=self.text(row, "note"))
        if "item" in self.roles:
            key = checked_name(row[self.roles["item"]].strip(), "item", row.place)
            entry.key = key.removesuffix(".0") if _WHOLE_NUMBER.fullmatch(key) else key
        entry.system_message = self.text(row, "system_prompt") or None
        entry.is_prompt = self.has_prompts
        if self.columns.metadata:
            cells = ((name, row[column].strip()) for column, name in self.columns.metadata.items())
            entry.metadata = {name: cell for name, cell in cells if cell}
        return entry

    def prompt(self, row: Row) -> str:
        """Return the prompt. An instruction is followed by its input, as AlpacaEval joins them."""
        prompt, given = self.text(row, "prompt"), self.text(row, "input")
        return f"{prompt}\n\n{given}" if prompt and given else prompt or given

    def read(self, row: Row) -> Entry:
        """Make an entry with all that `about` reads, and the row's messages, context or prompt."""
        entry = self.about(row)
        if cell := self.text(row, "messages"):
            self._add_chat(entry, cell)
        elif self.context_column and row[self.context_column].strip():
            self._add_context(entry, row[self.context_column])
            entry.former_cell = _former_cell(row, self.context_column)
        if prompt := self.prompt(row):
            column = self.roles["input" if self.text(row, "input") else "prompt"]
            entry.former_cell = _former_cell(row, column)
            self._add_prompt(entry, row, prompt)
            entry.system_message = entry.system_message or ""
            entry.context_cell = ""
        if entry.is_prompt and not all(turn.speaker for turn in entry.messages):
            entry.messages = _with_roles(entry.messages)
        self.check_repeated_prompt(row, entry.messages)
        return entry

    def check_repeated_prompt(self, row: Row, messages: tuple[Turn, ...]) -> None:
        """Refuse a row whose prompt, beside a context, isn't one of that context's turns."""
        column = self.columns.repeated_prompt
        prompt = row[column].strip() if column else ""
        if prompt and all(prompt != turn.text.strip() for turn in messages):
            raise two_contexts(row.place, self.context_column or self.roles["messages"], column)

    def _add_prompt(self, entry: Entry, row: Row, prompt: str) -> None:
        """Add the prompt, which is one message unless its cell is a list of them."""
        listed = self._listed_prompt(row)
        if listed is None:
            turns: tuple[Turn, ...] = (Turn("user", prompt),)
        elif "user" in roles_in(listed):
            chat = read_chat(listed, row.place, self.source.outputs)
            _add_system_message(entry, chat.system_message)
            turns = chat.turns
        else:
            turns = parse_context(prompt, row.place) if listed else ()
        if turns and turns[-1].speaker == "assistant":
            raise InputError(
                f"{row.place}: the prompt's messages end with a reply. If that is the one to "
                f"rate, add --column messages={self.roles['prompt']}."
            )
        entry.messages = (*entry.messages, *turns)

    def _listed_prompt(self, row: Row) -> list[Any] | None:
        """Return a row's prompt as a list, or None if it is a single text.

        JSON and Parquet files have types, which decide. In any other file a prompt is a list only
        if it is JSON with a chat's messages, and the user hasn't named the column as the prompt.
        """
        value = row.value(self.roles["prompt"])
        if self.text(row, "input"):
            return None
        if isinstance(value, list):
            return value
        if row.values is None and not self.prompt_is_named and is_json_list(value):
            with suppress(InputError):
                messages = parse_json(value, row.place)
                if "user" in roles_in(messages):
                    return list(messages)
        return None

    def _add_chat(self, entry: Entry, cell: str) -> None:
        message_in_column = entry.system_message
        chat = read_chat(parse_json(cell, entry.place), entry.place, self.source.outputs)
        if "response" in self.roles:
            if chat.turns[-1].speaker == "assistant":
                raise InputError(
                    f"{entry.place}: the messages end with a reply, and there is a column of "
                    f"responses too. Add --column metadata={self.roles['response']} to rate the "
                    "reply in the messages."
                )
            chat.as_prompt(entry)
        elif self.source.options.conversations:
            chat.as_conversation(entry)
        else:
            chat.as_last_reply(entry)
        entry.system_message = message_in_column
        _add_system_message(entry, chat.system_message)

    def _add_context(self, entry: Entry, cell: str) -> None:
        if cell not in self.contexts:
            if "history" not in self.roles and (sign := formatting_in(cell)):
                raise InputError(
                    f'{entry.place}: the "{self.context_column}" holds {sign}, so its lines may '
                    f"not be turns. Say which it is: --column prompt={self.context_column} for one "
                    f"message, or --column history={self.context_column} for a turn on each line."
                )
            self.contexts[cell] = parse_context(cell, entry.place)
        turns = self.contexts[cell]
        entry.context_cell = cell
        if turns and turns[0].speaker and is_chat(turns):
            turns = tuple(replace(turn, speaker=turn.speaker.lower()) for turn in turns)
            entry.is_prompt = True
            entry.system_message = entry.system_message or ""
        if entry.is_prompt and len(turns) > 1 and turns[0].speaker == "system":
            entry.system_message = turns[0].text
            turns = turns[1:]
        entry.messages = turns


def _former_cell(row: Row, column: str) -> str:
    """Return a cell as older corpora spelt it to make ids: a list was JSON, escaped to ASCII."""
    value = row.value(column)
    return json.dumps(value, default=str) if isinstance(value, list) else row[column]


def _add_system_message(entry: Entry, in_chat: str) -> None:
    if entry.system_message and in_chat not in ("", entry.system_message):
        raise InputError(
            f"{entry.place}: the system message in the chat differs from another in this row. Keep "
            "only one of them."
        )
    entry.system_message = entry.system_message or in_chat


def is_script(turns: tuple[Turn, ...]) -> bool:
    """Tell whether every turn of a context is the user's, as export_items writes a script."""
    return bool(turns) and all(turn.speaker == USER for turn in turns)


def _with_roles(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """Name the speakers of turns that alternate and end with the user's."""
    return tuple(
        Turn("user" if (len(turns) - index) % 2 else "assistant", turn.text)
        for index, turn in enumerate(turns)
    )
