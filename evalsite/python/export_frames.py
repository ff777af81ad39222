"""Read an export of judgments or pairs into a DataFrame, a line at a time."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

# A text recurs in every rating of its task. A column of objects can hold it once, where pandas' own
# type for strings would copy it into each row.
_TEXT_COLUMNS = {"context", "document", "response", "response_a", "response_b"}
_TEXT_COLUMNS |= {"prompt", "chosen", "rejected"}


def frame_from_export(lines: Iterable[bytes]) -> pd.DataFrame:
    """Read JSON Lines. `pandas.read_json` would turn an id or a reply such as "007" into 7."""
    texts: dict[str, str] = {}

    def with_shared_texts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {
            key: texts.setdefault(value, value) if isinstance(value, str) else value
            for key, value in pairs
        }

    decoder = json.JSONDecoder(object_pairs_hook=with_shared_texts)
    columns = defaultdict(list)
    for line in lines:
        for name, value in decoder.decode(line.decode()).items():
            columns[name].append(value)
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=object) if name in _TEXT_COLUMNS else pd.Series(values)
            for name, values in columns.items()
        }
    )
