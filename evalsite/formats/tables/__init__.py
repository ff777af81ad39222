"""Read tables as people save them: delimited text, workbooks, JSON and Parquet.

Every import reads its tables through this package. A file is unpacked into a scratch file, and
read from there in blocks of rows, so that memory doesn't grow with its size.
"""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from evalsite.formats.errors import InputError
from evalsite.formats.json_records import ListReader, json_batches
from evalsite.formats.long_text import LongText
from evalsite.formats.scratch import Scratch
from evalsite.formats.tables.archives import read_unpacked
from evalsite.formats.tables.blocks import Block, Row
from evalsite.formats.tables.delimited import read_delimited
from evalsite.formats.tables.parquet import is_parquet, parquet_batches
from evalsite.formats.tables.records import Records, as_cell, read_records
from evalsite.formats.tables.rows import (
    HeaderTest,
    NoHeaderError,
    Table,
    Wanted,
    checked_name,
    column_name,
)
from evalsite.formats.tables.workbooks import read_workbook

__all__ = [
    "Block",
    "NoHeaderError",
    "Records",
    "Row",
    "Table",
    "TableFile",
    "Wanted",
    "as_cell",
    "checked_name",
    "column_name",
    "open_table",
    "read_table",
]

_OPENS_JSON = re.compile(r"\s*(\[\s*)?\{")
_JSON_UNDER_A_LINE = re.compile(r"\s*(?:```|//).*\n" + _OPENS_JSON.pattern)
_OPENS_LIST = re.compile(r"\s*\[")
_EMPTY_JSON = re.compile(r"\s*\[\s*\]\s*")


@dataclass(frozen=True)
class TableFile:
    """A file that has been unpacked and decoded. It holds records, a workbook or text."""

    name: str
    records: Records = field(default_factory=lambda: Records.of([]))
    workbook: Scratch | None = None
    text: LongText = field(default_factory=lambda: LongText(Scratch(), ""))

    def table(self, wanted: Wanted) -> Table:
        """Find the header that a reader wants, and return the table under it."""
        if self.workbook is not None:
            return read_workbook(self.name, self.workbook, wanted)
        if self.records:
            return read_records(self.name, self.records, wanted)
        return read_delimited(self.name, self.text, wanted)


def read_table(
    path: Path, is_header: HeaderTest, wanted: str, encoding: str | None = None
) -> Table:
    """Read a table, with its cells trimmed. `wanted` describes the header, for errors."""
    return open_table(path, encoding).table(Wanted(is_header, wanted))


def open_table(path: Path, encoding: str | None = None, name: str = "") -> TableFile:
    """Unpack and decode a file. Messages call it `name`, or by its path if that is empty."""
    name = name or str(path)
    inner_name, data = read_unpacked(path)
    suffix = inner_name.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return TableFile(name, workbook=data)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{name}: save this spreadsheet as .xlsx or CSV first.")
    if suffix == ".parquet" or is_parquet(data):
        return TableFile(name, Records(partial(parquet_batches, name, data)))
    if suffix == ".tar" or data.read(0, 4).startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(
            f"{name}: this is an archive or a workbook. Unpack it, or end its name in .zip, .gz "
            "or .xlsx, whichever it is."
        )
    text = LongText(data, name, encoding)
    if _EMPTY_JSON.fullmatch(text.start):
        raise InputError(f"{name}: is an empty JSON list.")
    if _JSON_UNDER_A_LINE.match(text.start):
        raise InputError(f"{name}: has a comment or a code fence above its JSON. Remove that.")
    if _OPENS_JSON.match(text.start):
        return TableFile(name, Records(partial(json_batches, text)))
    if _is_json_list(text):
        raise InputError(
            f"{name}: is JSON, but its records aren't objects. Save each as an object, {{...}}, "
            "whose keys are the headings."
        )
    return TableFile(name, text=text)


def _is_json_list(text: LongText) -> bool:
    """Tell whether a text is a JSON list, which would be misread as a table with commas."""
    if not _OPENS_LIST.match(text.start):
        return False
    try:
        for _ in ListReader(text).batches():
            pass
    except InputError:
        return False
    return True
