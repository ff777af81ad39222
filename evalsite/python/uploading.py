"""Files and DataFrames as the body of an upload."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from urllib3 import encode_multipart_formdata

from evalsite.formats.errors import InputError
from evalsite.python.frames import FRAME_NAME, Table, checked_path, frame_as_json


def upload_body(
    tables: Sequence[Table], prompts: Table | None, encoding: str | None
) -> tuple[bytes, str]:
    """Return a form that holds the tables, and its content type."""
    if not tables:
        raise InputError("Give at least one file or DataFrame to import.")
    fields = [("file", _named_content(table, encoding)) for table in tables]
    if prompts is not None:
        fields.append(("prompts", _named_content(prompts, encoding)))
    return encode_multipart_formdata(fields)


def _named_content(table: Table, encoding: str | None) -> tuple[str, bytes]:
    if isinstance(table, pd.DataFrame):
        return FRAME_NAME, b"".join(frame_as_json(table, encoding))
    path = Path(checked_path(table))
    try:
        return path.name, path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
