"""The responses to a Google Form: a timestamp, and a column for each question or row of a grid."""

import re
from collections.abc import Collection
from itertools import chain, count, islice

from evalsite.analysis.ratings_files.headings import find_roles
from evalsite.analysis.ratings_files.sheet import Sheet, with_cells
from evalsite.formats.tables import Row, Table, column_name

NAME = "Google Forms"

# The first heading is in the language of the form's owner.
_TIMESTAMPS = (
    "Timestamp",
    "Zeitstempel",
    "Horodateur",
    "Marca temporal",
    "Tijdstempel",
    "Carimbo de data/hora",
    "Informazioni cronologiche",
    "Sygnatura czasowa",
    "Zaman damgas\u0131",
    "Отметка времени",
    "タイムスタンプ",
    "타임스탬프",
    "时间戳记",
    "時間戳記",
)
_TIMESTAMP_COLUMNS = tuple(map(column_name, _TIMESTAMPS))
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_REPEAT = re.compile(r"(.+)#\d+", re.DOTALL)
_ADDRESSES = ("username", "email_address")
_QUIZ_COLUMNS = ("[score]", "[feedback]", "total_score")


def recognise(columns: Collection[str]) -> bool:
    return has_timestamp(columns) and len(set(columns) - {""}) > 2


def has_timestamp(columns: Collection[str]) -> bool:
    return any(name in columns for name in _TIMESTAMP_COLUMNS)


def repeatable(columns: Collection[str]) -> set[str]:
    """Return the titles that several questions may have. Each repeat gains "#2", "#3" and so on."""
    with_roles = {name for role, name in find_roles(columns, {}).items() if role != "rating"}
    would_clash = {match[1] for match in map(_REPEAT.fullmatch, columns) if match}
    return set(columns) - {*_TIMESTAMP_COLUMNS, *_ADDRESSES, *with_roles, *would_clash}


def read(table: Table) -> Sheet:
    """Take each response for one rater's, unless the form collected ids or addresses."""
    numbers = count(1)
    timestamp = next(name for name in _TIMESTAMP_COLUMNS if name in table.columns)
    first = list(islice(table.rows, 1))
    table = Table(table.columns, chain(first, table.rows))

    def submission(row: Row) -> dict[str, str]:
        # Two people may submit a form within the same second.
        return {"submission": f"{next(numbers)} at {row[timestamp]}"}

    addresses = [column for column in _ADDRESSES if column in table.columns]
    if timestamp != "timestamp":  # then their heading is unknown, but they come second
        second = list(table.columns)[1]
        addresses += [second for row in first if _ADDRESS.fullmatch(row[second])]
    rater = next(iter(addresses), "submission")
    rater = find_roles(table.columns, {}).get("rater", rater)
    if rater == "submission":
        table = with_cells(table, submission, ["Submission"])
    numbered = filter(None, map(_REPEAT.fullmatch, table.columns))
    repeats = {match[0]: match[1] for match in numbered if match[1] in table.columns}
    of_quiz = [name for name in table.columns if repeats.get(name, name).endswith(_QUIZ_COLUMNS)]
    own = [timestamp, rater, *of_quiz]
    return Sheet(
        NAME,
        table,
        roles={"rater": rater},
        answers=[column for column in table.columns if column not in own],
        reads_every_answer=True,
        bookkeeping=own,
        repeats=repeats,
        is_survey=True,
    )
