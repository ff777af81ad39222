"""Read a table of ready responses: a row for each, or a column for each system."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evalsite.corpora.transcripts import (
    SYSTEM,
    USER,
    format_transcript,
    parse_transcript,
    read_transcript,
)
from generation.corpora.records import Turn
from generation.errors import InputError
from generation.tables import Row, Table, checked_name, read_table
from generation.tables.rows import find_roles, turn_number

MAX_TEXT_LENGTH = 50_000  # of a response, a context or a note
MAX_DOCUMENT_LENGTH = 2_000_000
MAX_SYSTEMS = 100

ALIASES = {
    "item": ("item_id", "id"),
    "system": ("model", "system_name", "model_name"),
    "response": ("output", "reply"),
    "conversation": ("transcript",),
    "context": ("prompt", "question", "history", "input", "user"),
    "document": ("passage", "knowledge"),
    "note": ("notes",),
    "turn": (),
}
_ABOUT_ITEMS = re.compile(
    r"#|no\.?|nr\.?|index|row|category|type|topic|domain|source|split|tags?|labels?|language|date|"
    r"remarks?|comments?|scores?|ratings?|winner|status|url|unnamed:_\d+|.*_id"
)
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_WANTED = "item, system and response, or with context and a column for each system"


@dataclass
class Outputs:
    """Items and systems are as first spelt in the file."""

    has_contexts: bool
    responses: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and system
    contexts: dict[str, str] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)  # each item's first row
    whole_conversations: bool = False
    ignored_columns: list[str] = field(default_factory=list)  # which could have been systems

    def scripts(self) -> dict[str, tuple[Turn, ...]]:
        """The user's turns in each item's first conversation."""
        firsts = {item: text for (item, _), text in reversed(self.responses.items())}
        said = {item: parse_transcript(text) for item, text in firsts.items()}
        return {item: tuple(t for t in turns if t.speaker == USER) for item, turns in said.items()}


def read_outputs(path: Path, encoding: str | None = None) -> Outputs:
    table = read_table(path, _is_header, _WANTED, encoding)
    roles = find_roles(table.columns, ALIASES, str(path))
    if "conversation" in roles and ("response" in roles or "system" not in roles):
        ids = roles.pop("conversation")  # then it only names one
        roles |= {"item": ids} if "turn" in roles and "item" not in roles else {}
        table.columns.pop(ids)
    rows: Iterator[Row] = (_by_role(row, roles) for row in table.rows)
    ignored: list[str] = []
    if "system" not in roles:
        sides = _sides(table.columns)
        rows = _paired_rows(table, roles, sides) if sides else _wide_rows(table, roles, ignored)
    outputs = gather_outputs(rows, set(roles), str(path))
    outputs.ignored_columns = ignored
    return outputs


def gather_outputs(rows: Iterator[Row], roles: set[str], name: str) -> Outputs:
    """From rows whose cells are named by role."""
    whole = "conversation" in roles or "turn" in roles
    outputs = Outputs("context" in roles or whole, whole_conversations=whole)
    spellings: dict[str, str] = {}
    for row in _joined_turns(rows) if "turn" in roles else rows:
        _add(outputs, row, spellings)
        if len(spellings) > MAX_SYSTEMS:
            raise InputError(f"{name}: has over {MAX_SYSTEMS} systems. Is that the right column?")
    if not outputs.responses:
        raise InputError(f"{name}: has a header but no responses.")
    return outputs


def _is_header(columns: set[str]) -> bool:
    has = {role for role, others in ALIASES.items() if columns & {role, *others}}
    if has & {"system", "response"}:
        return bool(
            "system" in has
            and has & {"response", "conversation"}
            and has & {"item", "context", "turn"}
        )
    known = {name for role, others in ALIASES.items() for name in (role, *others)}
    return "context" in has and len(columns - known - {""}) >= 2


def _by_role(row: Row, roles: dict[str, str]) -> Row:
    cells = {role: row.cells[column] for role, column in roles.items() if column in row.cells}
    if "item" not in roles and "turn" not in roles and cells.get("context"):
        # The same in any file, so that other systems' responses can follow.
        known_by = f"{cells['context']}\0{cells.get('document', '')}".encode()
        cells["item"] = hashlib.sha256(known_by).hexdigest()[:12]
    if re.fullmatch(r"\d+\.0", cells.get("item", "")):  # as a script writes a whole number
        cells["item"] = cells["item"].removesuffix(".0")
    return Row(row.place, cells)


def _wide_rows(table: Table, roles: dict[str, str], ignored: list[str]) -> Iterator[Row]:
    """Here an empty cell is a missing response; within a conversation, an empty one."""
    rows = list(table.rows)
    systems = {}
    for column, heading in table.columns.items():
        cells = [] if column in roles.values() else [row for row in rows if row[column]]
        if cells and (
            _ABOUT_ITEMS.fullmatch(column) or all(_NUMBER.fullmatch(r[column]) for r in cells)
        ):
            ignored.append(heading or "(no heading)")
        elif cells and not column:
            raise InputError(f"{cells[0].place}: there is text in a column with no heading.")
        elif cells:
            systems[column] = heading
    talks = {
        (_by_role(row, roles)["item"], c)
        for row in rows
        for c in systems
        if "turn" in roles and row[c]
    }
    for row in rows:
        shared = _by_role(row, roles)
        for column, system in systems.items():
            if row[column] or (shared["item"], column) in talks:
                yield Row(row.place, shared.cells | {"system": system, "response": row[column]})


def _paired_rows(
    table: Table, roles: dict[str, str], sides: list[tuple[str, str]]
) -> Iterator[Row]:
    for row in table.rows:
        for name, text in sides:
            yield Row(
                row.place, _by_role(row, roles).cells | {"system": row[name], "response": row[text]}
            )


def _sides(columns: Collection[str]) -> list[tuple[str, str]]:
    """Such as model_a with response_a: each holds a system's name, and what it said."""
    return [
        (name, f"{text}_{side}")
        for name in columns
        for kind, _, side in [name.partition("_")]
        for text in ("response", *ALIASES["response"], "answer")
        if kind in ("system", "model") and f"{text}_{side}" in columns
    ]


