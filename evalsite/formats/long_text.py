"""Read a file's text a piece at a time, as often as need be, without ever holding all of it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from evalsite.formats.errors import InputError
from evalsite.formats.files import MAX_FILE_BYTES, codec_of, size_in_words, unknown_encoding_error
from evalsite.formats.scratch import Scratch

PIECE_LENGTH = 2**16
START_LENGTH = 2**20


@dataclass
class _Signs:
    """Which of the characters that decide how it is read a text has anywhere."""

    quote: bool = False
    line_feed: bool = False
    lone_line_feed: bool = False  # one with no carriage return before it

    def note(self, chunk: str) -> None:
        self.quote = self.quote or '"' in chunk
        self.line_feed = self.line_feed or "\n" in chunk
        self.lone_line_feed = self.lone_line_feed or chunk.count("\n") > chunk.count("\r\n")


class LongText:
    """A file's text, with the carriage returns that belong to its content.

    Where every line ends in CRLF, or every line in CR, that is only how the file was saved, and
    the lines end in a line feed here. Making one checks that the whole file can be decoded.
    """

    def __init__(self, data: Scratch, name: str, encoding: str | None = None) -> None:
        self.name = name
        self._data = data
        self._codec, self._signs = self._settle_codec(encoding)
        self.has_quotes = self._signs.quote
        # A file's kind is told by how it starts.
        self.start = "".join(islice(self.chunks(), START_LENGTH // PIECE_LENGTH))

    def chunks(self) -> Iterator[str]:
        """Yield the text in parts of about `PIECE_LENGTH`, which may end anywhere."""
        for chunk in self._as_saved(self._codec):
            if self._signs.lone_line_feed:
                yield chunk
            else:
                yield chunk.replace("\r\n" if self._signs.line_feed else "\r", "\n")

    def pieces(self) -> Iterator[str]:
        """Yield the text in parts that end with a line feed, but for the last."""
        unfinished: list[str] = []
        for chunk in self.chunks():
            lines, line_feed, rest = chunk.rpartition("\n")
            if line_feed:
                yield "".join([*unfinished, lines, line_feed])
                unfinished.clear()
            unfinished.append(rest)
            if len(unfinished) * PIECE_LENGTH > MAX_FILE_BYTES:
                raise self.too_long("a line")
        if last := "".join(unfinished):
            yield last

    def whole(self) -> str:
        """Return all the text, for a document that can't be read in parts."""
        if self._data.size > MAX_FILE_BYTES:
            raise self.too_long("one document")
        return "".join(self.chunks())

    def too_long(self, what: str) -> InputError:
        limit = size_in_words(MAX_FILE_BYTES)
        return InputError(f"{self.name}: holds {what} that is larger than the limit of {limit}.")

    def _settle_codec(self, encoding: str | None) -> tuple[str, _Signs]:
        """Return the codec that decodes all the file, and the signs that its text has."""
        likeliest = codec_of(self._data.open(), self.name, encoding, START_LENGTH)
        # Windows-1252 passes for UTF-8 until its first accent, which may come late.
        for codec in [likeliest] if encoding else dict.fromkeys([likeliest, "cp1252"]):
            signs = _Signs()
            try:
                for chunk in self._as_saved(codec):
                    signs.note(chunk)
            except UnicodeError:
                continue
            return codec, signs
        raise unknown_encoding_error(self.name, encoding)

    def _as_saved(self, codec: str) -> Iterator[str]:
        """Yield the decoded text without its byte-order mark, in parts that never split a CRLF."""
        with io.TextIOWrapper(self._data.open(), codec, newline="") as text:
            chunk = text.read(PIECE_LENGTH).removeprefix("\ufeff")
            while chunk:
                following = text.read(PIECE_LENGTH)
                if chunk.endswith("\r") and following.startswith("\n"):
                    chunk, following = chunk + "\n", following[1:]
                yield chunk
                chunk = following


def lines_of(pieces: Iterator[str]) -> Iterator[str]:
    """Split pieces of text at every kind of line break, and keep the breaks."""
    return chain.from_iterable(io.StringIO(piece, newline="") for piece in pieces)
