"""Judgments as they were given, a row for each criterion, in a form that `analyze` reads back."""

import json
from collections.abc import Iterator
from itertools import chain

from evalsite.analysis.dataset import Dataset
from evalsite.csv_export import Writable, write_csv
from evalsite.stats.ratings import Rating

FORMAT_VERSION = 1

_PAIRWISE = ("system_a", "system_b", "rating", "shown_first", "response_a", "response_b")
_ABSOLUTE = ("system", "rating", "response")
_SHARED = ("seconds", "scale_min", "scale_max", "status", "interim", "format_version")


def write_judgments(file: Writable, dataset: Dataset, form: str, everything: bool = False) -> None:
    own = _PAIRWISE if dataset.design == "pairwise" else _ABSOLUTE
    columns = ("item", "rater", "criterion", *own, *_SHARED)
    records = ([record[name] for name in columns] for record in _records(dataset, everything))
    if form == "csv":
        write_csv(file, columns, records)
    else:
        for record in records:
            line = json.dumps(dict(zip(columns, record, strict=True)), ensure_ascii=False)
            file.write(line + "\n")


def _records(dataset: Dataset, everything: bool) -> Iterator[dict[str, object]]:
    labelled = chain(
        ((row, "excluded" if row.rater in dataset.excluded else "counted") for row in dataset.rows),
        ((row, "surplus") for row in dataset.surplus),
        ((row, "check") for row in dataset.checks),
    )
    constants = {
        "scale_min": _plain(dataset.scale.low),
        "scale_max": _plain(dataset.scale.high),
        "interim": int(dataset.interim),
        "format_version": FORMAT_VERSION,
    }
    for row, status in labelled:
        if everything or status == "counted":
            yield row._asdict() | constants | _derived(row) | {"status": status}


def _derived(row: Rating) -> dict[str, object]:
    first = row.system_a if row.a_first else row.system_b
    return {
        "system": row.system_a,
        "response": row.response_a,
        "rating": _plain(row.value),
        "shown_first": None if row.a_first is None else first,
    }


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number
