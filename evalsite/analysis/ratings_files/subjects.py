"""Work out what a column of ratings is about, where no other column says so.

Its heading may name a criterion, a system or a rater, or have several parts.
"""

from collections.abc import Iterable
from typing import NoReturn

from evalsite.analysis.ratings_files.column_roles import SYSTEM_OF_FOLDER
from evalsite.analysis.ratings_files.heading_parts import likely_split
from evalsite.analysis.ratings_files.options import WIDE
from evalsite.analysis.ratings_files.patterns import Pattern, likely_pattern
from evalsite.analysis.ratings_files.positions import positions_by_group, split_position
from evalsite.analysis.ratings_files.rating_columns import NAME_THEM
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.formats.errors import InputError

SOLE_SYSTEM = "System"  # the system's name in a table that names none

_ONE_SYSTEM = "If all the ratings are of one system, add --system NAME."


def require_items(shape: Shape, has_choices: bool) -> None:
    """Refuse a sheet in which nothing names the items, with a pattern if one might.

    A question that has choices between two systems isn't about one that its heading names.
    """
    if {"item", "context"} & shape.filled_roles():
        return
    cause = f"{shape.path}: no column names the items."
    by_column = "To name the column of items, add --column item=HEADING."
    if not has_choices and not shape.is_pairwise and (likely := likely_split(shape)):
        _refuse_with_pattern(shape, "headings", *likely, cause, by_column)
    if repeated := [name for name in shape.rating_columns if name in shape.sheet.repeats]:
        shape.suggested["headings"] = by_order = "{item#}"
        raise InputError(
            f'{cause} Several questions have the title "{shape.sheet.titles[repeated[0]][:80]}". '
            f'If each column of ratings is an item, add --headings "{by_order}". {by_column}'
        )
    raise InputError(
        f'{cause} If each column of ratings is an item, add --headings "{{item}}". {by_column}'
    )


def _refuse_with_pattern(
    shape: Shape, option: str, pattern: Pattern, text: str, cause: str, other_advice: str
) -> None:
    """Refuse the sheet, and suggest a pattern for --headings or --ids, if `text` fits it."""
    if parts := pattern.split(text, ""):
        shape.suggested[option] = pattern.text
        repeats = ", with each repeat about the next item" if pattern.is_by_order else ""
        raise InputError(
            f'{cause} It has "{text[:80]}", which could be the item "{parts["item"][:60]}" '
            f'and the system "{parts["system"][:60]}"{repeats}. If so, add --{option} '
            f'"{pattern.text}". {other_advice}'
        )


def name_by_headings(shape: Shape) -> None:
    """Let the rating columns' headings name the criteria, the systems or the raters."""
    wide = shape.reading.wide
    if shape.rating_columns == [shape.roles.get("rating")] and not wide:
        return
    if role := _heading_role(shape):
        headings = shape.sheet.table.columns
        shape.heading_cells = {name: {role: headings[name]} for name in shape.rating_columns}


def _heading_role(shape: Shape) -> str | None:
    """Return the role that the rating columns' headings fill, if any.

    Unless --wide says which, a single column's heading is the criterion, if no other column
    gives that. The headings of several columns fill the one role that the table lacks.
    """
    present, wide = shape.filled_roles(), shape.reading.wide
    if shape.is_pairwise or shape.reading.system:
        present.add("system")
    if wide and WIDE[wide] in present:
        raise InputError(
            f"{shape.path}: has a {WIDE[wide]} column, so the columns of ratings can't be "
            f"{wide}. To read it as it is, omit --wide."
        )
    if wide:
        return WIDE[wide]
    has_answers = shape.sheet.answers is not None and "system" in present
    is_by_criterion = len(shape.rating_columns) == 1 or has_answers or shape.sheet.is_by_criterion
    if is_by_criterion and "criterion" not in present:
        return "criterion"
    absent = {name: role for name, role in WIDE.items() if role not in present}
    if len(shape.rating_columns) == 1:
        return None
    if len(absent) == 1:
        return absent.popitem()[1]
    if not absent:
        raise InputError(f"{shape.path}: several columns could be the rating. {NAME_THEM}")
    if "system" not in present and not shape.reading.ids:
        _refuse_if_ids_hold_systems(shape)
    advice = [f"If they are {name}, add --wide {name}." for name in absent]
    if "system" not in present and (numbered := _numbered_like_the_ratings(shape)):
        advice.insert(
            0,
            f"They are numbered as these are: {', '.join(numbered)[:200]}. If one of those names "
            "the system that the first column rates, add --column system=HEADING.",
        )
    raise InputError(f"{shape.path}: several columns hold ratings. {' '.join(advice)}")


def _numbered_like_the_ratings(shape: Shape) -> list[str]:
    """List headings such as team1, where team1 and team2 stand beside score1 and score2."""
    headings = shape.sheet.table.columns
    rated = positions_by_group(headings[column] for column in shape.rating_columns).values()
    groups = positions_by_group(shape.further.values())
    firsts: dict[str, str] = {}
    for heading in shape.further.values():
        group = split_position(heading).group
        if len(groups.get(group, ())) > 1 and groups[group] in rated:
            firsts.setdefault(group, heading)
    return list(firsts.values())


def settle_system(shape: Shape) -> None:
    """Take a table that names no system for one system's, where nothing speaks against it."""
    reading = shape.reading
    if {"system", "system_b"} & shape.filled_roles():
        if reading.system and not reading.among_others:
            raise InputError(
                f"{shape.path}: names its own systems. To read it as it is, omit --system."
            )
        return
    if reading.system:
        named = reading.system.replace("{file}", shape.path.name.partition(".")[0])
        shape.sole_system = named.replace("{folder}", shape.path.absolute().parent.name)
        return
    if reading.among_others:
        _refuse_without_system(shape, SYSTEM_OF_FOLDER)
    if reading.wide != "raters" and not reading.headings:
        _refuse_if_ids_hold_systems(shape)
        if _could_name_systems(shape, shape.further):
            _refuse_without_system(shape, _ONE_SYSTEM)
    shape.sole_system = SOLE_SYSTEM
    shape.remarks.append("No column names the systems, so the ratings were read as one's.")


def _could_name_systems(shape: Shape, columns: Iterable[str]) -> bool:
    """Tell whether a column has a value in every row, and not always the same one."""
    cells = ({row[column] for row in shape.sheet.sample} for column in columns)
    return any(len(values) > 1 and "" not in values for values in cells)


def _refuse_if_ids_hold_systems(shape: Shape) -> None:
    if "item" in shape.roles and shape.roles["item"] != shape.sheet.spare_item:
        ids = dict.fromkeys(row[shape.roles["item"]] for row in shape.sheet.sample)
        cause = f"{shape.path}: found no system column."
        if pattern := likely_pattern(ids):
            for text in ids:
                _refuse_with_pattern(shape, "ids", pattern, text, cause, _ONE_SYSTEM)


def _refuse_without_system(shape: Shape, advice: str) -> NoReturn:
    raise InputError(
        f"{shape.path}: found no system column, nor system_a and system_b. To name the column "
        f"of systems, add --column system=HEADING. {advice}"
    )
