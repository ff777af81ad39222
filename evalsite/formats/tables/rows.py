"""Tables and their rows, and the rules for headers and cells that all kinds of file share."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from operator import itemgetter

from evalsite.formats.errors import InputError
from evalsite.formats.places import Places
from evalsite.formats.tables.blocks import Block, Row, RowBlock, in_lists

MAX_LINES_ABOVE_HEADER = 50
MAX_NAME_LENGTH = 200

# What a spreadsheet would run, or such text behind the apostrophe that our exports give it.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

HeaderTest = Callable[[set[str]], bool]  # given a row's cells as column names
RawRows = tuple[Places, list[list[str]]]  # some rows of a file, each with its place and its cells


class NoHeaderError(InputError):
    """A file has no row that is the header that a reader wants."""


@dataclass(frozen=True)
class Wanted:
    """What a reader expects of a table."""

    is_header: HeaderTest
    description: str  # of the header, for errors
    exact: bool = False  # whether cells keep their outer white space and carriage returns
    repeatable: Collection[str] = ()  # columns that may recur; the second "status" is "status#2"
    spaces: bool = False  # whether, failing any other separator, white space may be one


@dataclass(frozen=True)
class Table:
    """A table's columns, and its rows, which can be taken once."""

    columns: dict[str, str]  # name -> the heading as written
    rows: Iterator[Row]
    # Reads the same rows again from the first. A table that is made from other rows has none.
    read_again: Callable[[], Iterator[Block]] | None = None

    @classmethod
    def in_blocks(cls, columns: dict[str, str], read: Callable[[], Iterator[Block]]) -> "Table":
        return cls(columns, (row for block in read() for row in block.rows()), read)

    def blocks(self) -> Iterator[Block]:
        """Return all the rows in blocks, in place of taking them from `rows`."""
        return self.read_again() if self.read_again else map(RowBlock, in_lists(self.rows))


def column_name(heading: str) -> str:
    """Turn a heading into a column's name, so that "System A" and "system-a" are both system_a."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def checked_name(name: str, role: str, place: str, limit: int = MAX_NAME_LENGTH) -> str:
    """Return a name, or refuse it if it is empty or too long. Messages call it by its `role`."""
    if not name:
        raise InputError(f'{place}: the "{role}" is missing.')
    if len(name) > limit:
        raise InputError(f"{place}: the {role} is over {limit} characters long.")
    return name


def turn_number(row: Row) -> int:
    """Return the whole number in a row's "turn" column, which may be written as 2, 2.0 or 2,0."""
    if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", row["turn"].strip())):
        raise InputError(f'{row.place}: the turn must be a whole number, not "{row["turn"][:50]}".')
    return int(match[1])


def as_header(cells: Sequence[str], wanted: Wanted, place: str) -> list[str] | None:
    """Return a row's cells as headings if it is the wanted header, and otherwise None."""
    headings = [_unguarded(cell.strip()) for cell in cells]
    if not wanted.exact:
        headings = [heading.replace("\n", " ") for heading in headings]
    columns = [column_name(heading) for heading in headings]
    if not wanted.is_header(set(columns)):
        return None
    seen: Counter[str] = Counter()
    for index, column in enumerate(columns):
        seen[column] += 1
        if column and seen[column] > 1:
            if column not in wanted.repeatable:
                raise InputError(f'{place}: two columns are "{column}". Rename one of them.')
            headings[index] += f"#{seen[column]}"
    return headings


def make_table(
    headings: list[str], read: Callable[[], Iterable[RawRows]], exact: bool, advice: str = ""
) -> Table:
    """Make a table of the rows that `read` gives, without blank rows and repeats of the header.

    `advice` is added to the error for a row that has more cells than there are headings.
    """
    columns = [column_name(heading) for heading in headings]

    def blocks() -> Iterator[Block]:
        for places, rows in read():
            unwanted, too_wide = _unusual_rows(rows, columns)
            kept_places, kept_rows = places, rows
            if unwanted or too_wide is not None:
                kept = [index for index in range(len(rows))[:too_wide] if index not in unwanted]
                kept_places, kept_rows = [places[i] for i in kept], [rows[i] for i in kept]
            if kept_rows:
                yield _CellBlock(kept_places, kept_rows, columns, exact)
            if too_wide is not None:
                raise InputError(
                    f"{places[too_wide]}: {len(rows[too_wide])} cells under {len(columns)} columns "
                    f"are too many.{advice}"
                )

    return Table.in_blocks(dict(zip(columns, headings, strict=True)), blocks)


def _unusual_rows(rows: list[list[str]], columns: list[str]) -> tuple[set[int], int | None]:
    """Find the rows that are blank or repeat the header, and the first with too many cells.

    Such a row gives itself away by its width or its first cell, so only those are looked at.
    """
    width, initial = len(columns), columns[0][:1]
    suspect = {
        cell
        for cell in set(map(itemgetter(0), filter(None, rows)))
        if not (trimmed := cell.strip())
        or (trimmed[:1].lower() == initial and column_name(trimmed) == columns[0])
    }
    unwanted: set[int] = set()
    if not suspect and all(0 < size <= width for size in set(map(len, rows))):
        return unwanted, None
    for index, row in enumerate(rows):
        if not 0 < len(row) <= width or row[0] in suspect:
            cells = [cell.strip() for cell in row]
            if not any(cells) or (row[0] in suspect and list(map(column_name, cells)) == columns):
                unwanted.add(index)
            elif any(cells[width:]):
                return unwanted, index
    return unwanted, None


class _CellBlock(Block):
    """Rows of delimited text or of a workbook, which may end early."""

    def __init__(
        self, places: Places, rows: list[list[str]], columns: list[str], exact: bool
    ) -> None:
        self.places = places
        self._rows = rows
        self._columns = columns
        self._exact = exact

    def column(self, name: str) -> list[str]:
        if self._columns.count(name) != 1:  # several columns may lack a heading
            is_known = name in self._columns
            return [row[name] for row in self.rows()] if is_known else [""] * len(self)
        index = self._columns.index(name)
        if index >= len(self._by_column):
            return [""] * len(self)
        return self._cleaned(self._by_column[index])

    @cached_property
    def _by_column(self) -> list[Sequence[str]]:
        return list(islice(zip_longest(*self._rows, fillvalue=""), len(self._columns)))

    def rows(self) -> Iterator[Row]:
        for place, cells in zip(self.places, self._rows, strict=True):
            yield Row(place, dict(zip(self._columns, self._cleaned(cells), strict=False)))

    def _cleaned(self, cells: Sequence[str]) -> list[str]:
        texts = list(cells if self._exact else map(str.strip, cells))
        return list(map(_unguarded, texts)) if "'" in "".join(texts) else texts


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
