"""Read a file's text a piece at a time, as often as need be, without ever holding all of it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from evalsite.formats.errors import InputError
from evalsite.formats.files import MAX_FILE_BYTES, codec_of, size_in_words, undecodable_error
from evalsite.formats.scratch import Scratch

PIECE_LENGTH = 2**16
START_LENGTH = 2**20


@dataclass
class _Signs:
    """Which of the characters that decide how it is read a text has anywhere."""

    quote: bool = False
    line_feeds: int = 0
    lone_line_feed: bool = False  # one with no carriage return before it

    def note(self, chunk: str) -> None:
        self.quote = self.quote or '"' in chunk
        line_feeds = chunk.count("\n")
        self.line_feeds += line_feeds
        self.lone_line_feed = self.lone_line_feed or line_feeds > chunk.count("\r\n")


class LongText:
    """A file's text, with the carriage returns that belong to its content.

    Where every line ends in CRLF, or every line in CR, that is only how the file was saved, and
    the lines end in a line feed here. Making one checks that the whole file can be decoded.
    """

    def __init__(self, data: Scratch, name: str, encoding: str | None = None) -> None:
        self.name = name
        self._data = data
        self._codec = codec_of(data.open(), name, encoding, START_LENGTH)
        self._signs = self._find_signs()
        self.has_quotes = self._signs.quote
        # A file's kind is told by how it starts.
        self.start = "".join(islice(self.chunks(), START_LENGTH // PIECE_LENGTH))

    def chunks(self) -> Iterator[str]:
        """Yield the text in parts of about `PIECE_LENGTH`, which may end anywhere."""
        for chunk in self._as_saved():
            if self._signs.lone_line_feed:
                yield chunk
            else:
                yield chunk.replace("\r\n" if self._signs.line_feeds else "\r", "\n")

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

    def _find_signs(self) -> _Signs:
        signs = _Signs()
        try:
            for chunk in self._as_saved():
                signs.note(chunk)
        except UnicodeError as error:
            raise undecodable_error(self.name, self._codec, signs.line_feeds) from error
        return signs

    def _as_saved(self) -> Iterator[str]:
        """Yield the decoded text without its byte-order mark, in parts that never split a CRLF."""
        with io.TextIOWrapper(self._data.open(), self._codec, newline="") as text:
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
