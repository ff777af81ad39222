"""Label Studio's exports: JSON with a task in each record, and JSON-MIN, CSV or TSV."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from evalsite.analysis.ratings_files.sheet import LEFT_OUT, Sheet, is_true, table_of
from evalsite.formats.errors import InputError
from evalsite.formats.tables import Row, Table, TableFile, as_cell, column_name

NAME = "Label Studio"

_ROLES = {"rater": "annotator", "seconds": "lead_time"}
_OWN = (
    *_ROLES.values(),
    *("id", "annotation_id", "created_at", "updated_at", "was_cancelled", "agreement"),
)
# The key of the answer in the result of each kind of control that can hold a rating.
_ANSWER_KEYS = ("rating", "number", "choices", "selected")


def read_file(file: TableFile) -> Sheet | None:
    """Read the full JSON export. A model's predictions and raters' drafts stay unread."""
    if not file.records or not _is_task(file.records.first):
        return None
    rows = []
    answers: dict[str, None] = {}
    for place, task in file.records:
        if not _is_task(task):
            raise InputError(f'{place}: a Label Studio task needs "data" and "annotations".')
        for own, given in _annotations(task, place):
            answers |= dict.fromkeys(given)
            rows.append((place, task["data"], own | given))
    taken = set(map(column_name, [*_OWN, *answers]))
    flat = [(place, _data_cells(data, taken) | cells) for place, data, cells in rows]
    if not flat:
        raise InputError(f"{file.name}: has no ratings, since none of its tasks is annotated.")
    return _sheet(table_of(flat), list(map(column_name, answers)))


def recognise(columns: Collection[str]) -> bool:
    return all(column in columns for column in ("annotator", "annotation_id", "lead_time"))


def read(table: Table) -> Sheet:
    """Read a flat export, which has a task's data and its answers side by side.

    A choice is saved as plain text, so it shows itself an answer only by varying within a task.
    """
    rows = [row for row in table.rows if row["annotation_id"] or row["annotator"]]
    answers = []
    for column in [column for column in table.columns if column not in _OWN]:
        given = [_answer_in_cell(row[column]) for row in rows]
        for row, answer in zip(rows, given, strict=True):
            row.cells[column] = row[column] if answer is None else answer
        if any(given) or _varies_within_a_task(rows, column):
            answers.append(column)
    for row in rows:
        row.cells |= _cancellation(row["was_cancelled"])
    return _sheet(Table(table.columns, iter(rows)), answers)


def _sheet(table: Table, answers: list[str]) -> Sheet:
    return Sheet(
        NAME,
        table,
        roles=dict(_ROLES),
        spare_item="id" if "id" in table.columns else "",
        answers=answers,
        reads_every_answer=True,
        bookkeeping=_OWN,
    )


def _is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def _data_cells(data: dict[str, Any], taken: Collection[str]) -> dict[str, str]:
    """Return a task's data by heading. A key that an answer or the tool has too gets a prefix."""
    return {
        f"data.{key}" if column_name(key) in taken else key: as_cell(value)
        for key, value in data.items()
    }


def _annotations(task: dict[str, Any], place: str) -> Iterator[tuple[dict[str, str], ...]]:
    """Yield the tool's own cells and the answers, for each annotation of a task."""
    for annotation in task["annotations"]:
        results = annotation.get("result") or [] if isinstance(annotation, dict) else None
        if not isinstance(results, list):
            raise InputError(f'{place}: an annotation should be an object with a "result" list.')
        rater = annotation.get("completed_by")
        if isinstance(rater, dict):
            rater = rater.get("email") or rater.get("id")
        own = {
            "id": as_cell(task.get("id")),
            "annotator": as_cell(rater),
            "lead_time": as_cell(annotation.get("lead_time")),
        }
        given: defaultdict[str, list[str]] = defaultdict(list)
        for result in results:
            if isinstance(result, dict) and (answer := _answer(result.get("value"))) is not None:
                given[as_cell(result.get("from_name"))].append(answer)
        answers = {control: " and ".join(found) for control, found in given.items()}
        yield own | _cancellation(as_cell(annotation.get("was_cancelled"))), answers


def _cancellation(cell: str) -> dict[str, str]:
    return {LEFT_OUT: "ratings in skipped tasks"} if is_true(cell) else {}


def _answer(value: Any) -> str | None:
    """Return the answer in a result's value, or None if it is of another kind, such as a text."""
    for key in _ANSWER_KEYS if isinstance(value, dict) else ():
        if key in value:
            chosen = value[key] if isinstance(value[key], list) else [value[key]]
            return " and ".join(map(as_cell, chosen))
    return None


def _answer_in_cell(cell: str) -> str | None:
    """Return the answer in a cell such as [{"rating": 4}], or None if it holds no such result."""
    if cell.startswith(("[{", "{")):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(cell)
            found = [_answer(each) for each in (parsed if isinstance(parsed, list) else [parsed])]
            if None not in found:
                return " and ".join(filter(None, found))
    return None


def _varies_within_a_task(rows: Collection[Row], column: str) -> bool:
    first: dict[str, str] = {}
    return any(first.setdefault(row["id"], row[column]) != row[column] for row in rows if row["id"])
