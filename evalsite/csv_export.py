"""CSV that a spreadsheet opens as text."""

import csv
from collections.abc import Iterable, Sequence
from typing import Protocol

from generation.tables.rows import FORMULA


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(
    file: Writable, header: Sequence[str] | None, rows: Iterable[Sequence[object]]
) -> None:
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(map(_guarded, header))
    writer.writerows(map(_guarded, row) for row in rows)


def _guarded(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. Reading removes it."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
