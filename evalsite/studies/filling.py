"""Make a draft's tasks from the responses that exist now."""

from django.db import transaction
from django.db.models import Count

from evalsite.corpora.models import Item
from evalsite.corpora.store import BATCH_SIZE
from evalsite.studies.context import shown_item
from evalsite.studies.models import Study, StudyItem, Task
from evalsite.studies.style import styles_differ
from evalsite.systems.models import Response, System
from evalsite.systems.outputs import systems_by_name
from generation.errors import InputError
from generation.text.tokens import normalise

MAX_JUDGMENTS = 5_000_000


@transaction.atomic
def fill_tasks(study: Study) -> list[str]:
    """Returns warnings. A study that has been launched is left as it is."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    if study.state != Study.State.DRAFT:
        return []
    known = systems_by_name(study.corpus)
    systems = {n: known[n.casefold()] for n in study.system_names if n.casefold() in known}
    items = _items_answered_by_all(study, list(systems.values()))
    if len(items) * len(study.pairs) * study.judgments_per_task > MAX_JUDGMENTS:
        raise InputError(f"A study may ask for at most {MAX_JUDGMENTS:,} judgments.")

    texts = {name: _texts(system, items) for name, system in systems.items()}
    study.normalised = _should_normalise(study, list(systems.values()), texts)
    if study.normalised:
        texts = {name: [normalise(text) for text in column] for name, column in texts.items()}

    study.shown_items.all().delete()
    shown = StudyItem.objects.bulk_create((shown_item(study, item) for item in items), BATCH_SIZE)
    tasks = [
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
    ]
    Task.objects.bulk_create(tasks, BATCH_SIZE)
    study.task_count = len(tasks)
    study.provenance = {name: {"kind": s.kind, **s.record} for name, s in systems.items()}
    study.save()
    return _warnings(study, tasks)


def why_no_tasks(study: Study) -> str:
    answered = Response.objects.filter(system__corpus=study.corpus)
    silent = [n for n in study.system_names if not answered.filter(system__name=n).exists()]
    if silent:
        return (
            f"There are no responses from {', '.join(silent)} yet. To make them: run_generation "
            f"--corpus {study.corpus} --systems {','.join(silent)} --study {study}"
        )
    return f"No item has a response from each of {', '.join(study.system_names)}."


def _items_answered_by_all(study: Study, systems: list[System]) -> list[Item]:
    complete = (
        Response.objects.filter(system__in=systems)
        .values("item")
        .annotate(answers=Count("pk"))
        .filter(answers=len(study.system_names))
        .values("item")
    )
    items = Item.objects.filter(pk__in=complete).prefetch_related("dialogue__document")
    return list(items.order_by("rank")[: study.items].iterator(BATCH_SIZE))


def _texts(system: System, items: list[Item]) -> list[str]:
    by_item = dict(system.responses.values_list("item_id", "text"))
    return [by_item[item.pk] for item in items]


def _should_normalise(study: Study, systems: list[System], texts: dict[str, list[str]]) -> bool:
    if study.normalise != Study.Normalise.AUTO:
        return study.normalise == Study.Normalise.ALWAYS
    trained_here = any(system.kind == System.Kind.TRAINED for system in systems)
    return trained_here or styles_differ(texts.values())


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
    if empty := sum(not (task.response_a and task.response_b) for task in tasks):
        warnings.append(f"Tasks with an empty response: {empty:,}. They are still rated.")
    if identical := sum(task.response_a == task.response_b for task in tasks):
        warnings.append(f"Tasks with identical responses: {identical:,}. They are still rated.")
    return warnings
