"""Keep track of which raters are still there, as a study is paused, resumed and closed.

A *holder* is a rater for whom tasks are set aside (see `rating/assignment/shares.py`). Call each
function with the study locked. None waits for a rater's lock, since that rater may be waiting for
the study's, and a rater who is locked is present in any case.
"""

from datetime import datetime, timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from evalsite import sql
from evalsite.studies.models import Participation, Study

# The first condition follows from the second. It lets an index pass over those who have finished.
HOLDS_A_SHARE = "reserved_until_task > 0 AND tasks_done < reserved_until_task"


def idle_since(study: Study) -> datetime:
    """Return the moment before which a rater must last have been seen to count as having left."""
    return timezone.now() - timedelta(minutes=study.lease_minutes)


def free_idle_shares(study: Study) -> None:
    """Take their share from each holder who has left. During a pause nobody counts as leaving."""
    if study.state != Study.State.OPEN:
        return
    # This runs for everyone who joins, so it is plain SQL.
    sql.execute(
        f"""UPDATE studies_participation SET reserved_until_task = 0, left_midway = %s WHERE id IN (
            SELECT id FROM studies_participation
            WHERE study_id = %s AND {HOLDS_A_SHARE} AND seen_at <= %s
            {sql.locking("FOR NO KEY UPDATE SKIP LOCKED")}
        )""",
        True,
        study.pk,
        idle_since(study),
    )


def forgive_idleness(study: Study) -> None:
    """Count every holder as present, since it was a pause that made them idle."""
    _unlocked(_holders(study)).update(seen_at=timezone.now())


def settle_holders(study: Study) -> None:
    """Give a code, and so pay, to those whom closing cuts short, even if they never look again."""
    for rater in _unlocked(_holders(study).filter(excluded=False, code="")):
        if not rater.is_turned_away:
            rater.give_code()


def _holders(study: Study) -> QuerySet[Participation]:
    return study.participations.filter(tasks_done__lt=F("reserved_until_task"))


def _unlocked(raters: QuerySet[Participation]) -> QuerySet[Participation]:
    """Lock those of the raters whom nobody else has locked, and select them."""
    got = raters.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)
    return raters.filter(pk__in=list(got))
