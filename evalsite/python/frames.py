"""DataFrames as files that the project's readers take, and results as DataFrames."""

import codecs
import csv
import io
import json
import os
from collections.abc import Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import MISSING, Field, fields
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from evalsite.formats.errors import InputError
from evalsite.formats.tables.records import written_once_each

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame

FRAME_NAME = "DataFrame"  # what messages call one
ROWS_AT_ONCE = 5000


def checked_path(table: object) -> str:
    """Return the path that was given in place of a DataFrame, with any `~` expanded."""
    if not isinstance(table, str | os.PathLike):
        raise InputError(f"Expected a file's path or a DataFrame, not {type(table).__name__}.")
    return os.path.expanduser(table)


def frame_as_json(frame: pd.DataFrame, encoding: str | None) -> Iterator[bytes]:
    """Write a DataFrame as a JSON list of its rows, because JSON keeps every text exact.

    A named index counts as a column. One without a name only numbers the rows, and is left out.
    The encoding is the one that the user named for any files that are read along with it.
    """
    if frame.empty:
        raise InputError(f"{FRAME_NAME}: is empty.")
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{FRAME_NAME}: has several levels of headings. Give each column one.")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels, allow_duplicates=True)
    headings = [str(_plain(heading)) for heading in frame.columns]
    for heading in headings:
        if headings.count(heading) > 1:
            raise InputError(f'{FRAME_NAME}: has two columns called "{heading}". Rename either.')
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f'encoding: There is no encoding called "{encoding}".') from None
    return codecs.iterencode(_json_list(frame, headings), encoding or "utf-8")


def _json_list(frame: pd.DataFrame, headings: list[str]) -> Iterator[str]:
    """Yield the list in parts. Each is written by column, and each distinct value once."""

    def member(key: str, value: object) -> str:
        return f"{key}:{as_json(value)}"

    writers = [partial(member, json.dumps(heading)) for heading in headings]
    for start in range(0, len(frame), ROWS_AT_ONCE):
        part = frame.iloc[start : start + ROWS_AT_ONCE]
        columns = [
            written_once_each(part.iloc[:, index].tolist(), write)
            for index, write in enumerate(writers)
        ]
        yield ",\n{" if start else "[{"
        yield "},\n{".join(map(",".join, zip(*columns, strict=True))) + "}"
    yield "]"


def as_json(value: object) -> str:
    """Write JSON from values that may come from pandas or NumPy."""
    return json.dumps(_plain(value), default=str)


def _plain(value: Any) -> Any:
    """Convert a cell to what JSON holds. Every kind of missing value becomes None."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, set | frozenset):  # sorted, so that the same call always means the same
        return sorted(map(_plain, value), key=str)
    if isinstance(
        value,
        list
        | tuple
        | Iterator
        | KeysView
        | ValuesView
        | np.ndarray
        | pd.Series
        | pd.Index
        | ExtensionArray,
    ):
        return [_plain(entry) for entry in value]
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)  # one gap is enough for pandas to turn the id 7 into 7.0
    return value


def frame_from_header(body: bytes) -> pd.DataFrame:
    """Make a DataFrame with the columns of a CSV export, and no rows."""
    return pd.DataFrame(columns=next(csv.reader(io.StringIO(body.decode()))))


def frame_from_entries(entries: Sequence[Mapping[str, Any]], kind: type) -> pd.DataFrame:
    """Make a row of each entry of a report, with one number or text in each cell.

    An interval becomes two columns, such as `ci_low` and `ci_high`. A nested object becomes a
    column for each of its keys, such as `follow_up_items`. With no entries, the frame still has
    the columns of `kind`, their dataclass, so that a script which selects columns doesn't fail.
    """
    if not entries:
        blank = {entry.name: _blank_value(entry) for entry in fields(kind)}
        return frame_from_entries([blank], kind).iloc[:0]
    rows = []
    for entry in entries:
        row: dict[str, Any] = {}
        for key, value in entry.items():
            row |= _cells(key, value)
        rows.append(row)
    frame = pd.DataFrame(rows)
    # An entry lists only the ratings that were given, so the share of any other is zero.
    return frame.fillna({name: 0.0 for name in frame if str(name).startswith("distribution_")})


def _blank_value(entry: Field[Any]) -> object:
    return None if entry.default_factory is MISSING else entry.default_factory()


def _cells(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        cells: dict[str, Any] = {}
        for key, entry in value.items():
            cells |= _cells(f"{key}_ci" if name == "ci" else f"{name}_{key}", entry)
        return cells
    if name == "ci" or name.endswith(("_ci", "_range")):
        low, high = value or (np.nan, np.nan)
        return {f"{name}_low": low, f"{name}_high": high}
    if value is None and name in ("follow_up", "distribution"):
        return {}
    if value is None and name != "winner":
        return {name: np.nan}
    return {name: value}
