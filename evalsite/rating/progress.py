"""Measure how far a study has got, for the dashboard and the API.

The database does the counting, and only the latest judgments are loaded, so it suits large studies.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.db.models import Count, Q, Sum
from django.utils import timezone

from evalsite.raters.pay.reward_and_cost import estimate
from evalsite.rating.assignment.shares import TURNED_AWAY
from evalsite.studies.lifecycle.collecting import counted_judgments
from evalsite.studies.models import Participation, Remark, Study

ACTIVE_WITHIN = timedelta(minutes=5)
PACE_OVER = timedelta(minutes=30)
LATEST_JUDGMENTS = 2000
CURVE_POINTS = 40


@dataclass(frozen=True)
class Progress:
    filled: int  # the judgments that count in the results
    time_left: timedelta | None
    # Its keys are joined, active, finished, left_out, erased, turned_away, checks and failed.
    people: dict[str, int]
    flags: int  # tasks that were flagged or skipped
    median_seconds: float | None
    hourly_pay: float | None  # at that pace, for a rater who does a full load


def progress_of(study: Study) -> Progress:
    now, filled = timezone.now(), counted_judgments(study)
    going = Q(finished_at=None, excluded=False, seen_at__gt=now - ACTIVE_WITHIN) & ~TURNED_AWAY
    work_erased = Q(reason=Participation.Reason.ERASED)
    if study.state == Study.State.CLOSED:
        going = Q(pk=None)
    to_come = study.slots.filter(filled=False).count()
    if not to_come:
        going &= Q(code="")  # Those who were cut short have their codes.
    people = study.participations.aggregate(
        joined=Count("pk"),
        active=Count("pk", filter=going),
        finished=Count("finished_at", filter=Q(excluded=False)),
        left_out=Count("pk", filter=Q(excluded=True) & ~work_erased),
        erased=Count("pk", filter=work_erased),
        turned_away=Count("pk", filter=TURNED_AWAY & ~work_erased),
        checks=Sum("checks_done", default=0),
        failed=Sum("checks_failed", default=0),
    )
    columns = ("created_at", "seconds", "assignment__participation__excluded")
    latest = list(study.judgments.order_by("-pk").values_list(*columns)[:LATEST_JUDGMENTS])
    # Those who clicked through would make the pay look better than it is.
    timed = [seconds for _, seconds, excluded in latest if seconds is not None and not excluded]
    typical = median(timed) if timed else None
    hourly_pay = None if typical is None else estimate(study).hourly_pay_at(typical)

    recent = [moment for moment, _, _ in latest if moment > now - PACE_OVER]
    time_left = None
    if len(recent) > 1 and study.state == Study.State.OPEN and to_come:
        time_left = (now - recent[-1]) / len(recent) * to_come
    remarks = Remark.objects.filter(participation__study=study)
    flags = remarks.filter(kind__in=(Remark.Kind.FLAG, Remark.Kind.SKIP)).count()
    return Progress(filled, time_left, people, flags, typical, hourly_pay)


def judgments_over_time(study: Study) -> list[tuple[datetime, int]]:
    """Return the number of judgments so far at about forty moments, for the dashboard's curve."""
    ids = study.judgments.order_by("pk").values_list("pk", flat=True)
    first, last = ids.first(), ids.last()
    if first is None or last is None or study.launched_at is None:
        return []
    points, step = [(study.launched_at, 0)], (last - first) // CURVE_POINTS + 1
    for start in range(first, last + 1, step):
        part = study.judgments.filter(pk__gte=start, pk__lt=start + step)
        if moment := part.order_by("pk").values_list("created_at", flat=True).last():
            points.append((moment, points[-1][1] + part.count()))
    return points
