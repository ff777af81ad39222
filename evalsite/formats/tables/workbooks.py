"""Read Excel workbooks, with each cell as the sheet shows it."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from evalsite.formats.errors import InputError
from evalsite.formats.files import MAX_FILE_BYTES, storable, unpacked_size_error, verbatim
from evalsite.formats.scratch import Scratch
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

Records = Iterator[tuple[str, list[str]]]

_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")  # how Excel stores a control character


def read_workbook(name: str, data: Scratch, wanted: Wanted) -> Table:
    """Return the table of the one visible sheet that has the wanted header."""
    import openpyxl  # slow to load, and most commands never need it

    file = data.open()
    with _as_input_error(name), warnings.catch_warnings(action="ignore"):
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
            raise unpacked_size_error(name, MAX_FILE_BYTES)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        formula_book = openpyxl.load_workbook(file, read_only=True) if _has_formulas(file) else None

    tables = {}
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        first_rows = islice(_records(name, sheet), MAX_LINES_ABOVE_HEADER + 1)
        for number, (place, cells) in enumerate(first_rows, 1):
            if headings := as_header(cells, wanted, place):
                formula_sheet = formula_book[sheet.title] if formula_book else sheet
                below = partial(_below, name, sheet, formula_sheet, number, headings, wanted.exact)
                tables[sheet.title] = make_table(headings, below, wanted.exact)
                break
    if not tables:
        raise NoHeaderError(f"{name}: found no sheet with a header of {wanted.description}.")
    if len(tables) > 1:
        names = " and ".join(f'"{title}"' for title in tables)
        raise InputError(f"{name}: the sheets {names} each hold such a table. Keep only one.")
    return tables.popitem()[1]


def _below(
    name: str, sheet: Any, formula_sheet: Any, header_row: int, headings: list[str], exact: bool
) -> Iterator[RawRows]:
    records = islice(_records(name, sheet, formula_sheet), header_row, None)
    for group in in_lists(_padded(records, len(headings), exact)):
        yield [place for place, _ in group], [cells for _, cells in group]


@contextmanager
def _as_input_error(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{name}: not a whole .xlsx workbook, or it has a password. Save it again, without one."
        ) from error


def _has_formulas(file: io.BufferedReader) -> bool:
    archive = zipfile.ZipFile(file)
    sheets = (name for name in archive.namelist() if "worksheets/" in name)
    return any(b"f>" in archive.read(name) for name in sheets)


def _records(name: str, sheet: Any, formula_sheet: Any = None) -> Records:
    """Yield the place and the cells of each row of a sheet.

    `formula_sheet` is the same sheet, loaded with its formulas if the workbook has any. If it is
    given, each row is checked for errors and for formulas without a result.
    """
    with _as_input_error(name):
        sheet.reset_dimensions()  # some programs state the wrong ones
        formula_rows = None
        if formula_sheet is not None and formula_sheet is not sheet:
            formula_sheet.reset_dimensions()
            formula_rows = formula_sheet.iter_rows()
        for number, row in enumerate(sheet.iter_rows(), 1):
            place = f'{name}, sheet "{sheet.title}", row {number}'
            if formula_sheet is not None:
                _refuse_broken_cells(place, row, next(formula_rows) if formula_rows else row)
            yield place, [_shown(cell) for cell in row]


def _refuse_broken_cells(place: str, row: Any, formula_row: Any) -> None:
    """Refuse a cell that shows an error other than #N/A, or a formula with no stored result."""
    advice = "If it is text that starts with = or -, type an apostrophe before it."
    for cell, original in zip(row, formula_row, strict=True):
        if cell.data_type == "e" and cell.value != "#N/A":
            raise InputError(f"{place}: {cell.coordinate} shows {cell.value}. {advice}")
        if original.data_type == "f" and cell.value is None and cell.data_type != "str":
            raise InputError(
                f"{place}: {original.coordinate} is a formula with no stored result. {advice}"
            )


def _padded(records: Records, width: int, exact: bool) -> Records:
    """Fill each row up to `width`, since a workbook doesn't store the empty cells at its end."""
    for place, cells in records:
        texts = cells if exact else list(map(storable, cells))
        yield place, texts + [""] * (width - len(cells))


def _shown(cell: Any) -> str:
    """Write a cell as text, keeping the percent sign or leading zeros that its format gives it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return verbatim(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 1
        return f"{int(value):0{digits}d}" if value == int(value) else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
