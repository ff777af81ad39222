"""Tell what kind of thing a column's cells are."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# Data are lists, objects and dates. A label is a few words that make no sentence.
Kind = Literal["number", "data", "label", "text"]

LABEL_WORDS = 3
LABEL_WIDTH = 40  # in columns, of which a Chinese character takes two

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?%?")
_LIST_OR_OBJECT = re.compile(r"""\[\s*(["'\[{\d-].*)?\]|\{\s*(["'].*)?\}""", re.DOTALL)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4})"
    r"([T ]\d\d?:[\d:.]+ ?(Z|UTC|[AP]M|[-+][\d:]+)?)?"
)
_SIGNS_IN_LABELS = " _/&+.:%()-\u30fb"


@dataclass
class Tally:
    """How many of a column's filled cells are of each kind, and how long they are."""

    cells: int = 0
    characters: int = 0
    data: int = 0
    labels: int = 0
    are_numbers: bool = True

    def add(self, cells: Iterable[str]) -> None:
        for cell, count in Counter(filter(None, map(str.strip, cells))).items():
            self.cells += count
            self.characters += count * len(cell)
            self.data += count * _is_data(cell)
            self.labels += count * _is_label(cell)
            self.are_numbers = self.are_numbers and bool(_NUMBER.fullmatch(cell))

    @property
    def kind(self) -> Kind:
        """The kind of column that has these cells.

        It holds numbers only if every cell is one. For the other kinds most of the cells decide, so
        that an odd one doesn't change what the column is.
        """
        if self.are_numbers:
            return "number"
        if 2 * self.data > self.cells:
            return "data"
        return "label" if 2 * self.labels > self.cells else "text"


def _is_data(cell: str) -> bool:
    return bool(_LIST_OR_OBJECT.fullmatch(cell) or _DATE.fullmatch(cell))


def _is_label(cell: str) -> bool:
    if len(cell) > LABEL_WIDTH or len(cell.split()) > LABEL_WORDS or cell.endswith((".", ":")):
        return False
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in cell)
    return len(cell) + wide <= LABEL_WIDTH and all(map(_fits_a_label, cell))


def _fits_a_label(character: str) -> bool:
    """Tell whether a character is a letter, mark or digit of any script, or a sign in labels."""
    return character in _SIGNS_IN_LABELS or unicodedata.category(character)[0] in "LMN"
