"""Store and read the checks that a rater is shown. Every few judgments need this, so it is SQL."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from evalsite import sql
from evalsite.studies.models import Participation
from evalsite.studies.spec.questions.question_set import Answers
from evalsite.tokens import new_token


class Asked(NamedTuple):
    """A `Check` without its texts."""

    pk: int
    kind: str
    expected: dict[str, Any]
    feedback: str


@dataclass
class ShownCheck:
    """The fields of a `CheckAnswer`, read without the ORM."""

    pk: int
    token: str
    a_first: bool
    shown_at: datetime
    seconds: float | None
    passed: bool | None
    ratings: Answers | None
    asked: Asked


class Candidate(NamedTuple):
    """A check that a rater could be given next."""

    pk: int
    kind: str
    expected: str  # as JSON, which is only compared
    times_seen: int


def find_check(rater: Participation, token: str) -> ShownCheck | None:
    """Return the rater's own check that a submitted form names, if there is one."""
    return _shown(rater, "token = %s", token)


def unanswered_check(rater: Participation) -> ShownCheck | None:
    return _shown(rater, "seconds IS NULL")


def _shown(rater: Participation, condition: str, *values: object) -> ShownCheck | None:
    found = sql.first_row(
        f"""SELECT shown.id, token, a_first, shown_at, seconds, passed, ratings,
            asked.id, kind, expected, feedback
        FROM studies_checkanswer shown JOIN studies_check asked ON asked.id = asked_id
        WHERE participation_id = %s AND {condition} ORDER BY shown.id LIMIT 1""",
        rater.pk,
        *values,
    )
    if found is None:
        return None
    pk, token, a_first, shown_at, seconds, passed, ratings, check, kind, expected, feedback = found
    given = ratings and json.loads(ratings)
    asked = Asked(check, kind, json.loads(expected), feedback)
    return ShownCheck(pk, token, a_first, sql.aware(shown_at), seconds, passed, given, asked)


def show_check(rater: Participation, check_id: int, a_first: bool) -> ShownCheck:
    """Record that a check is being shown to the rater."""
    token = new_token()
    sql.execute(
        """INSERT INTO studies_checkanswer (participation_id, asked_id, token, a_first, shown_at)
        VALUES (%s, %s, %s, %s, %s)""",
        rater.pk,
        check_id,
        token,
        a_first,
        timezone.now(),
    )
    shown = find_check(rater, token)
    assert shown
    return shown


def save_answer(shown: ShownCheck) -> None:
    sql.execute(
        "UPDATE studies_checkanswer SET ratings = %s, seconds = %s, passed = %s WHERE id = %s",
        None if shown.ratings is None else json.dumps(shown.ratings),
        shown.seconds,
        shown.passed,
        shown.pk,
    )


def candidates_for(rater: Participation) -> list[Candidate]:
    """List the checks that are mixed in with tasks, but no control that an erasure has emptied."""
    shown = "SELECT asked_id FROM studies_checkanswer WHERE participation_id = %s"
    times_seen = Counter(pk for (pk,) in sql.all_rows(shown, rater.pk))
    found = sql.all_rows(
        """SELECT id, kind, expected FROM studies_check
        WHERE study_id = %s AND kind <> 'qualification' AND (kind <> 'control' OR response_a <> '')
        ORDER BY id""",
        rater.study_id,
    )
    return [Candidate(pk, kind, expected, times_seen[pk]) for pk, kind, expected in found]


def marks_of(rater: Participation) -> list[tuple[str, bool]]:
    """List the kind of each check that the rater has answered, and whether they passed it."""
    return sql.all_rows(
        """SELECT kind, passed
        FROM studies_checkanswer JOIN studies_check asked ON asked.id = asked_id
        WHERE participation_id = %s AND kind <> 'qualification' AND passed IS NOT NULL""",
        rater.pk,
    )
