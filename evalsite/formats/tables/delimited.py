"""Read CSV with any common separator: a comma, a tab, a semicolon, a bar or white space."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice, product

from evalsite.formats.errors import InputError
from evalsite.formats.files import MAX_FILE_BYTES, storable, verbatim
from evalsite.formats.long_text import LongText, lines_of
from evalsite.formats.places import NumberedPlaces
from evalsite.formats.tables.blocks import in_lists
from evalsite.formats.tables.rows import (
    MAX_LINES_ABOVE_HEADER,
    NoHeaderError,
    RawRows,
    Table,
    Wanted,
    as_header,
    make_table,
)

DELIMITERS = ",\t;|"
MAX_LINES_IN_HEADER = 10_000  # a survey's headings are its questions, with their line breaks
PIECES_WITH_HEADER = 32  # of a `LongText`, within which the header must end

csv.field_size_limit(MAX_FILE_BYTES)


def read_delimited(name: str, text: LongText, wanted: Wanted) -> Table:
    """Find the header by trying each separator on each of the first lines, and return the table."""
    opening = islice(_pieces(text, wanted.exact), PIECES_WITH_HEADER)
    first_lines = list(islice(lines_of(opening), MAX_LINES_IN_HEADER))
    possible_header_lines = range(min(len(first_lines), MAX_LINES_ABOVE_HEADER + 1))
    for skipped, delimiter in product(possible_header_lines, DELIMITERS):
        # A quoted heading may hold line breaks.
        reader = csv.reader(first_lines[skipped:], delimiter=delimiter, skipinitialspace=True)
        if headings := as_header(next(reader), wanted, f"{name}, line {skipped + 1}"):
            header_end = skipped + reader.line_num
            is_fenced = any(line.startswith("```") for line in first_lines[:skipped])  # by a chat
            start = sum(map(len, first_lines[:header_end]))
            below = partial(_pieces_from, text, wanted.exact, start, is_fenced)
            padded = not wanted.exact or _is_padded(first_lines[skipped], below(), delimiter)
            body = _Body(name, below, text.has_quotes, header_end, delimiter, len(headings), padded)
            advice = f" Text that holds {delimiter!r} must be in double quotes."
            return make_table(headings, body.read, wanted.exact, advice)
    for skipped in possible_header_lines if wanted.spaces else ():
        if table := _read_spaced(name, text, first_lines, skipped, wanted):
            return table
    raise _no_header(name, first_lines, wanted)


def rows_without_header(
    name: str, text: LongText, skipped: int, delimiter: str
) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the trimmed cells of each filled row after the first `skipped` lines."""
    start = sum(map(len, islice(lines_of(_pieces(text, exact=False)), skipped)))
    below = partial(_pieces_from, text, exact=False, start=start, is_fenced=False)
    body = _Body(name, below, text.has_quotes, skipped, delimiter, 0, padded=True)
    for places, rows in body.read():
        for place, cells in zip(places, rows, strict=True):
            if any(trimmed := [cell.strip() for cell in cells]):
                yield place, trimmed


def _pieces(text: LongText, exact: bool) -> Iterator[str]:
    return map(verbatim if exact else storable, text.pieces())


def _pieces_from(text: LongText, exact: bool, start: int, is_fenced: bool) -> Iterator[str]:
    """Yield a text from its character `start` on, and without the code fence that closes it."""
    last = ""  # the latest piece that isn't blank, with the blank ones after it
    for piece in _pieces(text, exact):
        rest, start = piece[start:], max(0, start - len(piece))
        if last and rest and not rest.isspace():
            yield last
            last = ""
        last += rest
    yield last.rstrip().removesuffix("```") if is_fenced else last


