"""Work out which jobs a request for responses still needs, and queue only those."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from evalsite.corpora.models import Corpus, Item
from evalsite.systems.models import Job, System
from evalsite.systems.outputs import systems_by_name
from generation.catalog import ARCHITECTURES
from generation.config import DEFAULT_PRESET, configure
from generation.errors import InputError


@dataclass(frozen=True)
class Training:
    """What was asked for. None accepts whatever a system was already trained with."""

    preset: str | None = None
    seed: int | None = None
    max_steps: int | None = None
    retrain: bool = False


@dataclass(frozen=True)
class Plan:
    systems: list[System]
    items: int
    jobs: list[Job]


@transaction.atomic
def plan_generation(corpus: Corpus, names: Sequence[str], items: int, training: Training) -> Plan:
    # Two commands at once must find each other's jobs.
    Corpus.objects.select_for_update().get(pk=corpus.pk)
    items = min(items, corpus.items.count())
    if not items:
        raise InputError(f'"{corpus}" has no test dialogues, so there is nothing to answer.')
    known = systems_by_name(corpus)
    systems = [
        _system(corpus, name, known.get(name), training)
        for name in dict.fromkeys(name.casefold() for name in names)
    ]
    jobs = []
    for system in systems:
        if system.kind != System.Kind.TRAINED:
            continue
        if not system.record:
            jobs.append(_job(system, Job.Kind.TRAIN, system.config["max_steps"]))
        if unanswered_items(system, items).exists():
            jobs.append(_job(system, Job.Kind.DECODE, items))
    return Plan(systems, items, jobs)


def unanswered_items(system: System, sample_size: int) -> QuerySet[Item]:
    sample = Item.objects.filter(corpus_id=system.corpus_id, rank__lte=sample_size)
    return sample.exclude(pk__in=system.responses.values("item_id")).order_by("rank")


def _job(system: System, kind: Job.Kind, total: int) -> Job:
    active = system.jobs.filter(kind=kind, state__in=Job.ACTIVE, total__gte=total).first()
    return active or Job.objects.create(system=system, kind=kind, total=total)


def _system(corpus: Corpus, name: str, existing: System | None, training: Training) -> System:
    if existing is None:
        return _new_system(corpus, name, training)
    if existing.kind != System.Kind.TRAINED:
        return existing
    if training.retrain:
        transaction.on_commit(partial(shutil.rmtree, existing.folder, ignore_errors=True))
        existing.delete()
        return _new_system(corpus, name, training)

    config = existing.config
    asked = {"preset": training.preset, "seed": training.seed, "max_steps": training.max_steps}
    differing = [key for key, value in asked.items() if value not in (None, config[key])]
    if differing == ["max_steps"] and (training.max_steps or 0) > config["max_steps"]:
        _train_further(existing, training.max_steps or 0)
    elif differing:
        settings = " ".join(f"--{key.replace('_', '-')} {config[key]}" for key in differing)
        raise InputError(
            f'{name} was already set up on "{corpus}" with {settings}. Add --retrain to discard '
            "it and its responses and start again; launched studies keep what they showed."
        )
    return existing


def _train_further(system: System, max_steps: int) -> None:
    """The checkpoint stays; the responses came from weights that are about to change."""
    system.jobs.filter(state__in=Job.ACTIVE).delete()
    system.responses.all().delete()
    system.config["max_steps"], system.record = max_steps, {}
    system.save()


def _new_system(corpus: Corpus, name: str, training: Training) -> System:
    if name not in ARCHITECTURES:
        choices = dict.fromkeys([*ARCHITECTURES, *systems_by_name(corpus)])
        raise InputError(f'No system is called "{name}". Choose from: {", ".join(choices)}.')
    dialogues = corpus.dialogues.filter(split="train")
    if not dialogues.exists():
        raise InputError(f'{name} can\'t be trained: "{corpus}" has no training dialogues.')
    if ARCHITECTURES[name].reads_document and not dialogues.exclude(document=None).exists():
        raise InputError(f'{name} reads documents, and "{corpus}" has none.')
    preset = training.preset or DEFAULT_PRESET
    config = configure(name, preset, training.seed or 0, training.max_steps)
    return corpus.systems.create(name=name, kind=System.Kind.TRAINED, config=asdict(config))
