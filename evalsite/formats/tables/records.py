"""Read the records of JSON or Parquet as a table, with a column for each key."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from evalsite.formats.files import fold_record, storable, verbatim
from evalsite.formats.json_records import Batch, Record
from evalsite.formats.tables.blocks import Block, Row
from evalsite.formats.tables.rows import NoHeaderError, Table, Wanted, column_name


class Records:
    """A file's records with their places. Making this reads them all, and so finds any fault.

    Only a file of one batch stays in memory. A longer one is read again for each use.
    """

    def __init__(self, read: Callable[[], Iterable[Batch]]) -> None:
        self.keys: dict[str, None] = {}  # all, in the order in which they first appear
        self.first: Record = {}
        self._read = read
        self._count = 0
        self._only_batch: Batch | None = None
        for batch in read():
            self._only_batch = None if self._count else batch
            self.first = self.first if self._count else batch.records[0]
            self._count += len(batch.records)
            self.keys.update(dict.fromkeys(chain.from_iterable(batch.records)))

    @classmethod
    def of(cls, records: Sequence[tuple[str, Record]]) -> "Records":
        """Take records that are in memory already, each with its place."""
        batch = Batch([place for place, _ in records], [record for _, record in records])
        return cls(lambda: [batch] if records else [])

    def batches(self) -> Iterable[Batch]:
        return [self._only_batch] if self._only_batch else self._read()

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches())

    def __len__(self) -> int:
        return self._count


def read_records(name: str, records: Records, wanted: Wanted) -> Table:
    column_of_key = {key: column_name(verbatim(key)) for key in records.keys}
    if not wanted.is_header(set(column_of_key.values())):
        found = verbatim(", ".join(column_of_key)[:300])
        raise NoHeaderError(f"{name}: expected {wanted.description}; found {found}.")
    key_of_column = {column: key for key, column in column_of_key.items()}
    keys_collide = len(key_of_column) < len(column_of_key)

    def blocks() -> Iterator[Block]:
        for batch in records.batches():
            if keys_collide:
                batch = _with_one_spelling(batch, lambda key: key_of_column[column_of_key[key]])
            yield _RecordBlock(batch, key_of_column, column_of_key, wanted.exact)

    return Table.in_blocks({column: storable(key) for column, key in key_of_column.items()}, blocks)


def _with_one_spelling(batch: Batch, spelling: Callable[[str], str]) -> Batch:
    records = [fold_record(record, spelling, place) for place, record in zip(*batch, strict=True)]
    return Batch(batch.places, records)


class _RecordBlock(Block):
    def __init__(
        self,
        batch: Batch,
        key_of_column: dict[str, str],
        column_of_key: dict[str, str],
        exact: bool,
    ) -> None:
        self.places, self._records = batch
        self._key_of_column = key_of_column
        self._column_of_key = column_of_key
        self._to_cell = as_cell if exact else _as_trimmed_cell

    def column(self, name: str) -> list[str]:
        if name not in self._key_of_column:
            return [""] * len(self)
        values = list(map(dict.get, self._records, repeat(self._key_of_column[name])))
        return written_once_each(values, self._to_cell)

    def rows(self) -> Iterator[Row]:
        column_of_key, to_cell = self._column_of_key, self._to_cell
        for place, record in zip(self.places, self._records, strict=True):
            values = {column_of_key[key]: value for key, value in record.items()}
            yield Row(place, {column: to_cell(value) for column, value in values.items()}, values)


def written_once_each(values: list[Any], write: Callable[[Any], str]) -> list[str]:
    """Write each of a column's values as text, with one call for those that are equal."""
    kinds = set(map(type, values)) - {type(None)}
    # Lists can't be put in a set, and in one True would pass for 1.
    if not (kinds <= {str, int, float} or kinds == {bool}):
        return list(map(write, values))
    texts = {value: write(value) for value in set(values)}
    return list(map(texts.__getitem__, values))


def as_cell(value: Any) -> str:
    """Write a JSON or Parquet value as a table's cell would hold it. A text stays as it is."""
    if isinstance(value, str):
        return verbatim(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    if isinstance(value, bytes):  # as older programs write Parquet's texts
        return verbatim(value.decode(errors="replace"))
    if type(value) is int:
        return str(value)
    if not isinstance(value, list | dict | int | float):  # such as a date
        return str(value)
    return verbatim(json.dumps(value, ensure_ascii=False, default=str))


def _as_trimmed_cell(value: Any) -> str:
    return storable(as_cell(value)).strip()
