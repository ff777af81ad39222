"""Seat the raters of a questionnaire. A seat is one slot of every task.

Someone who leaves halfway loses their seat to a newcomer once their lease is over. Their judgments
are kept as surplus, and count again if they come back to a free seat.
"""

from django.db.models import Q, QuerySet
from django.utils import timezone

from evalsite import sql
from evalsite.rating.assignment.holdings import find_slots, give_up_slots, judgments_of
from evalsite.rating.assignment.shares import lock_study, unfinished_seats
from evalsite.studies.lifecycle.presence import idle_since
from evalsite.studies.models import Participation, Study


def take_seat_back(rater: Participation) -> None:
    """Seat a locked rater whom staff had excluded, if need be in place of the latest newcomer.

    `holdings.take_slots_back` explains why.
    """
    study = rater.study
    if rater.seat is not None or not judgments_of(rater).filter(surplus=False).exists():
        return
    empty = _lock_seats(study)
    later = _seated(study).filter(pk__gt=rater.pk).select_for_update(skip_locked=True)
    if empty:
        _sit(rater, min(empty))
    elif newcomer := later.order_by("pk").last():
        _sit(rater, _unseat(newcomer))


def take_seat(rater: Participation) -> None:
    """Give a locked rater an empty seat, or an idle rater's. If there is neither, do nothing."""
    study = rater.study
    if not study.questionnaire or rater.seat is not None or study.state == Study.State.CLOSED:
        return
    empty = _lock_seats(study)
    if not empty and study.state == Study.State.PAUSED:  # during a pause, everyone looks idle
        return
    if not empty:
        gone = Q(seen_at__lte=idle_since(study)) | Q(rater__blocked=True)
        idle = _seated(study).filter(gone, seat__in=unfinished_seats(study))
        leaver = (
            idle.select_for_update(skip_locked=True, of=["self"]).order_by("tasks_done").first()
        )
        if leaver is None:
            return
        empty = {_unseat(leaver)}
    _sit(rater, min(empty))


def _seated(study: Study) -> QuerySet[Participation]:
    return study.participations.exclude(seat=None)


def _lock_seats(study: Study) -> set[int]:
    """Keep others from taking a seat, and return the empty seats."""
    lock_study(study)
    query = "SELECT seat FROM studies_participation WHERE study_id = %s AND seat IS NOT NULL"
    taken = {seat for (seat,) in sql.all_rows(query, study.pk)}
    return set(range(study.judgments_per_task)) - taken


def _unseat(rater: Participation) -> int:
    """Take a rater's seat from them, keep their judgments as surplus, and return the seat."""
    seat = rater.seat
    assert seat is not None
    give_up_slots(rater)
    judgments_of(rater).update(surplus=True)
    return seat


def _sit(rater: Participation, seat: int) -> None:
    rater.seat, rater.seen_at = seat, timezone.now()
    sql.update(rater, "seat", "seen_at")
    if sql.first_row(
        "SELECT 1 FROM studies_assignment WHERE participation_id = %s LIMIT 1", rater.pk
    ):
        find_slots(rater, judgments_of(rater))
