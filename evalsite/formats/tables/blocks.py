"""Rows, and blocks of them. A table is read a block at a time, by column or by row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from evalsite.formats.errors import InputError
from evalsite.formats.places import Places

ROWS_IN_A_BLOCK = 2000  # where a file gives its rows one by one

T = TypeVar("T")


@dataclass(slots=True)
class Row:
    """One row of a table. Indexing it by a column that it lacks gives an empty text."""

    place: str
    cells: dict[str, str]  # by column name
    values: Mapping[str, Any] | None = None  # the same with their types, from JSON or Parquet

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def value(self, column: str) -> Any:
        """Return a cell with the type that its file gave it, which in most tables is text."""
        return self[column] if self.values is None else self.values.get(column, "")


class Block(ABC):
    """Some rows that follow each other in a table. There is at least one."""

    places: Places

    @abstractmethod
    def column(self, name: str) -> list[str]:
        """List each row's cell in a column, with an empty text for a row that lacks it."""

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    def __len__(self) -> int:
        return len(self.places)


class RowBlock(Block):
    """A block of rows that have been made already."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self.places = [row.place for row in rows]

    def column(self, name: str) -> list[str]:
        return [row.cells.get(name, "") for row in self._rows]

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)


def in_lists(entries: Iterable[T]) -> Iterator[list[T]]:
    """Group entries by the block. Those before a refusal come first, as they may hold a fault."""
    group: list[T] = []
    try:
        for entry in entries:
            group.append(entry)
            if len(group) == ROWS_IN_A_BLOCK:
                yield group
                group = []
    except InputError:
        if group:
            yield group
        raise
    if group:
        yield group


def feed(block: Block, take: Callable[[Block], None]) -> None:
    """Give a block to a reader that works by column, and so can't tell which row it refuses.

    The reader blames the block's first row. A refused block is given again in halves, down to the
    single row that has the first fault, whose refusal is then right.
    """
    try:
        take(block)
    except InputError:
        if len(block) > 1:
            rows = list(block.rows())
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
                feed(RowBlock(half), take)
        raise
