"""The one place where users' files become text and JSON."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from generation.errors import InputError

MAX_FILE_BYTES = 2**30

# Left to choose among all encodings, the detector misreads Windows-1252 as its neighbours.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

Source = Path | zipfile.Path

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile("\r\n?")


def read_text(source: Source, encoding: str | None = None) -> str:
    # Every candidate that decodes the file is returned, and the first of ours is taken: ranked by
    # how noisy the text looks, chat in valid UTF-8 can lose to Windows-1252.
    matches = charset_normalizer.from_bytes(
        _read_bytes(source),
        cp_isolation=[encoding] if encoding else ENCODINGS,
        threshold=100,
        preemptive_behaviour=False,
    )
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"{source}: not text in {tried}. Name its encoding with --encoding.")
    return _LINE_BREAK.sub("\n", str(match))


def _read_bytes(source: Source) -> bytes:
    try:
        if isinstance(source, Path):
            size = source.stat().st_size
        else:
            size = source.root.getinfo(source.at).file_size
        if size > MAX_FILE_BYTES:
            raise InputError(f"{source}: larger than the limit of {MAX_FILE_BYTES >> 20:,} MB.")
        return source.read_bytes()
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{source}: can't be unpacked ({error}).") from error


def storable(text: str) -> str:
    """Without what a database or a UTF-8 export can't hold: NULs and halves of an emoji."""
    return _LONE_SURROGATE.sub("\ufffd", text.replace("\x00", ""))


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        raise InputError(f"{place}: not valid JSON ({error}).") from error
    except RecursionError as error:
        raise InputError(f"{place}: the JSON is nested too deeply.") from error


def json_records(
    text: str, name: str, fold_keys: bool = True
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file or a JSON list, with its place."""
    values: Iterator[tuple[str, Any]]
    if text.lstrip().startswith("["):
        entries = parse_json(text, name)
        values = ((f"{name}, entry {number}", entry) for number, entry in enumerate(entries, 1))
    else:
        # Not splitlines(): it also breaks at U+2028, which JSON allows inside a string.
        lines = ((f"{name}, line {n}", line) for n, line in enumerate(text.split("\n"), 1))
        values = ((place, parse_json(line, place)) for place, line in lines if line.strip())
    for place, value in values:
        yield place, json_object(value, place, fold_keys)


def json_object(value: Any, place: str, fold_keys: bool = True) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object, {{...}}.")
    return {key.strip().lower(): entry for key, entry in value.items()} if fold_keys else value
