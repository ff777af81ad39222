"""Responses that stay in the database, so that a study's memory doesn't grow with its texts.

A rating holds a `StoredText` in place of each response. The statistics need only its measures.
Whatever shows or exports the words gets them from `read_texts`, a few at a time.
"""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from evalsite.corpora.store import batches
from evalsite.formats.errors import InputError
from evalsite.stats.ratings import Style, Text
from evalsite.stats.style import count_style

TEXTS_AT_ONCE = 200

_ERASED = "Some of the study's texts were erased while they were being read. Try again."

# Returns the responses of system A and system B that each of these rows of a table holds.
Reader = Callable[[list[int]], Mapping[int, Sequence[str | None]]]


class _Measures(NamedTuple):
    digest: bytes
    style: Style


class Shelf:
    """One of the places in which a study keeps responses, two to a row."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        # Each is twice a text's row, plus its side. Holding the texts themselves would make a
        # cycle, which would keep a shelf in memory after its last use.
        self._places = array("q")

    def responses(self, row: int, has_a: bool, has_b: bool) -> tuple[Text | None, Text | None]:
        """Return what stands for a row's two responses, with None for one that it doesn't have."""
        a = StoredText(self, row, 0) if has_a else None
        b = StoredText(self, row, 1) if has_b else None
        self._places.extend([2 * row + text.side for text in (a, b) if text is not None])
        return a, b

    def read(self, texts: Sequence["StoredText"]) -> list[str]:
        found = self._reader(list({text.row for text in texts}))
        words = [found.get(text.row, (None, None))[text.side] for text in texts]
        known = [each for each in words if each is not None]
        if len(known) < len(texts):
            raise InputError(_ERASED)
        return known

    @cached_property
    def measures(self) -> tuple[dict[int, _Measures], dict[int, _Measures]]:
        """The measures of every text, by side and row. They are taken when one is first needed."""
        by_side: tuple[dict[int, _Measures], dict[int, _Measures]] = ({}, {})
        styles: dict[bytes, _Measures] = {}  # A response is in as many tasks as it has opponents.
        for places in batches(self._places, TEXTS_AT_ONCE):
            texts = [StoredText(self, *divmod(place, 2)) for place in places]
            for text, words in zip(texts, self.read(texts), strict=True):
                digest = digest_of(words)
                if digest not in styles:
                    styles[digest] = _Measures(digest, count_style(words))
                by_side[text.side][text.row] = styles[digest]
        return by_side


class StoredText:
    """Stands for one response. Two are equal if their words are."""

    __slots__ = ("row", "shelf", "side")

    def __init__(self, shelf: Shelf, row: int, side: int) -> None:
        self.shelf, self.row, self.side = shelf, row, side

    @property
    def _measures(self) -> _Measures:
        return self.shelf.measures[self.side][self.row]

    @property
    def style(self) -> Style:
        return self._measures.style

    def __len__(self) -> int:
        return self._measures.style.length

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StoredText) and self._measures.digest == other._measures.digest

    def __hash__(self) -> int:
        return hash(self._measures.digest)


def digest_of(text: str) -> bytes:
    """Return a few bytes by which texts can be compared without being kept."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def read_texts(texts: Iterable[Text | None]) -> Iterator[str | None]:
    """Yield the words of each text, in order. Only a few stored texts are in memory at a time."""
    for batch in batches(texts, TEXTS_AT_ONCE):
        words = [text if isinstance(text, str) else None for text in batch]
        by_shelf: defaultdict[Shelf, dict[int, StoredText]] = defaultdict(dict)
        for index, text in enumerate(batch):
            if isinstance(text, StoredText):
                by_shelf[text.shelf][index] = text
        for shelf, stored in by_shelf.items():
            for index, found in zip(stored, shelf.read(list(stored.values())), strict=True):
                words[index] = found
        yield from words


def read_in_twos(
    twos: Iterable[tuple[Text | None, Text | None]],
) -> Iterator[tuple[str | None, str | None]]:
    """Yield the words of each two texts, such as the responses of a rating."""
    words = read_texts(text for two in twos for text in two)
    return zip(words, words, strict=True)
