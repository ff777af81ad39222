"""Evalsite's own corpus format: JSON Lines, a dialogue a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from generation.corpora.records import Dialogue, Split, Turn
from generation.errors import InputError
from generation.files import Source, json_object, json_records, read_text, storable

FORMAT_VERSION = 1
MAX_ID_LENGTH = 180

SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}


def read(source: Source, encoding: str | None = None) -> Iterator[Dialogue]:
    """A file named for a split (`train.jsonl`) gives that split to dialogues that state none."""
    stem = Path(source.name).stem
    file_split = SPLIT_NAMES.get(stem.lower())
    records = json_records(read_text(source, encoding), str(source))
    for number, (place, record) in enumerate(records, 1):
        if record.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{place}: this Evalsite reads format_version {FORMAT_VERSION}.")
        dialogue_id = _text(record, "id", place) or f"{stem}-{number}"
        if len(dialogue_id) > MAX_ID_LENGTH:
            raise InputError(f"{place}: the id is longer than {MAX_ID_LENGTH} characters.")
        turns = record.get("turns") or record.get("messages", record.get("turns"))
        yield Dialogue(
            id=dialogue_id,
            turns=parse_turns(turns, place),
            document=_text(record, "document", place),
            split=_split(record, place) or file_split,
        )


def as_line(dialogue: Dialogue) -> str:
    return json.dumps(dialogue.as_json(), ensure_ascii=False) + "\n"


def parse_turns(value: Any, place: str) -> tuple[Turn, ...]:
    if not isinstance(value, list):
        raise InputError(f'{place}: expected "turns" (or "messages"), a list.')
    return tuple(_turn(turn, f"{place}, turn {number}") for number, turn in enumerate(value, 1))


def _turn(value: Any, place: str) -> Turn:
    record = {"text": value} if isinstance(value, str) else json_object(value, place)
    if "text" not in record and "content" not in record:
        raise InputError(f'{place}: has no "text" (or "content").')
    return Turn(
        speaker=_text(record, "speaker", place) or _text(record, "role", place),
        text=_text(record, "text", place) or _text(record, "content", place),
        anchor=_text(record, "anchor", place),
    )


def _text(record: dict[str, Any], key: str, place: str) -> str:
    value = record.get(key)
    if isinstance(value, list | dict | bool):
        raise InputError(f'{place}: "{key}" must be text.')
    return "" if value is None else storable(str(value)).strip()


def _split(record: dict[str, Any], place: str) -> Split | None:
    name = _text(record, "split", place)
    if name and name.lower() not in SPLIT_NAMES:
        raise InputError(f'{place}: the split "{name}" is not train, valid or test.')
    return SPLIT_NAMES.get(name.lower())
