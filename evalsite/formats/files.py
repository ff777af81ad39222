"""Turn users' files into text, JSON and TOML. Every reader decodes its files here.

Throughout `evalsite.formats`, a *place* is the text that starts an error's message and says where
the fault is, such as "outputs.csv, line 3".
"""

import codecs
import gzip
import io
import json
import re
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any, cast

import charset_normalizer

from evalsite.formats.errors import InputError
from evalsite.formats.scratch import Scratch

MAX_FILE_BYTES = 2**30  # for a file that is read whole
MAX_TABLE_BYTES = 2**32  # for one that is read a part at a time
MAX_LINE_LENGTH = 2**24
MAX_DEPTH = 100
CHUNK_BYTES = 2**20
SAMPLE_BYTES = 2**24  # of a streamed file, to settle its encoding
_PARTS_IN_SAMPLE = 16

# Left to choose among all encodings, the detector misreads Windows-1252 as its neighbours.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

Source = Path | zipfile.Path

# How files that aren't text begin, so that they aren't blamed on their encoding.
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an .xlsx workbook",
    b"PK\x05\x06": "an empty zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"\xfd7zXZ\x00": "an xz archive",
    b"BZh91AY&SY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xd0\xcf\x11\xe0": "an old Office file, or one with a password",
    b"%PDF-": "a PDF",
    b"$FL2@": "an SPSS file",
    b"SQLite format 3\x00": "an SQLite database",
}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile("\r\n?")
_JSON_DECODER = json.JSONDecoder(strict=False)


def read_bytes(source: Source) -> bytes:
    """Read a whole file, unzipping a .gz, and refuse it if that comes to over `MAX_FILE_BYTES`."""
    data = io.BytesIO()
    data.writelines(_chunks(source, MAX_FILE_BYTES))
    return data.getvalue()


def copy_to_scratch(source: Source) -> Scratch:
    """Copy a file, unzipping a .gz, and refuse it if that comes to over `MAX_TABLE_BYTES`.

    The copy can be read again and again, even if the file is a pipe, or is changed meanwhile.
    """
    copy = Scratch()
    for chunk in _chunks(source, MAX_TABLE_BYTES):
        copy.add(chunk)
    return copy


def _chunks(source: Source, limit: int) -> Iterator[bytes]:
    with opened(source) as file:
        stated, size = _size(source), 0  # what a .gz states is only a lower bound
        while max(stated, size) <= limit:
            if not (chunk := file.read(CHUNK_BYTES)):
                return
            size += len(chunk)
            yield chunk
    raise InputError(f"{source}: larger than the limit of {size_in_words(limit)}.")


def unpacked_size_error(name: str | Path, limit: int) -> InputError:
    """Make the error for a file that would unpack to more than `limit` bytes."""
    return InputError(f"{name}: unpacks to over the limit of {size_in_words(limit)}.")


def size_in_words(size: int) -> str:
    return f"{size >> 30:,} GB" if size >= 2**30 else f"{size >> 20:,} MB"


def read_text(source: Source, encoding: str | None = None) -> str:
    """Read and decode a whole file, turning every kind of line break into a line feed."""
    return _LINE_BREAK.sub("\n", str(_decoded(read_bytes(source), source, encoding)))


def codec_of(file: IO[bytes], source: Source | str, encoding: str | None, sample: int) -> str:
    """Name the encoding of a file, judging by a `sample` of up to so many of its bytes.

    ASCII is the same in UTF-8 and Windows-1252, and the first accent may come late. So the sample
    is the file's start, and then only the parts that hold other bytes.
    """
    part_size = sample // _PARTS_IN_SAMPLE // 4 * 4  # which keeps UTF-16 and UTF-32 in step
    parts = iter(partial(file.read, part_size), b"")
    start = next(parts, b"")
    telling = parts if encoding else filterfalse(bytes.isascii, parts)
    data = b"".join([start, *islice(telling, _PARTS_IN_SAMPLE - 1)])
    if file.read(1):
        # After two bytes of ASCII, a character is whole in UTF-16 and UTF-32 too.
        ends = range(len(data), 0, -4)
        data = data[: next((end for end in ends if data[end - 2 : end].isascii()), len(data))]
    return _decoded(data, source, encoding).encoding


