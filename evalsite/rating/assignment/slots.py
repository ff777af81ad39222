"""Choose, lease and fill slots. This runs for every judgment, so it is plain SQL.

Call each function that takes a rater with that rater locked (see `locking.py`). On SQLite only one
transaction writes at a time. On PostgreSQL several do, and each passes over the slots that another
has locked.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from evalsite import sql
from evalsite.studies.models import NEVER_LEASED, Participation

STEP_OVER_LOCKED = "FOR UPDATE OF slot SKIP LOCKED"

# These are scalar subqueries, because a query planner may turn NOT EXISTS into a join that first
# reads all of the rater's work.
_UNSEEN = """(
    SELECT 1 FROM studies_assignment seen
    WHERE seen.participation_id = %s AND seen.{} LIMIT 1
) IS NULL"""
_NEW_TASK = _UNSEEN.format("task_id = slot.task_id")
_ITEM = "(SELECT item_id FROM studies_task WHERE id = slot.task_id)"
_NEW_ITEM = _UNSEEN.format(f"item_id = {_ITEM}")


class Lease(NamedTuple):
    """The task of a slot that has just been leased, and which way round to show it."""

    task_id: int
    item_id: int
    a_first: bool


def lease_new(rater: Participation) -> Lease | None:
    """Lease the first free slot whose item the rater hasn't seen.

    If they have seen every such item, take the first whose task they haven't seen. The order of the
    slots was fixed at launch, in `studies/tasks/order_and_sides.py`.
    """
    lease = _lease_first(rater, _NEW_ITEM) if _may_have_unseen_item(rater) else None
    return lease or _lease_first(rater, _NEW_TASK)


def _may_have_unseen_item(rater: Participation) -> bool:
    """Tell whether the study may have an item that is new to the rater, without reading any slot.

    A study of many pairs has few items and many slots, all of which would be searched in vain.
    """
    item_count = rater.study.task_count // len(rater.study.pairs)
    if rater.tasks_done + rater.skips < item_count:
        return True
    unseen = _UNSEEN.format("item_id = item.id")
    query = f"SELECT 1 FROM studies_studyitem item WHERE study_id = %s AND {unseen} LIMIT 1"
    return bool(sql.first_row(query, rater.study_id, rater.pk))


def _lease_first(rater: Participation, unseen: str) -> Lease | None:
    free, bound = _free(rater)
    found = sql.first_row(
        f"""SELECT id, task_id, {_ITEM}, a_first FROM studies_slot slot
        WHERE study_id = %s AND NOT filled AND {free} AND {unseen}
        ORDER BY position LIMIT 1 {sql.locking(STEP_OVER_LOCKED)}""",
        rater.study_id,
        bound,
        rater.pk,
    )
    if found is None:
        return None
    slot_id, task_id, item_id, a_first = found
    _take(slot_id, rater, fill=False)
    return Lease(task_id, item_id, bool(a_first))


def hold(rater: Participation, task_id: int, a_first: bool, fill: bool) -> int | None:
    """Renew the lease on the rater's slot for a task or, with `fill`, mark it as filled.

    A rater who has lost their slot takes a free one of the same task with the same sides. The
    result is the slot's primary key, or None if there is no slot to be had.
    """
    own = sql.first_row(
        """UPDATE studies_slot SET leased_until = %s, filled = %s
        WHERE task_id = %s AND holder_id = %s AND NOT filled RETURNING id""",
        _end_of_lease(rater),
        fill,
        task_id,
        rater.pk,
    )
    if own:
        return int(own[0])
    free, bound = _free(rater)
    found = sql.first_row(
        f"""SELECT id FROM studies_slot slot
        WHERE task_id = %s AND NOT filled AND {free} AND (a_first = %s OR %s)
        LIMIT 1 {sql.locking(STEP_OVER_LOCKED)}""",
        task_id,
        bound,
        a_first,
        rater.study.questionnaire,  # a seat has only one slot for the task
    )
    if found:
        _take(found[0], rater, fill)
    return int(found[0]) if found else None


def release(rater: Participation, filled_too: bool) -> None:
    """Free the slot that the rater has on lease and, with `filled_too`, those they have filled."""
    sql.execute(
        """UPDATE studies_slot SET filled = %s, holder_id = NULL, leased_until = %s
        WHERE holder_id = %s AND (NOT filled OR %s)
        AND task_id IN (SELECT task_id FROM studies_assignment WHERE participation_id = %s)""",
        False,
        NEVER_LEASED,
        rater.pk,
        filled_too,
        rater.pk,
    )


def any_left_for(rater: Participation, free_now: bool) -> bool:
    """Tell whether any task that the rater hasn't seen still has an unfilled slot.

    With `free_now`, a slot that is on lease to someone else doesn't count.
    """
    free, bound = _free(rater) if free_now or rater.seat is not None else ("%s", True)
    query = f"SELECT 1 FROM studies_slot slot WHERE study_id = %s AND NOT filled AND {free}"
    return bool(sql.first_row(f"{query} AND {_NEW_TASK} LIMIT 1", rater.study_id, bound, rater.pk))


def _free(rater: Participation) -> tuple[str, object]:
    """Return the SQL condition for a slot that this rater may take, and its one parameter."""
    if rater.study.questionnaire:
        return "lap = %s", -1 if rater.seat is None else rater.seat
    return "leased_until <= %s", timezone.now()


def _take(slot_id: int, rater: Participation, fill: bool) -> None:
    sql.execute(
        "UPDATE studies_slot SET holder_id = %s, leased_until = %s, filled = %s WHERE id = %s",
        rater.pk,
        _end_of_lease(rater),
        fill,
        slot_id,
    )


def _end_of_lease(rater: Participation) -> datetime:
    return timezone.now() + timedelta(minutes=rater.study.lease_minutes)
