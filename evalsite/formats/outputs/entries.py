"""Entries: the common form that every file of outputs is read into, whatever its layout."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any

from evalsite.formats.corpora.records import Turn
from evalsite.formats.reasoning import find_parts
from evalsite.formats.scratch import KeptText, Scratch
from evalsite.formats.tables import as_cell

MAX_TEXT_LENGTH = 1_000_000  # of a message, a response, its reasoning, a note or metadata
MAX_DOCUMENT_LENGTH = 2_000_000
MAX_SYSTEMS = 100
MAX_TURNS = 100  # of a script
MAX_ENTRIES = 5_000_000  # of one import, each of which takes some memory
LONGEST_IN_MEMORY = 160  # a shorter text takes no more room than saying where it is

SPLIT_AT_LONE_TAG = (
    "Replies whose text before a lone </think> was taken for reasoning, which raters don't see"
)


class Reply:
    """The text of one reply, with its reasoning set apart. Either may lie in a scratch file."""

    __slots__ = ("_reasoning", "_text", "unfinished")

    def __init__(
        self, text: str | KeptText, reasoning: str | KeptText = "", unfinished: bool = False
    ) -> None:
        self._text = text
        self._reasoning = reasoning
        self.unfinished = unfinished  # whether the request ended before the reply began

    @property
    def text(self) -> str:
        return str(self._text)

    @property
    def reasoning(self) -> str:
        return str(self._reasoning)

    def lengths(self) -> tuple[int, int]:
        """Return the lengths of the text and the reasoning, without reading them."""
        return len(self._text), len(self._reasoning)

    def move_to(self, scratch: Scratch) -> None:
        """Let go of the long texts, which are read from the scratch file from now on."""
        if isinstance(self._text, str) and len(self._text) > LONGEST_IN_MEMORY:
            self._text = scratch.keep(self._text)
        if isinstance(self._reasoning, str) and len(self._reasoning) > LONGEST_IN_MEMORY:
            self._reasoning = scratch.keep(self._reasoning)

    def __iter__(self) -> Iterator[Any]:
        """Let a reply be unpacked into its text, its reasoning and whether it is unfinished."""
        return iter((self.text, self.reasoning, self.unfinished))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reply) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Reply{tuple(self)!r}"


class KeptTurns:
    """The turns of a conversation, of which there is at least one, in a scratch file."""

    __slots__ = ("_kept",)

    def __init__(self, turns: tuple[Turn, ...], scratch: Scratch) -> None:
        parts = [(turn.speaker, turn.text, turn.anchor) for turn in turns]
        self._kept = scratch.keep(json.dumps(parts, ensure_ascii=False))

    def __iter__(self) -> Iterator[Turn]:
        return (Turn(*parts) for parts in json.loads(str(self._kept)))


@dataclass(slots=True)
class Entry:
    """What one record or row says: an item, one system's response to it, or both."""

    place: str
    key: str = ""  # the item's id, if the file gives one
    messages: tuple[Turn, ...] = ()  # what came before the reply, without the system message
    system_message: str | None = None  # None if the file doesn't say whether there was one
    system: str = ""
    replies: tuple[Reply, ...] = ()  # the reply or, if scripted, one to each message
    scripted: bool = False  # whether the messages are all the user's, and answered in turn
    transcript: tuple[Turn, ...] | KeptTurns = ()  # a whole conversation, in place of replies
    reasoning: str | KeptText = ""  # whatever belongs to no single one of the replies
    unfinished: tuple[bool, ...] = ()  # `Reply.unfinished` for each reply in the transcript
    failed: bool = False  # whether the system was asked and gave no response
    is_prompt: bool = True  # False for talk between people
    context_cell: str = ""  # the messages' cell, from which an item with no id gets its key
    former_cell: str = ""  # the cell that an older corpus would have stored as the context
    file: str = ""  # the name of the file that it came from, if any
    document: str = ""
    note: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def answers(self) -> bool:
        """Tell whether the entry holds a response."""
        return bool(self.replies or self.transcript)

    def answered_by(self, system: str, reply: Reply) -> "Entry":
        """Return a copy that holds a system's reply. `dataclasses.replace` takes far longer."""
        copy = Entry(*_every_field(self))
        copy.system, copy.replies = system, (reply,)
        return copy

    def mark_failed(self) -> None:
        """Record that the request failed, and drop whatever response the entry had."""
        self.failed = True
        self.replies = ()
        self.transcript = ()


_every_field = attrgetter(*(each.name for each in fields(Entry)))


@dataclass
class FileStart:
    """How a file begins, and what its columns have been taken for so far. A preview shows this."""

    name: str
    layout: str = ""  # the name of a tool's layout, whose keys have fixed meanings
    headings: dict[str, str] = field(default_factory=dict)  # by column
    rows: list[Mapping[str, str]] = field(default_factory=list)  # the first, with cells by column
    roles: dict[str, str] = field(default_factory=dict)  # by column


@dataclass
class Outputs:
    """The entries of one or more files, and what their readers have to tell the user."""

    entries: list[Entry] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)  # a sentence on how each file was read
    starts: list[FileStart] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)  # columns that could have been systems
    # The headings of the columns that were taken for systems, by the name of their file.
    inferred_systems: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # warnings that end in a number


def reply_from(text: str, outputs: Outputs, reasoning: str = "", has_column: bool = False) -> Reply:
    """Make a reply from a text, moving any reasoning that it opens with to the end of `reasoning`.

    `has_column` says that the file keeps reasoning apart, even if this reply has none.
    """
    if "<" not in text and "[" not in text:  # much the commonest case, and the quickest test
        return Reply(text, reasoning)
    parts = find_parts(text, lone_tag=not (reasoning or has_column))
    if parts.at_lone_tag:
        outputs.counts[SPLIT_AT_LONE_TAG] += 1
    return Reply(parts.reply, join_reasoning(reasoning, parts.reasoning), parts.unfinished)


def join_reasoning(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def metadata_from(record: Mapping[str, Any], without: Collection[str] = ()) -> dict[str, str]:
    """Return a record's values as texts by name, except empty ones and the keys in `without`."""
    texts = {
        as_cell(name).strip(): as_cell(value).strip()
        for name, value in record.items()
        if name not in without and value not in ([], {})
    }
    return {name: text for name, text in texts.items() if name and text}
