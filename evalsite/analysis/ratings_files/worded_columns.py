"""Settle what ratings in words mean, and ask where columns of such words would go unread."""

from collections import Counter
from collections.abc import Collection, Mapping

from evalsite.analysis.ratings_files import values
from evalsite.analysis.ratings_files.agreement_levels import PLAIN_FIVE, levels_of
from evalsite.analysis.ratings_files.cells import MAX_LABELS, quoted
from evalsite.analysis.ratings_files.column_roles import ONE_PAIR
from evalsite.analysis.ratings_files.rating_columns import RatingColumns
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.formats.errors import InputError


def settle_words(shape: Shape, judge: RatingColumns) -> None:
    """Look at the words in the columns of ratings, once those columns are known."""
    cells = [judge.texts_in(column) for column in shape.rating_columns]
    texts = [text for column in cells for text in column]
    if not shape.parser.codes_are_numbers:
        _refuse_choices_without_a_pair(shape, judge)
        _settle_levels(shape, cells)
    words = {values.folded(text) for text in texts if values.parse_number(text) is None}
    if shape.ratings_are_guessed and 2 * sum(values.folded(t) in words for t in texts) > len(texts):
        _refuse_unread_of_the_same_kind(shape, judge, words)
    if shape.ratings_are_guessed:
        _refuse_unread_questions(shape, judge)


def advice_on_pair(shape: Shape, columns: Collection[str]) -> str:
    """Return a sentence that suggests a pair, if the columns' cells could be its names, or ""."""
    if shape.reading.system or {"system", "system_b"} & shape.filled_roles():
        return ""
    judge = RatingColumns(shape.path, shape.sheet, shape.roles, shape.parser)
    cells = {column: judge.texts_in(column) for column in columns}
    texts = [text for column in _sharing_labels(cells) or columns for text in cells[column]]
    names = {values.folded(text): text for text in texts if not values.is_choice(text)}
    if not 0 < len(names) <= 2 or any(shape.parser.parse(name, "", "") for name in names):
        return ""
    pair = ",".join(names.values())
    pair = f'"{pair}"' if len(names) == 2 and pair.count(",") == 1 else "FIRST,SECOND"
    return f" If the cells name the better of two systems, add --pair {pair}."


def _settle_levels(shape: Shape, cells: list[list[str]]) -> None:
    shape.parser.levels = levels = levels_of(cells)
    if levels != PLAIN_FIVE:
        shape.remarks.append(f"These levels count from {levels.scale}: {quoted(levels.labels)}.")


def _refuse_choices_without_a_pair(shape: Shape, judge: RatingColumns) -> None:
    if {"system", "system_b"} & shape.filled_roles():
        return
    choices = judge.choices_among(shape.rating_columns)
    if texts := [text for column in choices for text in judge.texts_in(column)]:
        raise InputError(
            f"{shape.path}: its ratings, such as {quoted(dict.fromkeys(texts))}, seem to choose "
            f"between two systems, which it doesn't name. {ONE_PAIR} If they are grades, add "
            "--values CODE=MEANING."
        )


def _refuse_unread_of_the_same_kind(shape: Shape, judge: RatingColumns, words: set[str]) -> None:
    """Refuse to pass over a question because too few of its labels have been given a meaning.

    That would drop just the ratings at one end of the scale, and so perhaps a whole system.
    """
    others = [column for column in shape.free_columns() if column not in shape.rating_columns]
    mostly_ratings = judge.among(others)  # these were left out for some other reason
    unread = [
        column
        for column in others
        if column not in mostly_ratings and _is_like_ratings(shape, column, judge, words)
    ]
    if unread:
        labels = dict.fromkeys(text for column in unread for text in judge.texts_in(column))
        raise InputError(
            f"{shape.path}: these columns look like the columns of ratings, but most of their "
            f"cells have no meaning: {shape.sheet.listed(unread)}. They hold {quoted(labels)}. To "
            "say what such cells mean, add --values CODE=MEANING. To leave a column unread, add "
            "--ignore HEADINGS."
        )


def _refuse_unread_questions(shape: Shape, judge: RatingColumns) -> None:
    """Refuse to pass over questions that fit the pattern and have a few set answers.

    If several have the same answers, or they are as many as those that are read, they may be the
    ratings, and what is read only a question about the rater.
    """
    pattern = shape.reading.headings
    if not pattern:
        return
    closed = {}
    for column in shape.free_columns():
        cells = [] if column in shape.rating_columns else judge.texts_in(column)
        has_few_labels = 0 < len(set(map(values.folded, cells))) <= MAX_LABELS
        if has_few_labels and pattern.split(shape.split_texts.get(column, ""), str(shape.path)):
            closed[column] = cells
    unread = _sharing_labels(closed)
    repeating = [column for column, cells in closed.items() if len(set(cells)) < len(cells)]
    if not unread and len(repeating) >= len(shape.rating_columns):
        unread = repeating
    if unread:
        labels = dict.fromkeys(text for column in unread for text in closed[column])
        raise InputError(
            f"{shape.path}: these questions may hold ratings, but would be left unread: "
            f"{shape.sheet.listed(unread)}. They hold {quoted(labels)}. Only these would be read: "
            f"{shape.sheet.listed(shape.rating_columns)}.{advice_on_pair(shape, unread)} To say "
            "what such cells mean, add --values CODE=MEANING. To leave a column unread, add "
            "--ignore HEADINGS."
        )


def _sharing_labels(cells: Mapping[str, list[str]]) -> list[str]:
    """List the columns in which at least half of the cells have a text that another has too."""
    folded = {column: list(map(values.folded, texts)) for column, texts in cells.items()}
    columns_with = Counter(label for texts in folded.values() for label in set(texts))
    return [
        column
        for column, texts in folded.items()
        if texts and 2 * sum(columns_with[text] > 1 for text in texts) >= len(texts)
    ]


def _is_like_ratings(shape: Shape, column: str, judge: RatingColumns, words: set[str]) -> bool:
    """Tell whether a column has a few labels, and shares one or a part of its heading with them."""
    cells = judge.texts_in(column)
    labels = set(map(values.folded, cells))
    if not 0 < len(labels) <= MAX_LABELS:
        return False
    pattern = shape.reading.headings
    if not pattern:
        return bool(labels & words)
    parts = pattern.split(shape.split_texts.get(column, ""), str(shape.path))
    if not parts:
        return False
    known = {part for each in shape.heading_cells.values() for part in each.items()}
    has_repeats = 2 * len(labels) <= len(cells)
    return bool(labels & words) or (has_repeats and not known.isdisjoint(parts.items()))
