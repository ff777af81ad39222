"""Lock a rater, so that their own requests and anything that staff do to them run one by one.

The lock is one short transaction that holds the rater's `Participation` row. Code that runs under
it changes the rater's counters in memory, and they are saved when it ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import models, transaction
from django.utils import timezone

from evalsite import sql
from evalsite.rating.assignment.kept_studies import kept_study
from evalsite.studies.models import Participation, Study

# The fields that are read with the lock, in the model's order. Any other is read when it is used.
_READ = [
    field.attname
    for field in Participation._meta.concrete_fields
    if not isinstance(field, models.DateTimeField | models.JSONField)
    or field.attname == "finished_at"
]
# The fields that are saved when the lock is released.
_COUNTED = (
    "tasks_done",
    "checks_done",
    "checks_failed",
    "skips",
    "seconds_worked",
    "last_token",
    "extra_checks_done",
    "doubt",
)
_SELECTED = ", ".join(f"own.{name}" for name in _READ)


@contextmanager
def locked_for_browser(key: str, browser: str) -> Iterator[Participation | None]:
    """Lock and yield the rater whose address holds `key`, for a request of their own.

    It yields None if there is no such rater, or if this browser may not act as them.
    """
    with transaction.atomic():
        found = sql.first_row(
            f"""SELECT {_SELECTED},
                (SELECT revision FROM studies_study WHERE id = own.study_id),
                (SELECT next_look_slot FROM studies_study WHERE id = own.study_id),
                (SELECT blocked FROM raters_rater WHERE id = own.rater_id)
            FROM studies_participation own WHERE key = %s AND EXISTS (
                SELECT 1 FROM raters_device WHERE cookie_hash = %s AND rater_id = own.rater_id
            ) {sql.locking("FOR NO KEY UPDATE OF own")}""",
            key,
            browser,
        )
        if found is None:
            yield None
            return
        *fields, revision, next_look_slot, blocked = found
        rater = Participation.from_db("default", _READ, fields)
        if rater.code:
            # The code may be from a closing that this request has waited for. PostgreSQL then gives
            # the rater's row as it is now, but the study's revision as it was before the wait.
            revision = Study.objects.values_list("revision", flat=True).get(pk=rater.study_id)
        rater.study = kept_study(rater.study_id, revision)
        rater.finished_at = rater.finished_at and sql.aware(rater.finished_at)
        rater.blocked, rater.next_look_slot = bool(blocked), next_look_slot
        yield rater
        rater.seen_at = timezone.now()
        sql.update(rater, *_COUNTED, "seen_at")


@contextmanager
def locked(rater: Participation) -> Iterator[None]:
    """Lock a rater outside their own request, and reload them and their study."""
    with transaction.atomic():
        locked = Participation.objects.select_for_update(no_key=True, of=["self"])
        rater.refresh_from_db(from_queryset=locked.select_related("study"))
        yield
        rater.save(update_fields=_COUNTED)