def _read_spaced(
    name: str, text: LongText, first_lines: list[str], skipped: int, wanted: Wanted
) -> Table | None:
    """Return the table whose cells are parted by spaces and tabs, if its header is this line.

    Nothing marks an empty cell or a text with a space in it, so every row must be as wide.
    """
    cells = first_lines[skipped].split()
    first_row = next((line.split() for line in first_lines[skipped + 1 :] if line.strip()), [])
    if len(first_row) != len(cells):
        return None
    headings = as_header(cells, wanted, f"{name}, line {skipped + 1}")
    if not headings:
        return None

    def numbered_rows() -> Iterator[tuple[int, list[str]]]:
        lines = enumerate(lines_of(_pieces(text, wanted.exact)), 1)
        for number, line in islice(lines, skipped + 1, None):
            row = line.split()
            if row and len(row) != len(cells):
                raise InputError(
                    f"{name}, line {number}: has {len(row)} cells under {len(cells)} columns. "
                    "Where spaces part the cells, none may be empty or hold a space."
                )
            yield number, row

    def read() -> Iterator[RawRows]:
        for group in in_lists(numbered_rows()):
            numbers = [number for number, _ in group]
            yield NumberedPlaces(f"{name}, line ", numbers), [row for _, row in group]

    return make_table(headings, read, wanted.exact)


def _no_header(name: str, first_lines: list[str], wanted: Wanted) -> NoHeaderError:
    first_line = "".join(first_lines).strip().partition("\n")[0][:300]
    if not first_line:
        return NoHeaderError(f"{name}: found no header with {wanted.description}; it is empty.")
    message = f'{name}: found no header with {wanted.description}; it starts "{first_line}".'
    if len(first_lines) > MAX_LINES_ABOVE_HEADER + 1:
        message += f" A header may have up to {MAX_LINES_ABOVE_HEADER} lines above it."
    return NoHeaderError(message)


def _is_padded(header: str, body: Iterable[str], delimiter: str) -> bool:
    """Tell whether the spaces after a separator are layout, as in a table typed by hand.

    They are if the header has them too, or if a quoted cell opens after one, which no program
    writes. Otherwise they belong to the text: many a model's reply starts with a space.
    """
    later_headings = [heading for heading in header.split(delimiter)[1:] if heading.strip()]
    if later_headings and all(heading.startswith(" ") for heading in later_headings):
        return True
    separator = re.escape(delimiter)
    opens_after_space = re.compile(rf'{separator} +"[^"\r\n{separator}]')
    return delimiter != "\t" and any(map(opens_after_space.search, body))


@dataclass(frozen=True)
class _Body:
    """The text below a table's header, with what is needed to split it into cells."""

    name: str
    pieces: Callable[[], Iterator[str]]
    may_have_quotes: bool
    header_line: int
    delimiter: str
    width: int
    padded: bool  # whether spaces after a separator are dropped

    def read(self) -> Iterator[RawRows]:
        return self._split(self._uses_quoting)

    @cached_property
    def _uses_quoting(self) -> bool:
        """Whether double quotes enclose cells, or are part of the text.

        Only a tab-separated file leaves this in doubt: spreadsheets quote their cells, but scripts
        write a quote as text.
        """
        if self.delimiter != "\t" or not self.may_have_quotes:
            return True
        try:
            cells = chain.from_iterable(self._rows(quoted=True))
            spans_rows = any("\n" in cell and "\t" in cell for cell in cells)
        except InputError:
            return False
        # One text that opens with a quote and a later one that ends with one look like one cell.
        has_full_width = (len(row) == self.width for row in self._rows(quoted=False) if row)
        return not (spans_rows and all(has_full_width))

    def _rows(self, quoted: bool) -> Iterator[list[str]]:
        return chain.from_iterable(rows for _, rows in self._split(quoted))

    def _split(self, quoted: bool) -> Iterator[RawRows]:
        """Yield the rows of about one piece of the text at a time, however long its cells are."""
        has_new_piece = False

        def lines_in(piece: str) -> Iterable[str]:
            nonlocal has_new_piece
            has_new_piece = True
            return io.StringIO(piece, newline="")

        reader = csv.reader(
            chain.from_iterable(map(lines_in, self.pieces())),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=True,
        )
        place = f"{self.name}, line "
        first_line = self.header_line + 1
        rows: list[list[str]] = []
        lines = [first_line]  # on which each row starts, and then the row to come
        try:
            for cells in reader:
                rows.append(cells)
                lines.append(first_line + reader.line_num)
                if has_new_piece:
                    yield NumberedPlaces(place, lines[:-1]), rows
                    rows, lines, has_new_piece = [], lines[-1:], False
        except csv.Error as error:
            yield NumberedPlaces(place, lines[:-1]), rows
            raise InputError(
                f"{place}{lines[-1]}: a double quote is out of place ({error}). "
                'Inside a quoted cell, write it twice: "".'
            ) from error
        yield NumberedPlaces(place, lines[:-1]), rows
