"""Make a study's tasks from the responses that exist now."""

from typing import Any

from django.db import transaction
from django.db.models import Count

from evalsite.corpora.models import Item
from evalsite.corpora.store import BATCH_SIZE
from evalsite.studies.context import shown_item
from evalsite.studies.models import Study, StudyItem, Task
from evalsite.studies.style import styles_differ
from evalsite.systems.models import Response, System
from generation.errors import InputError
from generation.text.tokens import normalise

MAX_JUDGMENTS = 5_000_000


def lock_study(study: Study) -> None:
    """Reload it, and keep others from changing it until the transaction ends."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


@transaction.atomic
def fill_tasks(study: Study) -> list[str]:
    """Returns warnings. A study that has been launched is left as it is."""
    lock_study(study)
    if study.state != Study.State.DRAFT:
        return []
    study.shown_items.all().delete()
    study.task_count, study.provenance = 0, provenance_now(study)
    items = unused_items(study, study.items)
    study.normalised = _should_normalise(study, items)
    return _warnings(study, add_tasks(study, items))


def add_tasks(study: Study, items: list[Item]) -> list[Task]:
    study.task_count += len(items) * len(study.pairs)
    if study.judgments_wanted > MAX_JUDGMENTS:
        raise InputError(f"A study may ask for at most {MAX_JUDGMENTS:,} judgments.")
    study.save()
    texts = {system.name: _texts(system, items) for system in _systems(study)}
    if study.normalised:
        # If one system writes <url> for a link, a real link would give the others away.
        placeholders = any(
            e["config"].get("replace_unknown_words") for e in study.provenance.values()
        )
        texts = {
            name: [normalise(t, placeholders) for t in column] for name, column in texts.items()
        }
    shown = StudyItem.objects.bulk_create((shown_item(study, item) for item in items), BATCH_SIZE)
    tasks = (
        Task(
            study=study,
            item=item,
            system_a=a,
            system_b=b,
            response_a=texts[a][row],
            response_b=texts[b][row],
        )
        for row, item in enumerate(shown)
        for a, b in study.pairs
    )
    return Task.objects.bulk_create(tasks, BATCH_SIZE)


def provenance_now(study: Study) -> dict[str, Any]:
    return {
        system.name: {"kind": system.kind, "config": system.config, **system.training_record}
        for system in _systems(study)
    }


def unused_items(study: Study, limit: int) -> list[Item]:
    """Items that every system has answered, and that are new to this study and those it follows."""
    complete = (
        Response.objects.filter(system__in=_systems(study))
        .values("item")
        .annotate(answers=Count("pk"))
        .filter(answers=len(study.system_names))
        .values("item")
    )
    used = StudyItem.objects.filter(study__in=[study, *study.predecessors()]).values("key")
    items = Item.objects.filter(pk__in=complete).exclude(key__in=used).order_by("rank")
    return list(items.prefetch_related("dialogue__document")[:limit].iterator(BATCH_SIZE))


def why_no_tasks(study: Study) -> str:
    answered = Response.objects.filter(system__corpus=study.corpus_id)
    silent = [n for n in study.system_names if not answered.filter(system__name=n).exists()]
    if silent:
        problem = f"There are no responses from {', '.join(silent)} yet."
    else:
        problem = f"No unused item has a response from each of {', '.join(study.system_names)}."
    return (
        f"{problem} Import them, or: run_generation --corpus {study.corpus} "
        f"--systems {','.join(study.system_names)} --study {study}"
    )


def _systems(study: Study) -> list[System]:
    return list(System.objects.filter(corpus=study.corpus_id, name__in=study.system_names))


def _texts(system: System, items: list[Item]) -> list[str]:
    by_item = dict(system.responses.values_list("item_id", "text"))
    return [by_item[item.pk] for item in items]


def _should_normalise(study: Study, items: list[Item]) -> bool:
    if study.normalise != Study.Normalise.AUTO:
        return study.normalise == Study.Normalise.ALWAYS
    systems = _systems(study)
    trained_here = any(system.kind == System.Kind.TRAINED for system in systems)
    return trained_here or styles_differ([_texts(system, items) for system in systems])


def _warnings(study: Study, tasks: list[Task]) -> list[str]:
    if not tasks:
        return [why_no_tasks(study)]
    warnings = []
    items = len(tasks) // len(study.pairs)
    if items < study.items:
        warnings.append(
            f"The study has {items:,} items, not {study.items:,}: no others have a response from "
            "every system."
        )
    return warnings + response_warnings(tasks)


def response_warnings(tasks: list[Task]) -> list[str]:
    warnings = []
    if empty := sum(not (task.response_a and task.response_b) for task in tasks):
        warnings.append(f"Tasks with an empty response: {empty:,}. They are still rated.")
    if identical := sum(task.response_a == task.response_b for task in tasks):
        warnings.append(f"Tasks with identical responses: {identical:,}. They are still rated.")
    return warnings
