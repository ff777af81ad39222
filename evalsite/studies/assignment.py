"""Who rates what: lease a slot, and turn an answer into exactly one judgment.

Each function is one short transaction. SQLite runs those one after another. On PostgreSQL a
rater's requests queue on their participation row, and raters step over each other's locked slots.
"""

from collections.abc import Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from evalsite.raters.identity import enrol
from evalsite.studies.models import (
    NEVER_LEASED,
    Assignment,
    Judgment,
    Participation,
    Slot,
    Study,
    pseudonym,
)
from evalsite.studies.protocol import SCALE_MAX, SCALE_MIN


@transaction.atomic
def admit(study: Study, external_id: str, browser: str) -> Participation:
    """Record a rater's consent. Enrolling locks the pool, so no two get one pseudonym."""
    rater = enrol(study.pool, external_id, browser)
    defaults = {"pseudonym": pseudonym(study.participations.count() + 1)}
    return study.participations.get_or_create(rater=rater, defaults=defaults)[0]


@transaction.atomic
def current_assignment(participation: Participation) -> Assignment | None:
    """The task in hand, else a new one. None if there is none for this rater just now."""
    _take_turn(participation)
    study = participation.study
    if study.state != Study.State.OPEN or participation.excluded:
        return None
    in_hand = participation.assignments.filter(state=Assignment.State.OPEN).first()
    if in_hand:
        if slot := _slot_for(in_hand, participation):
            _lease(slot, participation)
            return in_hand
        in_hand.state = Assignment.State.LAPSED
        in_hand.save(update_fields=["state"])

    if participation.tasks_done >= study.tasks_per_rater or not (slot := _new_slot(participation)):
        return None
    _lease(slot, participation)
    return participation.assignments.create(
        task=slot.task, item_id=slot.task.item_id, a_first=slot.a_first
    )


@transaction.atomic
def record_judgment(
    participation: Participation, assignment: Assignment, as_shown: Mapping[str, int]
) -> None:
    """In `as_shown`, higher favours the response shown first. The first answer stands."""
    _take_turn(participation)
    unanswered = participation.assignments.exclude(state=Assignment.State.ANSWERED)
    if not unanswered.filter(pk=assignment.pk).update(state=Assignment.State.ANSWERED):
        return
    study = participation.study
    # Closing fixes the results, so an answer that comes afterwards is kept as surplus.
    closed = study.state == Study.State.CLOSED
    slot = None if closed or participation.excluded else _slot_for(assignment, participation)
    if slot:
        Slot.objects.filter(pk=slot.pk).update(filled=True, holder=participation)
    ratings = {
        criterion: rating if assignment.a_first else SCALE_MIN + SCALE_MAX - rating
        for criterion, rating in as_shown.items()
    }
    Judgment.objects.create(
        study=study,
        assignment=assignment,
        slot=slot,
        surplus=closed or not (slot or participation.excluded),
        ratings=ratings,
        seconds=round((timezone.now() - assignment.shown_at).total_seconds(), 1),
    )
    Participation.objects.filter(pk=participation.pk).update(tasks_done=F("tasks_done") + 1)


@transaction.atomic
def set_excluded(participation: Participation, excluded: bool) -> None:
    """While the study is collecting, an excluded rater's slots go to others. Their judgments stay
    on record; put back, each takes a free slot again or becomes surplus."""
    _take_turn(participation)
    Participation.objects.filter(pk=participation.pk).update(excluded=excluded)
    study = participation.study
    own = study.judgments.filter(assignment__participation=participation, surplus=False)
    if excluded and is_collecting(study):
        own.update(slot=None)
        held = study.slots.filter(holder=participation)
        held.update(filled=False, holder=None, leased_until=NEVER_LEASED)
    elif not excluded and not study.is_imported:
        for judgment in list(own.filter(slot=None).select_related("assignment")):
            if slot := _slot_for(judgment.assignment, participation):
                Slot.objects.filter(pk=slot.pk).update(filled=True, holder=participation)
            own.filter(pk=judgment.pk).update(slot=slot, surplus=slot is None)


def work_may_come_free(participation: Participation) -> bool:
    """Whether tasks that this rater could do are unanswered, though on lease to others."""
    study = participation.study
    return (
        study.state == Study.State.OPEN
        and not participation.excluded
        and participation.tasks_done < study.tasks_per_rater
        and _on_unseen_tasks(participation).exists()
    )


def is_full(study: Study) -> bool:
    return not study.slots.filter(filled=False).exists()


def is_collecting(study: Study) -> bool:
    return study.state in (Study.State.OPEN, Study.State.PAUSED) and not is_full(study)


def _take_turn(participation: Participation) -> None:
    locked = Participation.objects.select_for_update(no_key=True).filter(pk=participation.pk)
    state = locked.values_list("tasks_done", "excluded").get()
    participation.tasks_done, participation.excluded = state


def _on_unseen_tasks(participation: Participation) -> QuerySet[Slot]:
    seen = Assignment.objects.filter(participation=participation, task=OuterRef("task"))
    return Slot.objects.filter(~Exists(seen), study=participation.study, filled=False)


def _new_slot(participation: Participation) -> Slot | None:
    free = (
        _on_unseen_tasks(participation)
        .filter(leased_until__lte=timezone.now())
        .select_related("task")
        .select_for_update(skip_locked=True, of=["self"])
        .order_by("position")
    )
    seen = Assignment.objects.filter(participation=participation, item=OuterRef("task__item"))
    return free.filter(~Exists(seen)).first() or free.first()


def _slot_for(assignment: Assignment, participation: Participation) -> Slot | None:
    """The rater's own slot or, if they lost it, a free one of the same task and side."""
    slots = Slot.objects.filter(
        task=assignment.task_id, a_first=bool(assignment.a_first), filled=False
    )
    return (
        slots.filter(holder=participation).select_for_update().first()
        or slots.filter(leased_until__lte=timezone.now())
        .select_for_update(skip_locked=True)
        .first()
    )


def _lease(slot: Slot, participation: Participation) -> None:
    until = timezone.now() + timedelta(minutes=participation.study.lease_minutes)
    Slot.objects.filter(pk=slot.pk).update(holder=participation, leased_until=until)
