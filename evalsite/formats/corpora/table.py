"""Read a corpus from tables that have a turn on each row, or a list of turns on each row."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import cast

from evalsite.formats.corpora import json_files
from evalsite.formats.corpora.json_nesting import Located, holds_dialogues
from evalsite.formats.corpora.jsonl import as_dialogue
from evalsite.formats.corpora.layout import SPLIT_NAMES, has_ending, splits_of, stems_of
from evalsite.formats.corpora.records import Dialogue, Reading
from evalsite.formats.errors import InputError
from evalsite.formats.files import Source, json_object
from evalsite.formats.tables import Records, Row, Table, TableFile, Wanted, checked_name, open_table
from evalsite.formats.tables.column_matching import best_column, columns_headed, match_roles
from evalsite.formats.tables.rows import column_name, turn_number

ENDINGS = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".xls", ".ods", ".numbers")
ALIASES = {
    "dialogue": ("dialogue_id", "dialog", "dialog_id", "conversation", "conversation_id"),
    "text": ("utterance", "message", "content"),
    "speaker": ("role",),
    "turn": ("turn_id",),
    "document": (),
    "split": (),
}
NEEDED = ("dialogue", "text")
ROWS_NOTED = 5


def recognise(file: Source) -> bool:
    return has_ending(file, ENDINGS)


def read(files: Sequence[Source], reading: Reading) -> Iterator[Dialogue]:
    splits = splits_of(files, reading)
    for file, stem, split in zip(files, stems_of(files), splits, strict=True):
        opened = _open(file, reading)
        if opened.records and holds_dialogues([opened.records.first], reading.columns):
            records = (Located(record, place) for place, record in opened.records)
            yield from json_files.read_records(records, stem, split, reading)
        else:
            for dialogue in _dialogues(_rows_by_role(opened, reading)):
                yield replace(dialogue, split=dialogue.split or split)


def _open(file: Source, reading: Reading) -> TableFile:
    if reading.key and has_ending(file, ENDINGS):
        raise InputError(f"{file}: only JSON has keys to look under.")
    if reading.key:
        rows = json_files.located(file, reading)
        records = [(row.place, json_object(row.value, row.place, fold_keys=False)) for row in rows]
        return TableFile(str(file), Records.of(records))
    # Opening needs only a file's name and bytes, which a file in an archive has too.
    return open_table(cast(Path, file), reading.encoding)


def _rows_by_role(opened: TableFile, reading: Reading) -> Iterator[Row]:
    """Yield a table's rows, with a cell for each role that it has a column for."""
    table = _noted(_under_header(opened, reading), reading)
    roles = _roles(table.columns, opened.name, reading)
    reading.found.columns = reading.found.columns or {
        role: table.columns[column] for role, column in roles.items()
    }
    for row in table.rows:
        yield Row(row.place, {role: row[column] for role, column in roles.items()})


def _under_header(opened: TableFile, reading: Reading) -> Table:
    """Find the header. If there is none, note the likeliest, so that the user can give it roles."""
    chosen = {role: column_name(reading.columns.get(role, "")) for role in NEEDED}
    headings = [[chosen[role]] if chosen[role] else [role, *ALIASES[role]] for role in NEEDED]

    def is_header(columns: set[str]) -> bool:
        return all(columns_headed(names, columns) for names in headings)

    wanted = f"{headings[0][0]} and {headings[1][0]} (ready responses are imported as outputs)"
    try:
        return opened.table(Wanted(is_header, wanted))
    except InputError:
        with suppress(InputError):
            _noted(opened.table(Wanted(lambda columns: len(columns - {""}) > 1, wanted)), reading)
        raise


def _noted(table: Table, reading: Reading) -> Table:
    """Note the headings and first rows of a reading's first table, and return the table whole."""
    if reading.found.headings:
        return table
    reading.found.headings = list(table.columns.values())
    first_rows = list(islice(table.rows, ROWS_NOTED))
    reading.found.rows = [[row[column] for column in table.columns] for row in first_rows]
    return replace(table, rows=chain(first_rows, table.rows))


def _roles(columns: Collection[str], place: str, reading: Reading) -> dict[str, str]:
    """Return the column that has each role: the user's choice, or else by its heading."""
    roles: dict[str, str] = {}
    for role, heading in reading.columns.items():
        if not heading and role not in NEEDED:
            continue
        if role not in ALIASES:
            raise InputError(f'{place}: a table with a turn on each row has no role "{role}".')
        column = best_column([column_name(heading)], columns) if heading else None
        if column is None:
            raise InputError(f'{place}: has no column "{heading}" for the role "{role}".')
        if column in roles.values():
            raise InputError(f'{place}: the column "{heading}" is given two roles.')
        roles[role] = column
    open_roles = {role: names for role, names in ALIASES.items() if role not in reading.columns}
    free_columns = [column for column in columns if column not in roles.values()]
    roles |= match_roles(free_columns, open_roles, place)
    for role in NEEDED:
        if role not in roles:
            raise InputError(f'{place}: no column is left for the role "{role}". Say which has it.')
    return roles


def _dialogues(all_rows: Iterator[Row]) -> Iterator[Dialogue]:
    dialogues: dict[str, list[Row]] = {}
    for row in all_rows:
        dialogues.setdefault(checked_name(row["dialogue"], "dialogue", row.place), []).append(row)
    for name, rows in dialogues.items():
        if "turn" in rows[0].cells:
            rows.sort(key=turn_number)
        record: dict[str, object] = {"id": name, "turns": [row.cells for row in rows]}
        for column in ("document", "split"):  # needed on only one of a dialogue's rows
            for row in rows:
                value = row[column]
                if column == "split":
                    value = SPLIT_NAMES.get(value.lower(), value)
                if value and record.setdefault(column, value) != value:
                    raise InputError(f'{row.place}: dialogue "{name}" has another {column} above.')
        yield as_dialogue(record, rows[0].place)
