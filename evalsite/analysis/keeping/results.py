"""Give the result of a piece of work: the kept one if its data hasn't changed, or else a new one.

Each run has a row, which any process on any machine can find. It is held on a lease until it is
finished, so a run whose process has died is simply started again.
"""

import logging
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import IntegrityError, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from evalsite.analysis.keeping.fingerprint import fingerprint_of
from evalsite.analysis.keeping.work import Work
from evalsite.analysis.models import KeptResult
from evalsite.formats.errors import InputError
from evalsite.formats.files import storable

LEASE = timedelta(seconds=30)
TICKETS_LAST = timedelta(minutes=2)  # after the run has finished
MOST_KEPT = 200
MOST_BYTES_KEPT = 50_000_000  # An erasure deletes them all while SQLite's raters wait.
SECONDS_BETWEEN_LOOKS = 0.2

_FAULT = "The results couldn't be worked out. The site's log says why."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ready:
    content: bytes
    # If the data has changed since, this is the moment that the result is of. Readers must be told.
    outdated_since: datetime | None = None


@dataclass(frozen=True)
class UnderWay:
    ticket: str
    started_at: datetime


@dataclass(frozen=True)
class Failed:
    cause: str


def result_or_progress(work: Work, ticket: str = "") -> Ready | UnderWay | Failed:
    """Return the result if it is kept or quickly made. Otherwise see that it is being worked out.

    A study that is collecting changes during every run. So whoever comes back with a run's `ticket`
    gets that run's result in any case, and is told if it is outdated.
    """
    awaited = _runs(work).filter(ticket=ticket).defer("content").first() if ticket else None
    if awaited and not awaited.finished_at and awaited.leased_until > timezone.now():
        return UnderWay(awaited.ticket, awaited.started_at)
    if (content := _current(work)) is not None:
        return Ready(content)
    if awaited and awaited.finished_at and awaited.finished_at > timezone.now() - TICKETS_LAST:
        if awaited.failure:
            return Failed(awaited.failure)
        if (content := _content(_runs(work).filter(pk=awaited.pk))) is not None:
            return Ready(content, outdated_since=awaited.started_at)

    run, is_ours = _claim(work)
    if not work.needs_a_child():
        try:
            return Ready(_carry_out(work, run if is_ours else None))
        except InputError as error:
            return Failed(str(error))
    if is_ours:
        threading.Thread(target=_carry_out_unattended, args=[work, run], daemon=True).start()
    return UnderWay(run.ticket, run.started_at)


def result_of(work: Work) -> bytes:
    """Return the result for the data as it stands, however long that takes."""
    if (content := _current(work)) is not None:
        return content
    run, is_ours = _claim(work)
    if not is_ours and work.needs_a_child():
        while _live_runs(work).filter(pk=run.pk).exists():
            time.sleep(SECONDS_BETWEEN_LOOKS)
        if (content := _current(work)) is not None:
            return content
        run, is_ours = _claim(work)
    return _carry_out(work, run if is_ours else None)


def _runs(work: Work) -> QuerySet[KeptResult]:
    return KeptResult.objects.filter(work=work.name)


def _live_runs(work: Work) -> QuerySet[KeptResult]:
    return _runs(work).filter(finished_at=None, leased_until__gt=timezone.now())


def _current(work: Work) -> bytes | None:
    return _content(_runs(work).filter(fingerprint=fingerprint_of(work.studies)))


def _content(runs: QuerySet[KeptResult]) -> bytes | None:
    compressed = runs.values_list("content", flat=True).first()
    return None if compressed is None else zlib.decompress(compressed)


def _claim(work: Work) -> tuple[KeptResult, bool]:
    """Return the run that is under way, starting one if need be, and whether this call did so."""
    while not (run := _live_runs(work).first()):
        now = timezone.now()
        with suppress(IntegrityError), transaction.atomic():
            _runs(work).filter(finished_at=None, leased_until__lte=now).delete()
            return KeptResult.objects.create(work=work.name, leased_until=now + LEASE), True
    return run, False


def _carry_out(work: Work, run: KeptResult | None) -> bytes:
    """Do the work, and keep its result in the run's row if there is one and it is still there."""
    row = KeptResult.objects.filter(ticket=run.ticket) if run else KeptResult.objects.none()
    try:
        with work.done(lambda: row.update(leased_until=timezone.now() + LEASE)) as (file, outcome):
            content = file.read()
    except Exception as error:
        cause = storable(str(error)) if isinstance(error, InputError) else _FAULT
        _finish(work, row, failure=cause)
        raise
    _finish(work, row, fingerprint=outcome.fingerprint, content=zlib.compress(content, level=1))
    return content


def _carry_out_unattended(work: Work, run: KeptResult) -> None:
    try:
        _carry_out(work, run)
    except InputError:
        pass  # Its row has the cause.
    except Exception:
        logger.exception("The results of %s failed", " + ".join(map(str, work.studies)))
    finally:
        connection.close()


@transaction.atomic
def _finish(work: Work, row: QuerySet[KeptResult], **outcome: object) -> None:
    """Record how a run ended, and delete the runs that are superseded, dead or too old to keep."""
    now = timezone.now()
    if row.update(finished_at=now, **outcome):
        _runs(work).filter(finished_at__lt=now - TICKETS_LAST).delete()
        KeptResult.objects.filter(finished_at=None, leased_until__lt=now - TICKETS_LAST).delete()
        KeptResult.objects.filter(pk__in=list(_without_room(now))).delete()


def _without_room(now: datetime) -> Iterator[int]:
    """Yield the ids of the runs that finished too long ago to be kept.

    No size is too large while a ticket lasts, or a page could wait for its result for ever.
    """
    latest_first = KeptResult.objects.exclude(finished_at=None).order_by("-finished_at")
    rows = latest_first.annotate(
        size=Length("content"), has_lapsed=Q(finished_at__lt=now - TICKETS_LAST)
    ).values_list("pk", "size", "has_lapsed")
    total = 0
    for count, (pk, size, has_lapsed) in enumerate(rows, 1):
        total += size
        if count > MOST_KEPT or (total > MOST_BYTES_KEPT and has_lapsed):
            yield pk
