"""Tables as people save them: delimited text, workbooks and JSON. Every import reads them here."""

import json
import re
from itertools import chain
from pathlib import Path
from typing import Any

from generation.errors import InputError
from generation.files import json_records, read_text, storable
from generation.tables.delimited import read_delimited
from generation.tables.rows import HeaderTest, Row, Table, checked_name, column_name
from generation.tables.workbooks import read_workbook

__all__ = ["Row", "Table", "checked_name", "column_name", "read_table"]

_OPENS_JSON = re.compile(r"\s*(\[\s*)?\{")


def read_table(
    path: Path, is_header: HeaderTest, wanted: str, encoding: str | None = None
) -> Table:
    """`wanted` describes the header, for errors."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return read_workbook(path, is_header, wanted)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: save this spreadsheet as .xlsx or CSV first.")
    text = read_text(path, encoding)
    if not _OPENS_JSON.match(text):
        return read_delimited(str(path), storable(text), is_header, wanted)
    records = list(json_records(text, str(path), fold_keys=False))
    keys = {key: column_name(key) for key in chain.from_iterable(r for _, r in records)}
    if not is_header(set(keys.values())):
        raise InputError(f"{path}: expected {wanted}; found {', '.join(keys)[:300]}.")
    rows = (Row(place, {keys[k]: _json_cell(v) for k, v in r.items()}) for place, r in records)
    return Table({name: storable(key) for key, name in keys.items()}, rows)


def _json_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return storable(text).strip()
