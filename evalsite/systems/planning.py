"""Work out which jobs a request for responses still needs, and queue only those."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evalsite.corpora.models import Corpus, Item
from evalsite.systems.models import Job, System
from evalsite.systems.outputs import systems_by_name
from generation.catalog import ARCHITECTURES
from generation.config import DECODING_SETTINGS, DEFAULT_PRESET, Config, configure
from generation.errors import InputError
from generation.overrides import Overrides


@dataclass(frozen=True)
class Training:
    """What was asked for. None accepts whatever a system was already trained with."""

    preset: str | None = None
    seed: int | None = None
    max_steps: int | None = None
    retrain: bool = False
    overrides: Overrides | None = None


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
    for name in map(str.casefold, names):
        base = ARCHITECTURES[name].trained_as if name in ARCHITECTURES else None
        if training.retrain and base and base not in map(str.casefold, names):
            raise InputError(f"{name} decodes the checkpoint of {base}. To retrain, name both.")
    settled: dict[str, System] = {}
    systems = [
        _system(corpus, name, training, settled)
        for name in dict.fromkeys(name.casefold() for name in names)
    ]
    jobs = []
    for system in systems:
        if system.kind != System.Kind.TRAINED:
            continue
        trained = system.base or system
        if not trained.record:
            jobs.append(_job(trained, Job.Kind.TRAIN, trained.config["max_steps"]))
        if unanswered_items(system, items).exists():
            jobs.append(_job(system, Job.Kind.DECODE, items))
    return Plan(systems, items, list(dict.fromkeys(jobs)))


def unanswered_items(system: System, sample_size: int) -> QuerySet[Item]:
    sample = Item.objects.filter(corpus_id=system.corpus_id, rank__lte=sample_size)
    return sample.exclude(pk__in=system.responses.values("item_id")).order_by("rank")


def _job(system: System, kind: Job.Kind, total: int) -> Job:
    active = system.jobs.filter(kind=kind, state__in=Job.ACTIVE, total__gte=total).first()
    return active or Job.objects.create(system=system, kind=kind, total=total)


def _system(corpus: Corpus, name: str, training: Training, settled: dict[str, System]) -> System:
    """`settled` keeps a system that another builds on from being retrained twice."""
    if name not in settled:
        existing = systems_by_name(corpus).get(name)
        if existing and existing.kind != System.Kind.TRAINED:
            settled[name] = existing
        elif name in ARCHITECTURES and (base := ARCHITECTURES[name].trained_as):
            settled[name] = _variant(name, _system(corpus, base, training, settled), training)
        elif existing and not training.retrain:
            settled[name] = _brought_up_to_date(existing, training)
        else:
            if existing:
                transaction.on_commit(partial(shutil.rmtree, existing.folder, ignore_errors=True))
                existing.delete()
            settled[name] = _new_system(corpus, name, training)
    return settled[name]


def _settings(name: str, training: Training) -> dict[str, Any]:
    return training.overrides.of(name) if training.overrides else {}


def _variant(name: str, base: System, training: Training) -> System:
    if base.kind != System.Kind.TRAINED:
        raise InputError(
            f"{name} decodes the checkpoint of {base}, which here is an imported system."
        )
    system = base.variants.filter(name=name).first() or System(
        corpus=base.corpus, name=name, kind=System.Kind.TRAINED, base=base
    )
    own = system.config | _settings(name, training)
    config = base.config | {"system": name} | {k: own[k] for k in DECODING_SETTINGS if k in own}
    if system.pk and config != system.config:
        _forget_responses(system)
    system.config, system.base = config, base
    system.save()
    return system


def _brought_up_to_date(system: System, training: Training) -> System:
    """It can be trained further, or decoded another way. Any other change needs a fresh start."""
    config = asdict(Config(**system.config))
    options = {"preset": training.preset, "seed": training.seed, "max_steps": training.max_steps}
    asked = _settings(system.name, training) | {k: v for k, v in options.items() if v is not None}
    changes = {key: value for key, value in asked.items() if value != config[key]}
    further = changes.get("max_steps", 0) > config["max_steps"]
    if fixed := changes.keys() - {*DECODING_SETTINGS, *["max_steps"] * further}:
        settings = ", ".join(f"{key} = {config[key]}" for key in sorted(fixed))
        raise InputError(
            f'{system} was already set up on "{system.corpus}" with {settings}. Add --retrain to '
            "discard it and its responses and start again; launched studies keep what they showed."
        )
    if changes:
        for affected in (system, *system.variants.all()) if further else (system,):
            _forget_responses(affected)
        if further:
            system.jobs.filter(state__in=Job.ACTIVE).delete()
            system.record = {}
        system.config = config | changes
        system.save()
    return system


def _forget_responses(system: System) -> None:
    system.jobs.filter(kind=Job.Kind.DECODE).delete()
    system.responses.all().delete()


def _new_system(corpus: Corpus, name: str, training: Training) -> System:
    if name not in ARCHITECTURES:
        choices = dict.fromkeys([*ARCHITECTURES, *systems_by_name(corpus)])
        raise InputError(f'No system is called "{name}". Choose from: {", ".join(choices)}.')
    dialogues = corpus.dialogues.filter(split="train")
    if not dialogues.exists():
        raise InputError(f'{name} can\'t be trained: "{corpus}" has no training dialogues.')
    if ARCHITECTURES[name].reads_document and not dialogues.exclude(document=None).exists():
        raise InputError(f'{name} reads documents, and "{corpus}" has none.')
    settings = _settings(name, training) | (
        {} if training.seed is None else {"seed": training.seed}
    )
    config = configure(name, training.preset or DEFAULT_PRESET, 0, training.max_steps, settings)
    return corpus.systems.create(name=name, kind=System.Kind.TRAINED, config=asdict(config))
