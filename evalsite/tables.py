"""Tables as people save them, and CSV that a spreadsheet opens as text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from generation.errors import InputError
from generation.files import MAX_FILE_BYTES, json_records, read_text, storable

DELIMITERS = ",\t;|"
MAX_LINES_ABOVE_HEADER = 50
MAX_NAME_LENGTH = 200

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GUARD = re.compile(r"'[=+\-@\t\r]")
_OPENS_JSON = re.compile(r"\s*(\[\s*)?\{")

csv.field_size_limit(MAX_FILE_BYTES)


@dataclass(slots=True)
class Row:
    place: str
    cells: dict[str, str]  # by column name

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]  # name -> the heading as written
    rows: Iterator[Row]


def column_name(heading: str) -> str:
    """ "System A" and "system-a" are both system_a."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def checked_name(name: str, role: str, place: str, limit: int = MAX_NAME_LENGTH) -> str:
    if not name:
        raise InputError(f'{place}: the "{role}" is missing.')
    if len(name) > limit:
        raise InputError(f"{place}: the {role} is over {limit} characters long.")
    return name


def read_table(
    path: Path, is_header: Callable[[set[str]], bool], wanted: str, encoding: str | None = None
) -> Table:
    """CSV with any common separator, or JSON records. `wanted` describes the header for errors."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: save this spreadsheet as CSV first.")
    text = read_text(path, encoding)
    if _OPENS_JSON.match(text):
        records = list(json_records(text, str(path), fold_keys=False))
        keys = {key: column_name(key) for key in chain.from_iterable(r for _, r in records)}
        if not is_header(set(keys.values())):
            raise InputError(f"{path}: expected {wanted}; found {', '.join(keys)[:300]}.")
        rows = (Row(place, {keys[k]: _json_cell(v) for k, v in r.items()}) for place, r in records)
        return Table({name: storable(key) for key, name in keys.items()}, rows)

    lines = io.StringIO(storable(text))
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            headings = [_unguarded(cell.strip()) for cell in cells]
            columns = [column_name(heading) for heading in headings]
            if is_header(set(columns)):
                if repeated := {c for c in columns if c and columns.count(c) > 1}:
                    raise InputError(f'{path}, line {number}: two columns are "{min(repeated)}".')
                body = _Body(str(path), lines.read(), number, delimiter, columns)
                return Table(dict(zip(columns, headings, strict=True)), body.rows())
    first_line = text.strip().partition("\n")[0][:300]
    found = f'it starts "{first_line}"' if first_line else "it is empty"
    raise InputError(f"{path}: found no header with {wanted}; {found}.")


def _json_cell(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return storable(text).strip()


@dataclass(frozen=True)
class _Body:
    name: str
    text: str
    header_line: int
    delimiter: str
    columns: list[str]

    def rows(self) -> Iterator[Row]:
        guarded = _GUARD.search(self.text)
        for line, raw in self._records(self._quoting()):
            cells = [cell.strip() for cell in raw]
            if guarded:
                cells = [_unguarded(cell) for cell in cells]
            if not any(cells) or self._repeats_header(cells):
                continue
            place = f"{self.name}, line {line}"
            if any(cells[len(self.columns) :]):
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(self.columns)} columns. "
                    f"Text that holds {self.delimiter!r} must be in double quotes."
                )
            yield Row(place, dict(zip(self.columns, cells, strict=False)))

    def _repeats_header(self, cells: list[str]) -> bool:
        if cells[0][:1].lower() != self.columns[0][:1]:  # settles most rows quickly
            return False
        return list(map(column_name, cells)) == self.columns

    def _quoting(self) -> bool:
        """Spreadsheets quote their tab-separated files, but scripts write a quote as text."""
        if self.delimiter != "\t" or '"' not in self.text:
            return True
        try:
            spans_rows = any(
                "\n" in c and "\t" in c for _, cells in self._records(True) for c in cells
            )
        except InputError:
            return False
        # One text that opens with a quote and a later one that ends with one look like one cell.
        whole = (len(cells) == len(self.columns) for _, cells in self._records(False) if cells)
        return not (spans_rows and all(whole))

    def _records(self, quoted: bool) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(
            io.StringIO(self.text),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = self.header_line + 1
        try:
            for cells in reader:
                yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {line}: a double quote is out of place ({error}). "
                'Inside a quoted cell, write it twice: "".'
            ) from error


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(file: Writable, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_guarded, header))
    writer.writerows(map(_guarded, row) for row in rows)


def _guarded(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. Reading removes it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