def _joined_turns(rows: Iterator[Row]) -> Iterator[Row]:
    """With a turn column, an item is a conversation, and each row one exchange in it."""
    exchanges: defaultdict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
    messages: dict[tuple[str, int], str] = {}  # people often give them for one system only
    for row in rows:
        number = turn_number(row)
        own = exchanges[checked_name(row["item"], "item", row.place), row["system"].casefold()]
        if own.setdefault(number, row).cells != row.cells:
            raise InputError(f"{row.place}: a second turn {number} of that item and system.")
        if row["context"]:
            messages.setdefault((row["item"], number), row["context"])
    for own in exchanges.values():
        turns, cells = [], dict[str, str]()
        for number, row in sorted(own.items()):
            if not (message := row["context"] or messages.get((row["item"], number))):
                raise InputError(f'{row.place}: the "context", what the user said, is missing.')
            turns += [Turn(USER, message), Turn(SYSTEM, row["response"])]
            cells |= {
                role: row[role] for role in ("item", "system", "document", "note") if row[role]
            }
        yield Row(own[min(own)].place, cells | {"conversation": format_transcript(turns)})


def _add(outputs: Outputs, row: Row, spellings: dict[str, str]) -> None:
    item, system = (checked_name(row[role], role, row.place) for role in ("item", "system"))
    system = spellings.setdefault(system.casefold(), system)
    for role, text in row.cells.items():
        if len(text) > (limit := MAX_DOCUMENT_LENGTH if role == "document" else MAX_TEXT_LENGTH):
            raise InputError(f"{row.place}: the {role} is over {limit:,} characters long.")
    if outputs.whole_conversations:
        response = read_transcript(row["conversation"], row.place)
    elif "response" in row.cells:
        response = row["response"]
    else:
        raise InputError(f'{row.place}: has no "response", not even an empty one.')
    if outputs.responses.setdefault((item, system), response) != response:
        raise InputError(f'{row.place}: a second, different response by {system} to "{item}".')
    outputs.places.setdefault(item, row.place)
    # People often fill these in on an item's first row only.
    shared = {"context": outputs.contexts, "document": outputs.documents, "note": outputs.notes}
    if outputs.whole_conversations:  # there a context can only be a word on the setting
        shared["context"] = outputs.notes if not row["note"] else {}
    for role, by_item in shared.items():
        if row[role] and by_item.setdefault(item, row[role]).split() != row[role].split():
            raise InputError(
                f'{row.place}: item "{item}" has another {role} at {outputs.places[item]}.'
            )
