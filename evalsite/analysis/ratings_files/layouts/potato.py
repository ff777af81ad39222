"""Potato's annotated instances: a column SCHEME:::LABEL for each option, or the same as JSON."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from evalsite.analysis.ratings_files.sheet import Sheet, table_of
from evalsite.formats.errors import InputError
from evalsite.formats.tables import Row, Table, TableFile, as_cell, column_name

NAME = "Potato"

_JOINT = ":::"
_POINT = re.compile(r"scale_(\d+)", re.IGNORECASE)  # the label of a point on a Likert scale
_TYPED = ("slider", "number", "text_box")  # labels of controls that have no options


def read_file(file: TableFile) -> Sheet | None:
    if not file.records or not {"label_annotations", "displayed_text"} <= set(file.records.first):
        return None
    rows = []
    for place, record in file.records:
        schemes = record.get("label_annotations")
        if not isinstance(schemes, dict) or not all(isinstance(s, dict) for s in schemes.values()):
            raise InputError(f'{place}: "label_annotations" should hold an object for each scheme.')
        cells = {
            "user": as_cell(record.get("user_id", record.get("user"))),
            "instance_id": as_cell(record.get("instance_id", record.get("id"))),
            "displayed_text": as_cell(record.get("displayed_text")),
        }
        for scheme, labels in schemes.items():
            cells |= {scheme + _JOINT + label: as_cell(value) for label, value in labels.items()}
        rows.append((place, cells))
    return read(table_of(rows))


def recognise(columns: Collection[str]) -> bool:
    return "instance_id" in columns and any(_JOINT in column for column in columns)


def read(table: Table) -> Sheet:
    # Pages such as the consent form are saved among the instances.
    rows = [row for row in table.rows if not row["instance_id"].endswith(".html")]
    schemes: defaultdict[str, dict[str, str]] = defaultdict(dict)  # each label, by its column
    others = {}
    for column, heading in table.columns.items():
        scheme, joint, label = heading.partition(_JOINT)
        if joint:
            schemes[scheme][column] = label
        else:
            others[heading] = [row[column] for row in rows]
    answers: dict[str, list[str]] = {}
    for scheme, labels in schemes.items():
        answers |= _answers(scheme, labels, rows)
    columns = others | answers
    flat = [
        (row.place, {heading: cells[at] for heading, cells in columns.items()})
        for at, row in enumerate(rows)
    ]
    return Sheet(
        NAME,
        table_of(flat) if flat else table,
        roles={"item": "instance_id"} | ({"rater": "user"} if "user" in table.columns else {}),
        answers=list(map(column_name, answers)),
        reads_every_answer=True,
        bookkeeping=["displayed_text"],
    )


def _answers(scheme: str, labels: dict[str, str], rows: Sequence[Row]) -> dict[str, list[str]]:
    """Return a scheme's column of answers by its heading, or several if it rates several things.

    Where one option is chosen, the answer is its label, since its cell may hold only a key's code.
    """
    filled = {column: {row[column] for row in rows} - {""} for column in labels}
    is_likert = all(map(_POINT.fullmatch, labels.values()))
    # An option has a column only once it is chosen, and always the same code in its cells.
    is_typed = len(labels) == 1 and any(
        label.lower() in _TYPED or len(filled[column]) > 1 for column, label in labels.items()
    )
    if not is_likert and is_typed:
        return {scheme: [row[column] for row in rows for column in labels]}
    if not is_likert and any(len(cells) > 1 for cells in filled.values()):
        return {
            f"{scheme}: {label}": [row[column] for row in rows] for column, label in labels.items()
        }
    names = {column: _POINT.sub(r"\1", label) for column, label in labels.items()}
    return {scheme: [" and ".join(names[each] for each in names if row[each]) for row in rows]}
