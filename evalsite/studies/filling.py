"""Make a study's tasks from the responses that exist now."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from evalsite import sql
from evalsite.corpora.models import Item
from evalsite.corpora.store import BATCH_SIZE
from evalsite.studies.context import Context, Material, shown_context
from evalsite.studies.live.topics import topics
from evalsite.studies.models import Check, Study, StudyItem, Task
from evalsite.studies.offensive import WordFilter
from evalsite.studies.quality.making import make_checks
from evalsite.studies.style import as_shown, should_normalise
from evalsite.systems.models import HUMAN, Response, System
from generation.errors import InputError

MAX_JUDGMENTS = 5_000_000
MAX_QUESTIONNAIRE_TASKS = 1000
REMOVALS_LISTED = 500


@dataclass
class LeftOut:
    """The items that were passed over on the way to those that a study has."""

    missing: dict[str, int] = field(default_factory=dict)  # how many lack a response, by system
    offensive: int = 0
    removals: list[dict[str, str]] = field(default_factory=list)  # item, word, source, text


def lock_study(study: Study) -> None:
    """Reload it, and keep others from changing it until the transaction ends."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


@transaction.atomic
def fill_tasks(study: Study) -> list[str]:
    """Returns warnings. A study that has been launched is left as it is."""
    lock_study(study)
    if study.state != Study.State.DRAFT:
        return []
    for model in (Task, StudyItem):  # nothing else points to a draft's
        sql.execute(f"DELETE FROM {model._meta.db_table} WHERE study_id = %s", study.pk)
    study.task_count, study.provenance = 0, provenance_now(study)
    materials = unused_items(study, study.items)
    columns = [[m.responses.get(name, "") for m in materials] for name in study.system_names]
    study.normalised = should_normalise(study, columns)
    make_checks(study, add_tasks(study, materials))
    return study_warnings(study)


def add_tasks(study: Study, materials: list[Material]) -> list[Material]:
    """Returns them as raters will see them."""
    study.task_count += len(materials) * len(study.pairs)
    check_size(study)
    study.save()
    if study.normalised:
        materials = [
            m._replace(
                responses={name: as_shown(study, text) for name, text in m.responses.items()}
            )
            for m in materials
        ]
    scenes = ((m.key, *m.context._replace(turns=json.dumps(m.context.turns))) for m in materials)  # type: ignore[arg-type]
    sql.insert_rows(StudyItem, ["key", *Context._fields], scenes, study=study)
    ids = dict(study.shown_items.values_list("key", "pk"))
    tasks = (
        (ids[key], a, b, responses.get(a), responses.get(b))
        for key, _, responses in materials
        for a, b in study.pairs
    )
    names = ["item_id", "system_a", "system_b", "response_a", "response_b"]
    sql.insert_rows(Task, names, tasks, study=study)
    return materials


def check_size(study: Study) -> None:
    if study.judgments_wanted > MAX_JUDGMENTS:
        raise InputError(f"A study may ask for at most {MAX_JUDGMENTS:,} judgments.")
    if study.questionnaire and study.task_count > MAX_QUESTIONNAIRE_TASKS:
        raise InputError(
            f"In a questionnaire every rater does every task, so it may have at most "
            f"{MAX_QUESTIONNAIRE_TASKS:,}, not {study.task_count:,}. Choose fewer items."
        )


def provenance_now(study: Study) -> dict[str, Any]:
    return {system.name: system.provenance() for system in _systems(study)}


def unused_items(study: Study, limit: int) -> list[Material]:
    """Items that every system has answered, that pass the filter, and that are new to this study
    and those it follows. `study.left_out` is set to what was passed over."""
    left_out = LeftOut()
    found = list(islice(_inoffensive(study, _answered(study, left_out), left_out), limit))
    study.left_out = asdict(left_out)
    return found


def why_no_tasks(study: Study) -> str:
    if study.live_turns:
        ready = {system.name for system in _systems(study) if system.can_reply}
        unready = ", ".join(name for name in study.system_names if name not in ready)
        return f"These can't talk until they are trained: {unready}." if unready else "Give topics."
    answered = Response.objects.filter(system__corpus=study.corpus_id)
    silent = [n for n in study.system_names if not answered.filter(system__name=n).exists()]
    if silent:
        problem = f"There are no responses from {', '.join(silent)} yet."
    elif study.left_out.get("offensive"):
        return "The filter for offensive words removed every item."
    else:
        problem = f"No unused item has a response from each of {', '.join(study.system_names)}."
    return (
        f"{problem} Import them, or: run_generation --corpus {study.corpus} "
        f"--systems {','.join(study.system_names)} --study {study}"
    )


def _systems(study: Study) -> list[System]:
    return list(System.objects.filter(corpus=study.corpus_id, name__in=study.system_names))


