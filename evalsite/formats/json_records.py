"""Read the objects in JSON Lines, a JSON list or a lone object, a batch at a time."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from evalsite.formats.files import (
    MAX_FILE_BYTES,
    Source,
    copy_to_scratch,
    json_error,
    json_object,
    parse_json,
    read_lines,
)
from evalsite.formats.long_text import LongText
from evalsite.formats.places import NumberedPlaces, Places

Record = dict[str, Any]

_OPENS_INDENTED_OBJECT = re.compile(r"\s*\{[ \t]*[\r\n]")
_SPACE = re.compile(r"[ \t\n\r]*")
_AFTER_ENTRY = re.compile(r"[ \t\n\r]*([,\]]?)[ \t\n\r]*")
_LONGEST_TOKEN = 16  # as of -Infinity or an escaped pair of surrogates, which a chunk may cut
_DECODER = json.JSONDecoder(strict=False)


class Batch(NamedTuple):
    """Some of a file's records, and the place of each."""

    places: Places
    records: list[Record]


def json_batches(text: LongText) -> Iterator[Batch]:
    """Yield a text's objects. A fault is raised only when the reading reaches it."""
    batches: Iterator[tuple[Places, list[Any]]]
    if text.start.lstrip().startswith("["):
        batches = ListReader(text).batches()
    elif _OPENS_INDENTED_OBJECT.match(text.start) or _is_one_value_on_several_lines(text):
        batches = iter([([text.name], [parse_json(text.whole(), text.name)])])
    else:
        batches = _lines(text)
    for places, values in batches:
        if set(map(type, values)) - {dict}:
            for place, value in zip(places, values, strict=True):
                json_object(value, place, fold_keys=False)
        if values:
            yield Batch(places, values)


def _lines(text: LongText) -> Iterator[tuple[Places, list[Any]]]:
    first = 1
    for piece in text.pieces():
        # Not splitlines(): it also breaks at U+2028, which JSON allows inside a string.
        lines = piece.split("\n")
        numbers, values = [], []
        for number, line in enumerate(lines, first):
            if line and not line.isspace():
                numbers.append(number)
                values.append(parse_json(line, f"{text.name}, line {number}"))
        yield NumberedPlaces(f"{text.name}, line ", numbers), values
        first += len(lines) - 1


def _is_one_value_on_several_lines(text: LongText) -> bool:
    """Tell whether the first JSON value goes on past its line, and is all that the text holds."""
    lines = (line for piece in text.pieces() for line in piece.split("\n") if line.strip())
    first_lines = list(islice(lines, 2))
    if len(first_lines) < 2 or _end_of_value(first_lines[0].strip()):
        return False
    whole = text.whole().strip()
    return _end_of_value(whole) == len(whole)


def _end_of_value(text: str) -> int:
    """Return the length of the JSON value that a text starts with, or 0 if there is none."""
    try:
        return _DECODER.raw_decode(text)[1]
    except (ValueError, RecursionError):
        return 0


class ListReader:
    """Reads the entries of one JSON list, and holds only the part of its text that it is at."""

    def __init__(self, text: LongText) -> None:
        self._text = text
        self._chunks = text.chunks()
        self._held = ""
        self._at = 0  # in `_held`
        # What came before `_held`, for the position that an error gives.
        self._passed = self._passed_lines = self._passed_in_line = 0

    def batches(self) -> Iterator[tuple[Places, list[Any]]]:
        """Yield the entries that each chunk of the text ends, with their places."""
        count = 0
        try:
            for entries in self._entries():
                numbers = range(count + 1, count + len(entries) + 1)
                yield NumberedPlaces(f"{self._text.name}, entry ", numbers), entries
                count += len(entries)
        except (ValueError, RecursionError) as error:
            raise json_error(error, self._text.name, self._position(error)) from error

    def _entries(self) -> Iterator[list[Any]]:
        if self._next_sign() != "[":
            raise json.JSONDecodeError("Expecting value", self._held, self._at)
        self._at += 1
        is_closed = self._next_sign() == "]"
        self._at += is_closed
        while not is_closed:
            self._next_sign()
            entries: list[Any] = []
            try:
                is_closed = self._take_entries(entries)
            except json.JSONDecodeError as error:
                is_near_end = error.pos + _LONGEST_TOKEN >= len(self._held)
                may_be_cut = is_near_end or error.msg.startswith("Unterminated string")
                if not may_be_cut or not self._read_on():
                    raise
            yield entries
        if self._next_sign():
            raise json.JSONDecodeError("Extra data", self._held, self._at)

    def _take_entries(self, entries: list[Any]) -> bool:
        """Add entries until the list closes, and tell if it has. Cut text raises a JSON error."""
        held = self._held
        while True:
            entry, end = _DECODER.raw_decode(held, self._at)
            after = _AFTER_ENTRY.match(held, end)
            if not after or not after[1]:
                fault = after.end() if after else end
                raise json.JSONDecodeError("Expecting ',' delimiter", held, fault)
            entries.append(entry)
            self._at = after.end()
            if after[1] == "]" or self._at == len(held):
                return after[1] == "]"

    def _next_sign(self) -> str:
        """Move past white space, and return the next character, or nothing at the text's end."""
        while True:
            if space := _SPACE.match(self._held, self._at):
                self._at = space.end()
            if self._at < len(self._held) or not self._read_on():
                return self._held[self._at : self._at + 1]

    def _read_on(self) -> bool:
        """Drop what has been read, and at least double the rest. Tell if there was more text."""
        parts = [self._held[self._at :]]
        if len(parts[0]) > MAX_FILE_BYTES:
            raise self._text.too_long("an entry")
        added = 0
        while added <= len(parts[0]) and (chunk := next(self._chunks, "")):
            parts.append(chunk)
            added += len(chunk)
        if not added:
            return False
        dropped = self._held[: self._at]
        self._passed += len(dropped)
        self._passed_lines += dropped.count("\n")
        _, line_feed, last_line = dropped.rpartition("\n")
        self._passed_in_line = len(last_line) + (0 if line_feed else self._passed_in_line)
        self._held, self._at = "".join(parts), 0
        return True

    def _position(self, error: Exception) -> str:
        """Say where in the whole text a fault is, in the words of the `json` module."""
        if not isinstance(error, json.JSONDecodeError):
            return ""
        line = self._passed_lines + error.lineno
        column = error.colno + (self._passed_in_line if error.lineno == 1 else 0)
        return f"line {line} column {column} (char {self._passed + error.pos})"


def stream_json_records(source: Source, encoding: str | None) -> Iterator[tuple[str, Record]]:
    """Yield the place and content of each object in JSON Lines or a JSON list, with folded keys."""
    for index, (place, line) in enumerate(read_lines(source, encoding)):
        if index == 0 and line.lstrip().startswith("["):
            for batch in json_batches(LongText(copy_to_scratch(source), str(source), encoding)):
                for entry_place, record in zip(*batch, strict=True):
                    yield entry_place, json_object(record, entry_place)
            return
        yield place, json_object(parse_json(line, place), place)
