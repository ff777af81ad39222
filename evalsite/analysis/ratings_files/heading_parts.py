"""Split the headings of a survey's questions by a pattern, and find a pattern to suggest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from evalsite.analysis.ratings_files.patterns import Pattern, likely_pattern
from evalsite.analysis.ratings_files.rating_columns import NAME_THEM
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.formats.errors import InputError

Parts = dict[str, dict[str, str]]  # by column, and then by role

# The parts of the headings that Qualtrics makes up, such as Q1_2 and 3_Q4, which name no system.
_MADE_UP = re.compile(r"(?:Q(?:ID)?)?\d[\d_.#]*", re.IGNORECASE)


def split_headings(shape: Shape, pattern: Pattern) -> None:
    """Keep the rating columns that fit the pattern, by their headings or else their wording."""
    shape.split_texts = _texts_to_split(shape, pattern)
    shape.heading_cells = _split(shape, pattern, shape.split_texts, shape.rating_columns)
    unfit = [column for column in shape.rating_columns if column not in shape.heading_cells]
    if not shape.heading_cells or (unfit and not shape.ratings_are_guessed):
        raise InputError(
            f"{shape.path}: these headings don't fit {pattern.text}: {shape.sheet.listed(unfit)}."
        )
    if shape.ratings_are_guessed:
        _add_columns_in_unknown_words(shape, pattern)
    shape.rating_columns = list(shape.heading_cells)
    if shape.ratings_are_guessed and len(pattern.roles) > 1:
        _refuse_chance_fits(shape)
    if pattern.is_by_order:
        _number_repeated_items(shape, pattern)
    elif "" not in pattern.parts or shape.sheet.repeats.keys() & shape.heading_cells:
        _refuse_columns_that_read_alike(shape, pattern)


def likely_split(shape: Shape) -> tuple[Pattern, str] | None:
    """Return a pattern that may find items and systems in the questions, and a text that fits."""
    found = []
    for texts in (shape.sheet.titles, shape.sheet.questions):
        pattern = likely_pattern([texts.get(column, "") for column in shape.rating_columns])
        if pattern and _texts_to_split(shape, pattern) == texts:
            parts = _split(shape, pattern, texts, shape.rating_columns)
            pattern = pattern.by_order() if _first_alike(parts) else pattern
            found.append((_names_no_system(parts), pattern, texts[next(iter(parts))]))
    return min(found, key=lambda each: each[0])[1:] if found else None


def _texts_to_split(shape: Shape, pattern: Pattern) -> Mapping[str, str]:
    """Choose the headings, unless only the wording fits, or only the wording names the systems."""
    sheet, columns = shape.sheet, shape.rating_columns
    by_heading = _split(shape, pattern, sheet.titles, columns)
    if not by_heading:
        return sheet.questions
    if _names_no_system(by_heading):
        with suppress(InputError):  # Wording that fits in several ways is no better.
            if by_heading.keys() <= _split(shape, pattern, sheet.questions, columns).keys():
                return sheet.questions
    return sheet.titles


def _split(
    shape: Shape, pattern: Pattern, texts: Mapping[str, str], columns: Iterable[str]
) -> Parts:
    """Return the parts of those of the columns whose texts fit."""
    found = {column: pattern.split(texts.get(column, ""), str(shape.path)) for column in columns}
    return {column: parts for column, parts in found.items() if parts}


def _names_no_system(parts: Parts) -> bool:
    """Tell whether most of the systems are only such as the 2 in Q1_2."""
    made_up = [cells for cells in parts.values() if _MADE_UP.fullmatch(cells.get("system", ""))]
    return 2 * len(made_up) > len(parts)


def _first_alike(parts: Parts) -> list[str]:
    """Return the first two columns that have the same parts, if any have."""
    first: dict[tuple[str, ...], str] = {}
    for column, cells in parts.items():
        other = first.setdefault(tuple(cells.values()), column)
        if other != column:
            return [other, column]
    return []


def _refuse_columns_that_read_alike(shape: Shape, pattern: Pattern) -> None:
    """Ask about questions that have the same wording, since their items would become one."""
    if not (alike := _first_alike(shape.heading_cells)):
        return
    advice = "Give them headings that name their items, as item1_alder does."
    if "item" in pattern.roles:
        shape.suggested["headings"] = by_order = pattern.by_order().text
        advice = (
            f'If each repeat is about the next item, add --headings "{by_order}". To leave a '
            "column unread, add --ignore HEADINGS."
        )
    raise InputError(
        f"{shape.path}: these columns would be the same question about the same item: "
        f"{shape.sheet.listed(alike)}. {advice}"
    )


def _number_repeated_items(shape: Shape, pattern: Pattern) -> None:
    """Give the first of each repeated question to one item, the second to the next, and so on.

    Columns that are empty or ignored are counted too, so that the later ones keep their items.
    """
    texts = shape.split_texts
    rated = {texts[column] for column in shape.heading_cells}
    items = {cells["item"] for cells in shape.heading_cells.values()}
    asked = [column for column in shape.sheet.table.columns if texts.get(column) in rated]
    alike = defaultdict(list)
    for column, cells in _split(shape, pattern, texts, asked).items():
        alike[frozenset(cells.items())].append(column)
    for item in sorted(items):
        groups = [columns for parts, columns in alike.items() if ("item", item) in parts]
        fewest, most = min(groups, key=len), max(groups, key=len)
        if len(fewest) != len(most):
            raise InputError(
                f'{shape.path}: "{texts[most[0]][:80]}" is asked {len(most)} times and '
                f'"{texts[fewest[0]][:80]}" only {len(fewest)}, so their order doesn\'t show which '
                "are about the same item. Give them headings that name their items, as "
                "item1_alder does."
            )
        for columns in groups if len(most) > 1 else ():
            for number, column in enumerate(columns, 1):
                if column in shape.heading_cells:
                    shape.heading_cells[column]["item"] = f"{item} #{number}"
    shape.remarks.append("Each repeat of a question was taken to be about the next item.")


def _add_columns_in_unknown_words(shape: Shape, pattern: Pattern) -> None:
    """Take a column whose parts, apart from its item, the others have, whatever its cells hold.

    Its cells are then refused, where otherwise the ratings of an item would go missing.
    """
    known = {part for cells in shape.heading_cells.values() for part in cells.items()}
    for column in shape.free_columns():
        parts = pattern.split(shape.split_texts.get(column, ""), str(shape.path))
        shared = {part for part in (parts or {}).items() if part[0] != "item"}
        if parts and shared and known.issuperset(shared):
            shape.heading_cells[column] = parts


def _refuse_chance_fits(shape: Shape) -> None:
    """Refuse a heading such as "native_speaker", which shares no part with the others."""
    counts = Counter(part for cells in shape.heading_cells.values() for part in cells.items())
    alone = [
        column
        for column, cells in shape.heading_cells.items()
        if all(counts[part] == 1 for part in cells.items())
    ]
    if 0 < len(alone) < len(shape.heading_cells):
        raise InputError(
            f"{shape.path}: these headings fit the pattern, but share no part with the others: "
            f"{shape.sheet.listed(alone)}. {NAME_THEM} To leave a column unread, add --ignore "
            "HEADINGS."
        )