def _answered(study: Study, left_out: LeftOut) -> Iterator[Material]:
    names = {system.pk: system.name for system in _systems(study)}
    if len(names) < len(study.system_names):
        return
    related = StudyItem.objects.filter(study__in=[study, *study.predecessors()])
    used = set(related.values_list("key", flat=True))
    if study.live_turns:
        if all(system.can_reply for system in _systems(study)):
            yield from (topic for topic in topics(study) if topic.key not in used)
        return
    responses = Response.objects.filter(system__in=names)
    # `human` answers a whole corpus, but the items that no other system reached aren't missing.
    others = responses.exclude(system__kind=System.Kind.HUMAN)
    reach = (others if others.exists() else responses).aggregate(n=Max("item__rank", default=0))[
        "n"
    ]
    for start in range(0, reach + 1, BATCH_SIZE):
        ranks = (start, min(start + BATCH_SIZE - 1, reach))
        items = Item.objects.filter(corpus=study.corpus_id, rank__range=ranks)
        texts: defaultdict[int, dict[str, str]] = defaultdict(dict)
        answers = Response.objects.filter(item__in=items)
        for item, system, text in answers.values_list("item", "system", "text"):
            if system in names:
                texts[item][names[system]] = text
        columns = ("pk", "key", "dialogue__turns", "position", "dialogue__document__text", "note")
        for pk, key, turns, position, document, note in items.order_by("rank").values_list(
            *columns
        ):
            if key in used:
                continue
            if len(texts[pk]) == len(names):
                yield Material(key, shown_context(turns, position, document or "", note), texts[pk])
            for name in names.values():
                if name not in texts[pk]:
                    left_out.missing[name] = left_out.missing.get(name, 0) + 1


def _inoffensive(
    study: Study, materials: Iterator[Material], left_out: LeftOut
) -> Iterator[Material]:
    if not study.filter_offensive and not study.offensive_words:
        yield from materials
        return
    word_filter = WordFilter(study.offensive_words, study.filter_offensive)
    for material in materials:
        context = material.context
        around = [context.heading, context.snippet, *(turn["text"] for turn in context.turns)]
        texts = [*(("the context", text) for text in around), *material.responses.items()]
        if not word_filter.find(" \n ".join(text for _, text in texts)):
            yield material
            continue
        left_out.offensive += 1
        if len(left_out.removals) < REMOVALS_LISTED:
            source, text = next((pair for pair in texts if word_filter.find(pair[1])), texts[0])
            found = {"item": material.key, "word": word_filter.find(text), "source": source}
            left_out.removals.append(found | {"text": text[:300]})


def empty_responses(study: Study) -> QuerySet[Task]:
    return study.tasks.filter(Q(response_a="") | Q(response_b=""))


def identical_responses(study: Study) -> QuerySet[Task]:
    return study.tasks.filter(response_a=F("response_b"))


def _naming(study: Study, name: str) -> QuerySet[Task]:
    word = rf"(^|\W){re.escape(name)}(\W|$)"
    sides = (
        Q(
            (f"system_{s}", name),
            (f"response_{s}__icontains", name),
            (f"response_{s}__iregex", word),
        )
        for s in "ab"
    )
    # "a" or "ours" is a word like any other.
    return study.tasks.filter(next(sides) | next(sides)) if len(name) > 4 else Task.objects.none()


def study_warnings(study: Study) -> list[str]:
    if not study.task_count:
        return [why_no_tasks(study)]
    warnings, left_out = [], LeftOut(**study.left_out)
    if (items := study.task_count // len(study.pairs)) < study.items and not study.live_turns:
        warnings.append(
            f"The study has {items:,} items, not {study.items:,}: no others have a response from "
            f"every system{' and pass the filter' if left_out.offensive else ''}."
        )
    if left_out.missing:
        counts = ", ".join(f"{count:,} from {name}" for name, count in left_out.missing.items())
        warnings.append(f"Items left out for a missing response: {counts}.")
    if left_out.offensive:
        warnings.append(f"Items left out for offensive words: {left_out.offensive:,}.")
    if empty := empty_responses(study).count():
        warnings.append(f"Tasks with an empty response: {empty:,}. They are still rated.")
    if identical := identical_responses(study).count():
        warnings.append(f"Tasks with identical responses: {identical:,}. They are still rated.")
    if named := sum(_naming(study, name).count() for name in study.system_names if name != HUMAN):
        warnings.append(
            f"Tasks where a response names its own system: {named:,}. Raters will see it."
        )
    flawed = Response.objects.filter(system__in=_systems(study), flaw__in=("refusal", "cut_off"))
    if count := flawed.filter(item__key__in=study.shown_items.values("key")).count():
        warnings.append(f"Responses that are refusals or cut off: {count:,}. They are still rated.")
    others = (Check.Kind.CONTROL, Check.Kind.GOLD)
    if (
        study.checks_each > 2
        and not study.live_turns
        and not study.checks.filter(kind__in=others).exists()
    ):
        warnings.append(
            "All checks are instruction checks: no control item could be made, and there are no "
            "gold items."
        )
    return warnings
