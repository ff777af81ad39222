"""A study's life: draft, open, closed."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from django.db import transaction
from django.utils import timezone

from evalsite.corpora.store import BATCH_SIZE
from evalsite.studies.filling import fill_tasks, why_no_tasks
from evalsite.studies.models import Slot, Study
from generation.errors import InputError


def get_study(slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
        raise InputError(f'No study is called "{slug}". There are: {known or "none yet"}.')
    return study


@transaction.atomic
def launch_study(study: Study) -> list[str]:
    """Freeze a draft's tasks and let raters in, or reopen a closed study. Returns warnings."""
    warnings = fill_tasks(study)
    if study.state == Study.State.DRAFT:
        if not study.task_count:
            raise InputError(f'"{study}" has no tasks. {why_no_tasks(study)}')
        slots = _slots(study)
        while batch := list(islice(slots, BATCH_SIZE)):
            Slot.objects.bulk_create(batch)
        study.launched_at = timezone.now()
    study.state = Study.State.OPEN
    study.save(update_fields=["state", "launched_at"])
    return warnings


def close_study(study: Study) -> None:
    if study.state == Study.State.DRAFT:
        raise InputError(f'"{study}" is a draft: it has not been launched.')
    open_study = Study.objects.filter(pk=study.pk, state=Study.State.OPEN)
    open_study.update(state=Study.State.CLOSED, closed_at=timezone.now())
    study.refresh_from_db()


def _slots(study: Study) -> Iterator[Slot]:
    """Every task's first slot, in random order, then every task's second, and so on.

    Serving the least-rated tasks first means that the last raters aren't left with only tasks
    they have done. Sides alternate from round to round, and half of each pair's tasks start on
    either side, so each round is balanced too.
    """
    rng = random.Random(study.seed)
    by_pair = defaultdict(list)
    for task_id, *pair in study.tasks.order_by("pk").values_list("pk", "system_a", "system_b"):
        by_pair[tuple(pair)].append(task_id)
    tasks: list[tuple[int, int]] = []
    for task_ids in by_pair.values():
        rng.shuffle(task_ids)
        tasks += [(task_id, side % 2) for side, task_id in enumerate(task_ids, rng.randrange(2))]

    for lap in range(study.judgments_per_task):
        rng.shuffle(tasks)
        for position, (task_id, side) in enumerate(tasks, lap * len(tasks)):
            yield Slot(study=study, task_id=task_id, position=position, a_first=side == lap % 2)