def read_lines(
    source: Source, encoding: str | None = None, keep_blank: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each line, from a file of any size."""
    with opened(source) as file:
        codec = codec_of(file, source, encoding, SAMPLE_BYTES)
    name = str(source)
    number = 0
    with opened(source) as file:
        text = io.TextIOWrapper(file, "utf-8-sig" if codec == "utf_8" else codec)
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise InputError(
                        f"{name}, line {number}: the line is over {len(line):,} characters long."
                    )
                if keep_blank or line.strip():
                    yield f"{name}, line {number}", line.rstrip("\n")
        except UnicodeError as error:
            raise undecodable_error(name, codec, number) from error


def undecodable_error(name: str, codec: str, lines_read: int) -> InputError:
    """Make the error for a file whose later bytes don't fit the encoding of its sample."""
    return InputError(
        f"{name}: the text after line {lines_read} isn't valid {codec}. To name its encoding, "
        "add --encoding NAME."
    )


def _decoded(
    data: bytes, source: Source | str, encoding: str | None
) -> charset_normalizer.CharsetMatch:
    """Decode bytes in the given encoding, or else in whichever of `ENCODINGS` fits them."""
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            if "archive" in kind:
                raise InputError(
                    f"{source}: is {kind}, and not text. Unpack it, or save it as text."
                )
            raise InputError(f"{source}: is {kind}, and not text. Save its data as CSV or JSON.")
    if encoding and not _is_encoding(encoding):
        raise InputError(f'There is no encoding called "{encoding}".')
    # Every candidate that decodes the bytes is returned, and Windows-1252 is taken last: ranked by
    # how noisy the text looks, chat in valid UTF-8 can lose to it.
    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=[encoding] if encoding else ENCODINGS,
        threshold=100,
        preemptive_behaviour=False,
    )
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(
            f"{source}: not text in {tried}. To name its encoding, add --encoding NAME."
        )
    return match


def _is_encoding(name: str) -> bool:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        return False
    return True


@contextmanager
def opened(source: Source, unzip: bool = True) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes and, with `unzip`, unzip it if its name ends in .gz.

    A failure to open, read or unpack the file becomes an `InputError`.
    """
    try:
        with source.open("rb") as file:
            if unzip and source.name.endswith(".gz"):
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            else:
                yield file
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{source}: can't be unpacked ({error}).") from error
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error


def _size(source: Source) -> int:
    if isinstance(source, Path):
        return source.stat().st_size
    return source.root.getinfo(source.at).file_size


def verbatim(text: str) -> str:
    """Make a text fit to store, changing only what a database or a UTF-8 export can't hold.

    NULs are dropped, and lone surrogates, such as half of an emoji, become U+FFFD.
    """
    text = text.replace("\x00", "")
    try:
        if not text.isascii():
            text.encode()  # which finds a surrogate far sooner than a search does
    except UnicodeEncodeError:
        return _LONE_SURROGATE.sub("\ufffd", text)
    return text


def storable(text: str) -> str:
    """Make a text fit to store, as `verbatim` does, and end each of its lines with a line feed."""
    text = verbatim(text)
    return _LINE_BREAK.sub("\n", text) if "\r" in text else text


def all_storable(value: Any, clean: Callable[[str], str] = storable, depth: int = 0) -> Any:
    """Clean every text in a JSON or TOML value. With `verbatim`, line endings stay as they are."""
    if depth > MAX_DEPTH:
        raise InputError(f"Lists and tables are nested over {MAX_DEPTH} deep.")
    if isinstance(value, dict):
        return {clean(key): all_storable(entry, clean, depth + 1) for key, entry in value.items()}
    if isinstance(value, list):
        return [all_storable(entry, clean, depth + 1) for entry in value]
    return clean(value) if isinstance(value, str) else value


def parse_json(text: str, place: str) -> Any:
    try:
        return _JSON_DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise json_error(error, place) from error


def json_error(error: Exception, place: str, position: str = "") -> InputError:
    """Put a failure to parse JSON into words. `position` corrects the one that it gives."""
    if isinstance(error, RecursionError):
        return InputError(f"{place}: the JSON is nested too deeply.")
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"{place}: holds a number with too many digits.")
    if error.msg == "Extra data" and error.doc.startswith(("{", "["), error.pos):
        return InputError(
            f"{place}: holds several JSON values, one after another. Save them as one list "
            "of objects, or with one whole object on each line."
        )
    cause = "Unexpected byte-order mark" if error.doc.startswith("\ufeff", error.pos) else error.msg
    position = position or f"line {error.lineno} column {error.colno} (char {error.pos})"
    return InputError(f"{place}: not valid JSON ({cause}: {position}).")


def json_object(value: Any, place: str, fold_keys: bool = True) -> dict[str, Any]:
    """Check that a value is a JSON object, and with `fold_keys` trim and lower-case its keys."""
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object, {{...}}.")
    return fold_record(value, lambda key: key.strip().lower(), place) if fold_keys else value


def fold_record(record: dict[str, Any], fold: Callable[[str], str], place: str) -> dict[str, Any]:
    """Respell a record's keys with `fold`. Refuse two that become one if their values differ."""
    folded = {fold(key): value for key, value in record.items()}
    if len(folded) == len(record):
        return folded
    spellings: dict[str, str] = {}
    for key, value in record.items():
        first = spellings.setdefault(fold(key), key)
        if first != key and record[first] != value:
            raise InputError(
                verbatim(
                    f'{place}: the keys "{first}" and "{key}" are read as the same key, but their '
                    "values differ. Rename one of them."
                )
            )
    return folded


def read_toml(path: Path, encoding: str | None, format_version: int) -> dict[str, Any]:
    """Read a TOML file, and refuse it if it states another `format_version`."""
    try:
        document = tomllib.loads(read_text(path, encoding))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from error
    if document.pop("format_version", format_version) != format_version:
        raise InputError(f"{path}: this Evalsite reads format_version {format_version}.")
    return dict(all_storable(document))
