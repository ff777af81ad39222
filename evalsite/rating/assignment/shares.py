"""Set a share of the work aside for each rater, so that only as many are let in as are needed.

A share is a number of tasks, and not particular ones. Work is *spare* if the unfilled slots
outnumber the tasks that the raters at work still have to do. A rater who is idle for longer than
the lease loses what was set aside, and gets it back on their return only if there is spare work.

In a questionnaire a share is a seat, which `seats.py` hands out.
"""

from typing import NamedTuple

from django.db.models import Q

from evalsite import sql
from evalsite.studies.lifecycle.presence import HOLDS_A_SHARE, free_idle_shares, idle_since
from evalsite.studies.models import Participation, Study

TURNED_AWAY = Q(stage__in=(Participation.Stage.SCREENED_OUT, Participation.Stage.UNQUALIFIED))

_UNFILLED = "FROM studies_slot WHERE study_id = %s AND NOT filled"


class Workload(NamedTuple):
    raters: int  # how many are at work
    without_code: int  # how many of those have no completion code yet
    reserved: int  # the tasks that they still have to do


def _at_work(study: Study) -> tuple[str, list[object]]:
    """Return the SQL that selects the raters who have been seen lately and have tasks to do."""
    has_tasks = f"{HOLDS_A_SHARE} AND tasks_done < {study.tasks_each:d}"
    selection = f"""FROM studies_participation own
        WHERE study_id = %s AND {"finished_at IS NULL" if study.questionnaire else has_tasks}
        AND seen_at > %s AND NOT excluded AND stage NOT IN ('screened_out', 'unqualified')
        AND NOT (SELECT blocked FROM raters_rater WHERE id = own.rater_id)"""
    return selection, [study.pk, idle_since(study)]


def workload(study: Study) -> Workload:
    selection, values = _at_work(study)
    totals = sql.first_row(
        f"""SELECT count(*), count(*) FILTER (WHERE code = ''), coalesce(sum(
            CASE WHEN reserved_until_task < %s THEN reserved_until_task ELSE %s END - tasks_done
        ), 0) {selection}""",
        study.tasks_each,
        study.tasks_each,
        *values,
    )
    assert totals
    return Workload(*totals)


def spare_judgments(study: Study, reserved: int, enough: int) -> int:
    """Count the wanted judgments that are set aside for nobody, but stop counting at `enough`."""
    if study.questionnaire:
        return min(_spare_seats(study) * study.task_count, enough)
    query = f"SELECT count(*) FROM (SELECT 1 {_UNFILLED} LIMIT %s OFFSET %s) slots"
    return int(sql.one_value(query, study.pk, enough, reserved))


def share_for_newcomer(study: Study, reserved: int) -> int:
    """Return the number of tasks that one more rater could be given, which may be 0."""
    spare = spare_judgments(study, reserved, enough=study.tasks_each)
    if study.questionnaire:
        return spare
    # Nobody judges a task twice, so several slots of one task are work for several raters.
    query = f"SELECT count(DISTINCT task_id) FROM (SELECT task_id {_UNFILLED} LIMIT %s) slots"
    return min(spare, int(sql.one_value(query, study.pk, spare * study.most_judgments_per_task)))


def lock_study(study: Study) -> str | None:
    """Lock a study until the transaction ends. Return its present state, or None if it is gone."""
    query = f"SELECT state FROM studies_study WHERE id = %s {sql.locking('FOR NO KEY UPDATE')}"
    found = sql.first_row(query, study.pk)
    return found[0] if found else None


def lock_shares(study: Study) -> str | None:
    """Let nobody else be given a share until the transaction ends, and free idle raters' shares.

    The result is that of `lock_study`.
    """
    state = lock_study(study)
    free_idle_shares(study)
    return state


def hold_share(rater: Participation) -> bool:
    """Tell whether a locked rater may take another task. If need be, set more work aside."""
    study = rater.study
    if study.questionnaire:
        if rater.seat is not None:
            _reserve(rater, rater.tasks_due)
        return rater.seat is not None
    if rater.tasks_done >= rater.tasks_due:
        return False
    if rater.tasks_done >= rater.reserved_until_task:
        lock_shares(study)
        wanted = rater.tasks_due - rater.tasks_done
        spare = spare_judgments(study, workload(study).reserved, enough=wanted)
        _reserve(rater, rater.tasks_done + spare)
    return rater.tasks_done < rater.reserved_until_task


def give_up_share(rater: Participation) -> None:
    """Let others have whatever work is still set aside for a locked rater."""
    _reserve(rater, 0)


def _reserve(rater: Participation, until_task: int) -> None:
    if rater.reserved_until_task != until_task:
        rater.reserved_until_task = until_task
        sql.update(rater, "reserved_until_task")


def _spare_seats(study: Study) -> int:
    """Count the seats that are neither complete nor needed by a rater who is at work."""
    selection, values = _at_work(study)
    unfinished = unfinished_seats(study)
    seats_at_work = [seat for (seat,) in sql.all_rows(f"SELECT seat {selection}", *values)]
    waiting_or_working = sum(seat is None or seat in unfinished for seat in seats_at_work)
    return max(len(unfinished) - waiting_or_working, 0)


def unfinished_seats(study: Study) -> set[int]:
    """Return the seats of a questionnaire that have an unfilled slot.

    The query steps from each such seat to the next, so it reads one slot of each and not them all.
    """
    found = sql.all_rows(
        f"""WITH RECURSIVE seats (seat) AS (
            SELECT min(lap) {_UNFILLED}
            UNION ALL
            SELECT (SELECT min(lap) {_UNFILLED} AND lap > seat) FROM seats WHERE seat IS NOT NULL
        ) SELECT seat FROM seats WHERE seat IS NOT NULL""",
        study.pk,
        study.pk,
    )
    return {seat for (seat,) in found}
