"""Give a rater their next task, and turn their answer into exactly one judgment.

Call each function that takes a rater with that rater locked (see `locking.py`).
"""

import json
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from evalsite import sql
from evalsite.rating.assignment import slots
from evalsite.rating.assignment.shares import hold_share
from evalsite.studies.models import Assignment, Judgment, Participation, Study
from evalsite.studies.spec.questions.question_set import Answers
from evalsite.tokens import new_token


class AssignmentRow(NamedTuple):
    """The fields of an `Assignment` that a rater's request needs, read without the ORM."""

    pk: int
    token: str
    task_id: int
    a_first: bool
    state: str
    shown_at: datetime


def find_assignment(rater: Participation, token: str) -> AssignmentRow | None:
    """Return the rater's own assignment that a submitted form names, if there is one."""
    return _assignment("token = %s", token, rater.pk)


def _assignment(condition: str, *values: object) -> AssignmentRow | None:
    found = sql.first_row(
        f"""SELECT id, token, task_id, a_first, state, shown_at FROM studies_assignment
        WHERE {condition} AND participation_id = %s""",
        *values,
    )
    return AssignmentRow(*found) if found else None


def may_work(rater: Participation) -> bool:
    return rater.study.state == Study.State.OPEN and not rater.excluded and not rater.blocked


def current_assignment(rater: Participation) -> AssignmentRow | None:
    """Return the task that the rater has open, or else assign a new one.

    The open task's lease is renewed. If its slot has gone to someone else and no other is free, it
    lapses. The result is None if there is no task for this rater just now.
    """
    if not may_work(rater) or (rater.study.questionnaire and rater.seat is None):
        return None
    has_share = hold_share(rater)  # first, so that a rater who has come back counts as at work
    if in_hand := _assignment("state = 'open'", rater.pk):
        if slots.hold(rater, in_hand.task_id, in_hand.a_first, fill=False):
            return in_hand
        set_state(in_hand, Assignment.State.LAPSED)
    if not has_share or not (lease := slots.lease_new(rater)):
        return None
    token, now = new_token(), timezone.now()
    created = sql.first_row(
        """INSERT INTO studies_assignment
            (participation_id, task_id, item_id, a_first, repeat, token, state, shown_at)
        VALUES (%s, %s, %s, %s, 0, %s, 'open', %s) RETURNING id""",
        rater.pk,
        *lease,
        token,
        now,
    )
    assert created
    return AssignmentRow(
        created[0], token, lease.task_id, lease.a_first, Assignment.State.OPEN, now
    )


def record_judgment(rater: Participation, assignment: AssignmentRow, as_shown: Answers) -> bool:
    """Store a rater's answers as a judgment. Return False if the task was settled before.

    The answers in `as_shown` are about the sides of the page, and are stored for the systems. A
    judgment that finds no free slot is kept as surplus.
    """
    if not set_state(assignment, Assignment.State.ANSWERED):
        return False
    study = rater.study
    # Closing fixes the results, so an answer that comes afterwards is kept as surplus.
    closed = study.state == Study.State.CLOSED
    counts = not closed and not rater.excluded
    slot = slots.hold(rater, assignment.task_id, assignment.a_first, fill=True) if counts else None
    sql.execute(
        """INSERT INTO studies_judgment
            (study_id, assignment_id, slot_id, surplus, seconds, ratings, created_at)
        VALUES (%s, %s, %s, %s, %s, %s, %s)""",
        study.pk,
        assignment.pk,
        slot,
        closed or not (slot or rater.excluded),
        count_time(rater, assignment.shown_at),
        json.dumps(study.questions.reorient(as_shown, assignment.a_first)),
        timezone.now(),
    )
    rater.tasks_done += 1
    rater.last_token = assignment.token
    rater.slot_just_filled = slot
    return True


def judgment_of(assignment: AssignmentRow) -> tuple[Answers, datetime]:
    """Return the stored answers to an assignment that has been answered, and when they came."""
    query = "SELECT ratings, created_at FROM studies_judgment WHERE assignment_id = %s"
    ((ratings, given_at),) = sql.all_rows(query, assignment.pk)
    return json.loads(ratings), sql.aware(given_at)


def correct_judgment(rater: Participation, assignment: AssignmentRow, as_shown: Answers) -> None:
    """Replace the answers of a judgment that the rater has already given."""
    ratings = rater.study.questions.reorient(as_shown, assignment.a_first)
    Judgment.objects.filter(assignment=assignment.pk).update(ratings=ratings)


def skip(rater: Participation, assignment: AssignmentRow) -> bool:
    """Let the rater pass over a task. Return False if the task was settled before.

    Its slot goes to someone else. In a questionnaire nobody else could take the slot, so it counts
    as filled.
    """
    if not set_state(assignment, Assignment.State.SKIPPED):
        return False
    if rater.study.questionnaire:
        slots.hold(rater, assignment.task_id, assignment.a_first, fill=True)
    elif assignment.state == Assignment.State.OPEN:
        slots.release(rater, filled_too=False)
    rater.skips += 1
    return True


def count_time(rater: Participation, shown_at: datetime) -> float:
    """Return the seconds since a page was shown, and add them to the rater's time worked.

    At most one lease's length is added, so that a long break isn't counted as work.
    """
    seconds = round((timezone.now() - sql.aware(shown_at)).total_seconds(), 1)
    rater.seconds_worked += min(seconds, 60 * rater.study.lease_minutes)
    return seconds


def set_state(assignment: AssignmentRow, state: str) -> bool:
    """Change the state of an open or lapsed assignment. Return False if it was neither.

    This is what makes a second click, or a form that is sent again, do nothing.
    """
    unsettled = "id = %s AND state IN ('open', 'lapsed')"
    statement = f"UPDATE studies_assignment SET state = %s WHERE {unsettled}"
    return bool(sql.execute(statement, str(state), assignment.pk))
