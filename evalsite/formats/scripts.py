"""Read a table of scripts. A script is a list of the user's turns, with a row for each turn."""

from dataclasses import dataclass, field
from pathlib import Path

from evalsite.formats.corpora.records import Dialogue, Turn
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import MAX_TEXT_LENGTH, MAX_TURNS
from evalsite.formats.tables import Row, Wanted, checked_name, open_table
from evalsite.formats.tables.column_matching import match_roles
from evalsite.formats.tables.rows import turn_number
from evalsite.formats.transcripts import USER

PROMPT_HEADINGS = ("prompt", "question", "instruction")
ALIASES = {
    "item": ("id", "script", "conversation"),
    "text": ("context", *PROMPT_HEADINGS, "message", "user"),
    "turn": (),
    "document": (),
    "note": (),
    "system_prompt": (),
}


@dataclass
class Scripts:
    """The scripts of one table, each as a test dialogue in which nobody has replied yet."""

    are_prompts: bool
    dialogues: list[Dialogue] = field(default_factory=list)
    about: dict[str, tuple[str, dict[str, str]]] = field(default_factory=dict)  # note and metadata


def read_scripts(path: Path, encoding: str | None = None) -> Scripts:
    """Read the scripts in a table.

    A column with no role becomes metadata, if it has at most one value in each script.
    """
    table = open_table(path, encoding).table(Wanted(_is_header, "item and text", exact=True))
    roles = match_roles(table.columns, ALIASES, str(path))
    by_item: dict[str, list[Row]] = {}
    for row in table.rows:
        text = row[roles["text"]]
        checked_name(text if text.strip() else "", "text", row.place, MAX_TEXT_LENGTH)
        key = checked_name(row[roles["item"]].strip(), "item", row.place)
        rows = by_item.setdefault(key, [])
        rows.append(row)
        if len(rows) > MAX_TURNS:
            raise InputError(f"{row.place}: a script may have at most {MAX_TURNS} turns.")
    if not by_item:
        raise InputError(f"{path}: has a header but no turns.")

    metadata_columns = {
        column: heading
        for column, heading in table.columns.items()
        if column
        and column not in roles.values()
        and all(len(_distinct_values(rows, column)) <= 1 for rows in by_item.values())
    }
    scripts = Scripts(are_prompts=roles["text"] in PROMPT_HEADINGS or "system_prompt" in roles)
    for key, rows in by_item.items():
        if "turn" in roles:
            rows.sort(key=turn_number)
        turns = [Turn(USER, row[roles["text"]]) for row in rows]
        if system_message := _first_filled(rows, "system_prompt"):
            turns.insert(0, Turn("system", system_message))
        document = _first_filled(rows, "document")
        scripts.dialogues.append(
            Dialogue(key, tuple(turns), document, split="test", replies="next")
        )
        metadata = {
            heading: value
            for column, heading in metadata_columns.items()
            for value in _distinct_values(rows, column)
        }
        scripts.about[key] = (_first_filled(rows, "note"), metadata)
    return scripts


def _is_header(columns: set[str]) -> bool:
    return all(columns & {role, *ALIASES[role]} for role in ("item", "text"))


def _distinct_values(rows: list[Row], column: str) -> set[str]:
    """Return the distinct values that a column has in these rows, without blank ones."""
    return {row[column].strip() for row in rows} - {""}


def _first_filled(rows: list[Row], column: str) -> str:
    return next((row[column] for row in rows if row[column].strip()), "")
