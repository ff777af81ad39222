"""Show how a file of ratings is understood, so that a user can correct that and try again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalsite.analysis.ratings_files.headings import HEADINGS, find_roles
from evalsite.analysis.ratings_files.layouts.opening import open_sheet
from evalsite.analysis.ratings_files.options import Reading
from evalsite.analysis.ratings_files.positions import split_position
from evalsite.analysis.ratings_files.settling import settle
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.formats.errors import InputError
from evalsite.formats.tables import column_name

METADATA, IGNORE = "metadata", "ignore"
# What a user can say that a column holds. Several columns can be "rating", "metadata" or "ignore".
ROLES = (*HEADINGS, METADATA, IGNORE)


@dataclass(frozen=True)
class Column:
    heading: str
    role: str  # one of `ROLES`, or "" if it has none, in which case it may still become metadata
    is_guess: bool = False  # whether only its cells suggest the role
    wording: str = ""  # of a survey's question, where the file has that beside the heading


@dataclass(frozen=True)
class Preview:
    layout: str = ""  # empty if the file couldn't be opened
    columns: list[Column] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)  # with a cell for each of `columns`
    refusal: str = ""  # why the columns can't be read like this
    suggested: dict[str, str] = field(default_factory=dict)  # values for "headings" or "ids"
    # What `read_settled` goes on from, without opening the file again. None after a refusal.
    settled: Shape | None = field(default=None, compare=False, repr=False)


def preview_ratings(path: Path, reading: Reading, rows: int = 5) -> Preview:
    """Return a file's layout, its first rows and its columns' roles, even if they are refused.

    This looks only at the columns, so `read_ratings` may still refuse a cell or the scale.
    """
    try:
        sheet = open_sheet(path, reading)
    except InputError as error:
        return Preview(refusal=str(error))
    shape = Shape(path, sheet, reading)
    refusal = ""
    try:
        settle(shape)
    except InputError as error:
        refusal = str(error)
    roles = {column: role for role, column in shape.roles.items() if role in HEADINGS}
    roles |= dict.fromkeys(shape.described, METADATA) | dict.fromkeys(shape.ignored, IGNORE)
    roles |= dict.fromkeys(shape.rating_columns, "rating")
    by_heading = {
        heading: role for column, role in roles.items() for heading in shape.sheet.written(column)
    }
    shown = {column: heading for column, heading in sheet.table.columns.items() if column}
    columns = []
    for column, heading in shown.items():
        role = by_heading.get(heading, "")
        wording = sheet.questions.get(column, "") if column in (sheet.answers or ()) else ""
        is_guess = role == "rating" and shape.ratings_are_guessed
        columns.append(Column(heading, role, is_guess, "" if wording == heading else wording))
    first_rows = [[row[column] for column in shown] for row in sheet.sample[:rows]]
    settled = None if refusal else shape
    return Preview(sheet.layout, columns, first_rows, refusal, shape.suggested, settled)


def with_roles(reading: Reading, roles: Mapping[str, str]) -> Reading:
    """Return the options that give each heading its role from `ROLES`. "" leaves it open."""
    headings: dict[str, list[str]] = {role: [] for role in ROLES}
    for heading, role in roles.items():
        if role and role not in ROLES:
            raise InputError(f'"{role}" is not a role. The roles are: {", ".join(ROLES)}.')
        if role:
            headings[role].append(heading)
    metadata, ignore, ratings = headings.pop(METADATA), headings.pop(IGNORE), headings["rating"]
    if len(ratings) == 1 and _makes_a_long_table(ratings[0], reading):
        ratings = []
    else:
        del headings["rating"]
    columns = {}
    for role, found in headings.items():
        if len({split_position(heading).group for heading in found}) > 1:
            raise InputError(f'"{found[0]}" and "{found[-1]}" can\'t both be the {role}.')
        if found:
            columns[role] = found[0]
    return replace(reading, columns=columns, ratings=ratings, metadata=metadata, ignore=ignore)


def _makes_a_long_table(heading: str, reading: Reading) -> bool:
    """Tell whether the only column of ratings is such as "score", and so names no criterion."""
    if reading.wide or reading.headings:
        return False
    is_named = column_name(heading) == column_name(reading.columns.get("rating", ""))
    return is_named or "rating" in find_roles([column_name(heading)], {})
