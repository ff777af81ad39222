"""Settle a shape, step by step: the roles, the columns of ratings, and what those rate."""

import re

from evalsite.analysis.ratings_files import column_roles, heading_parts, subjects, worded_columns
from evalsite.analysis.ratings_files.positions import (
    positions_by_group,
    possible_splits,
    split_position,
)
from evalsite.analysis.ratings_files.rating_columns import NAME_THEM, RatingColumns
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.formats.errors import InputError

_THIRD_SYSTEM = re.compile(r"(?:system|model)_?[3c]")


def settle(shape: Shape) -> None:
    """Find every column's role, or refuse the sheet."""
    column_roles.assign_roles(shape)
    if shape.sheet.fault:
        raise shape.sheet.fault
    if not shape.sheet.sample:
        raise InputError(f"{shape.path}: has no ratings, only headings.")
    reading = shape.reading
    for heading in (*reading.columns.values(), *reading.ratings, *reading.ignore):
        shape.required(heading)
    column_roles.check_roles(shape)
    judge = RatingColumns(shape.path, shape.sheet, shape.roles, shape.parser)
    judge.has_pairs, judge.sole_pair = shape.is_pairwise, shape.sole_pair
    _find_rating_columns(shape, judge)
    if reading.headings:
        heading_parts.split_headings(shape, reading.headings)
    subjects.require_items(shape, has_choices=bool(judge.choices_among(shape.rating_columns)))
    _check_rating_columns(shape, judge)
    worded_columns.settle_words(shape, judge)
    if not reading.headings:
        subjects.name_by_headings(shape)
    subjects.settle_system(shape)
    _remark_on_unread_answers(shape, judge)
    if not shape.is_export:
        shape.usual_scales = judge.usual_scales(shape.rating_columns)


def _find_rating_columns(shape: Shape, judge: RatingColumns) -> None:
    """Take the columns that the user or a heading names, or else judge them by their cells."""
    sheet, reading = shape.sheet, shape.reading
    if reading.ratings:
        shape.rating_columns = list(dict.fromkeys(map(shape.required, reading.ratings)))
        shape.roles.pop("rating", None)
        return
    is_wide = reading.wide or reading.headings or sheet.reads_every_answer
    if "rating" in shape.roles and ("rating" in reading.columns or not is_wide):
        shape.rating_columns = [shape.roles["rating"]]
        return
    shape.ratings_are_guessed = True
    judge.refuse_numbers_as_systems()
    free = shape.free_columns()
    shape.rating_columns = judge.without_mirrors(judge.among(free))
    if not shape.rating_columns and sheet.answers is not None:
        # The answers may be in unknown words, which the refusal of their cells will quote.
        filled = [column for column in free if judge.values_in(column)]
        shape.rating_columns = filled if len(filled) == 1 or sheet.is_survey else []
    names_systems = shape.filled_roles() & {"system", "system_b"}
    is_survey = (sheet.is_survey or reading.headings) and not reading.system
    if not names_systems and (is_survey or not shape.rating_columns):
        # Choices such as "A" aren't ratings until a pair is named, which a later step asks for.
        found = {*shape.rating_columns, *judge.choices_among(free)}
        shape.rating_columns = [column for column in free if column in found]
    if not shape.rating_columns:
        raise InputError(
            f"{shape.path}: found no ratings. {NAME_THEM} If they are words or codes, add "
            "--values CODE=MEANING."
        )


def _remark_on_unread_answers(shape: Shape, judge: RatingColumns) -> None:
    """List a survey's other answers. They can't be metadata, so no later step speaks of them."""
    if not shape.reading.headings or "item" not in shape.reading.headings.roles:
        return
    answers = shape.further if shape.sheet.answers is None else shape.sheet.answers
    if unread := [name for name in shape.further if name in answers and judge.texts_in(name)]:
        shape.remarks.append(f"These answers were left unread: {shape.sheet.listed(unread)}.")


def _check_rating_columns(shape: Shape, judge: RatingColumns) -> None:
    """Refuse columns of ratings that would be read as something that they aren't."""
    sheet, columns = shape.sheet, shape.rating_columns
    judge.refuse_reversed(columns)
    if shape.ratings_are_guessed:
        if not shape.reading.headings:
            judge.refuse_doubts(columns)
        elif len(shape.reading.headings.roles) == 1:  # which any heading may fit
            judge.refuse_far_larger(columns)
        shape.remarks.append(f"Ratings were read from: {sheet.listed(columns)}.")
    if sheet.numbered and (shared := [name for name in columns if name not in sheet.numbered]):
        raise InputError(
            f'{shape.path}: each row has several responses, and "{sheet.written(shared[0])[0]}" '
            f"isn't numbered as they are, so it belongs to none of them. {NAME_THEM}"
        )
    if twice := [name for name in columns if name in sheet.numbered_twice]:
        raise InputError(
            f'{shape.path}: either number in "{sheet.written(twice[0])[0]}" could be that of its '
            "system. In such headings, put a q before the question's number, as in reply2_q1."
        )
    _refuse_other_positions(shape)
    third = [column for column in shape.further if _THIRD_SYSTEM.fullmatch(column)]
    if third and shape.is_pairwise and "system_a" not in shape.reading.columns:
        raise InputError(
            f'{shape.path}: "{sheet.written(third[0])[0]}" seems to be a third system, so its '
            "rows aren't pairs. If each system has its own column of ratings, add --column "
            f"system={sheet.written(third[0])[0]}. If it isn't rated, add --ignore HEADINGS."
        )


def _refuse_other_positions(shape: Shape) -> None:
    """Refuse to give the ratings in a column such as score2 to the system in team1."""
    headings = shape.sheet.table.columns
    system = headings.get(shape.roles.get("system", ""), "")
    own = split_position(system)
    others = positions_by_group(headings.values())[own.group] - {own.position}
    if not own.position or not others:
        return
    rated = positions_by_group(headings[column] for column in shape.rating_columns)
    for column in shape.rating_columns:
        for split in possible_splits(headings[column]):
            # Beside model_a and model_b, score1 and score2 can't both be of the first.
            siblings = len(rated[split.group]) - 1
            is_one_for_each = siblings == len(others) and not split.is_question
            is_one_of_several = siblings and (shape.ratings_are_guessed or is_one_for_each)
            if split.position in others or is_one_of_several:
                raise InputError(
                    f'{shape.path}: "{headings[column]}" is numbered differently from "{system}", '
                    "so it may rate another system. Give each column of ratings the number or "
                    f"letter of its system. {NAME_THEM}"
                )
