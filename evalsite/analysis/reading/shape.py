"""Work out how a table is laid out: which columns hold ratings, and what each one rates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from evalsite.analysis.reading import mturk
from evalsite.analysis.reading.columns import Roles, find_column, find_roles
from evalsite.analysis.reading.values import is_missing, parse_number, parse_word
from evalsite.tables import Row, Table, read_table
from generation.errors import InputError

WIDE = {"criteria": "criterion", "systems": "system", "raters": "rater"}

_ROWS_TO_SAMPLE = 2000
_WANTED = "an item column and a system, rater or rating column (name yours with --column)"
# Numbers that exports carry beside the ratings.
_NOT_RATINGS = {"", "id", "index", "row", "turn", "depth", "time", "duration", "timestamp", "date"}


@dataclass
class Shape:
    table: Table
    roles: Roles
    rating_columns: list[str]
    headings_name: str | None  # the role that the rating columns' headings fill
    notes: list[str]

    @property
    def is_pairwise(self) -> bool:
        return "system_b" in self.roles


def read_shape(
    path: Path,
    named: Mapping[str, str],
    ratings: Sequence[str],
    wide: str | None,
    encoding: str | None,
) -> Shape:
    def is_header(columns: set[str]) -> bool:
        roles = find_roles(columns, named)
        names_items = "item" in roles or "context" in roles
        enough = len(roles) > 1 or (wide and len(columns) > 1)
        return mturk.is_batch_file(columns) or bool(names_items and enough)

    table = read_table(path, is_header, _WANTED, encoding)
    candidates = list(table.columns)
    if is_batch := mturk.is_batch_file(table.columns):
        table, candidates = mturk.unfold(table)
    roles = _roles(path, table, named, is_batch)
    notes = []

    if ratings:
        columns = [_column(path, table, heading) for heading in ratings]
        roles = {role: column for role, column in roles.items() if column not in columns}
    elif "rating" in roles and not wide:
        columns = [roles["rating"]]
    else:
        sample = list(islice(table.rows, _ROWS_TO_SAMPLE))
        table = Table(table.columns, chain(sample, table.rows))
        taken = {column for role, column in roles.items() if role != "rating"} | _NOT_RATINGS
        columns = _rating_columns(path, table, [c for c in candidates if c not in taken], sample)
        headings = ", ".join(table.columns[column] for column in columns)
        notes.append(f"The ratings were read from these columns: {headings}.")

    long = columns == [roles.get("rating")] and not wide
    headings_name = None if long else _headings_name(path, roles, columns, wide)
    if not {"system", "system_b"} & {*roles, headings_name}:
        raise InputError(
            f"{path}: found no system column, nor system_a and system_b. Name yours with "
            "--column system=HEADING, or use --wide systems if each system has a column."
        )
    return Shape(table, roles, columns, headings_name, notes)


def _column(path: Path, table: Table, heading: str) -> str:
    column = find_column(heading, table.columns)
    if column is None:
        known = ", ".join(filter(None, table.columns.values()))[:400]
        raise InputError(f'{path}: has no column "{heading}". It has: {known}.')
    return column


def _roles(path: Path, table: Table, named: Mapping[str, str], is_batch: bool) -> Roles:
    for heading in named.values():
        _column(path, table, heading)
    roles = find_roles(table.columns, named)
    if ("system_a" in roles) != ("system_b" in roles):
        raise InputError(f"{path}: a pairwise table needs both system_a and system_b.")
    if is_batch and not {"item", "context"} & roles.keys():
        roles["item"] = "hitid"
    if roles.get("rating") == "winner" and "turn" in table.columns:
        roles.setdefault("criterion", "turn")  # MT-Bench asks about each of two turns
    return roles


def _rating_columns(path: Path, table: Table, columns: list[str], sample: list[Row]) -> list[str]:
    """Those that mostly hold ratings. A typing slip in one is an error later, not a lost column."""
    largest = {}
    for column in columns:
        cells = Counter(row[column] for row in sample if not is_missing(row[column]))
        numbers = [n for text in cells.elements() if (n := parse_number(text)) is not None]
        words = sum(count for text, count in cells.items() if parse_word(text, "a", "b"))
        if len(numbers) + words > cells.total() / 2:
            largest[column] = sorted(map(abs, numbers))[len(numbers) * 9 // 10] if numbers else 5
    if not largest:
        raise InputError(f"{path}: found no ratings. Name their column with --ratings HEADING.")
    if max(largest.values()) > 3 * max(min(largest.values()), 1):
        headings = ", ".join(table.columns[column] for column in largest)[:400]
        raise InputError(
            f"{path}: these columns hold numbers that aren't on one scale: {headings}. "
            "Name the ones that are ratings with --ratings."
        )
    return list(largest)


def _headings_name(path: Path, roles: Roles, columns: list[str], wide: str | None) -> str | None:
    present = {*roles, "system"} if "system_b" in roles else set(roles)
    if wide:
        if WIDE[wide] in present:
            raise InputError(f"{path}: has a {WIDE[wide]} column, so --wide {wide} can't apply.")
        return WIDE[wide]
    if len(columns) == 1:
        return None if "criterion" in present else "criterion"
    absent = [role for role in WIDE.values() if role not in present]
    if len(absent) == 1:
        return absent[0]
    if not absent:
        raise InputError(f"{path}: several columns could be the rating. Choose with --ratings.")
    options = " or ".join(f"--wide {name}" for name, role in WIDE.items() if role in absent)
    raise InputError(f"{path}: several columns hold ratings. Say what they are: {options}.")
