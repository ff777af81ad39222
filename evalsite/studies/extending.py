"""More items for a study: in it while it is collecting, in a follow-up once it has a verdict.

Topping up a study because its verdict disappointed would give chance a second try.
"""

from itertools import count

from django.db import transaction

from evalsite.studies.assignment import is_collecting
from evalsite.studies.definition import StudyForm
from evalsite.studies.filling import (
    add_tasks,
    lock_study,
    provenance_now,
    response_warnings,
    unused_items,
)
from evalsite.studies.launch import add_slots
from evalsite.studies.models import Study
from evalsite.studies.study_file import define_study
from generation.errors import InputError


@transaction.atomic
def extend_study(study: Study, items: int) -> tuple[Study, list[str]]:
    """The study that got the items, and warnings."""
    lock_study(study)
    if study.is_imported:
        raise InputError(f'"{study}" holds imported ratings, and has no corpus to draw items from.')
    if study.state == Study.State.DRAFT:
        raise InputError(f'"{study}" is a draft: change its "items" instead.')
    if not is_collecting(study):
        return _follow_up(study, items)
    return study, _resize(study, items)


def _resize(study: Study, extra: int) -> list[str]:
    if provenance_now(study) != study.provenance:
        raise InputError(
            f'A system of "{study}" has been retrained since launch. Make a new study.'
        )
    before, items = study.shown_items.count(), unused_items(study, extra)
    if len(items) < extra:
        raise InputError(
            f"Only {len(items):,} more items have a response from every system. Import more, or: "
            f"run_generation --corpus {study.corpus} --systems {','.join(study.system_names)} "
            f"--items {before + extra} --study {study}"
        )
    study.items = before + extra
    study.disclosures.append(
        f"The study was resized from {before:,} to {study.items:,} items, after "
        f"{study.judgments.count():,} judgments."
    )
    tasks = add_tasks(study, items)
    add_slots(study)
    return response_warnings(tasks)


def _follow_up(study: Study, items: int) -> tuple[Study, list[str]]:
    while later := study.follow_ups.first():
        if later.state == Study.State.DRAFT or is_collecting(later):
            raise InputError(f'"{study}" already has a follow-up under way: "{later}".')
        study = later
    first = [study, *study.predecessors()][-1]
    slugs = (f"{first.slug[:80]}-follow-up-{number}" for number in count(1))
    slug = next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
    settings = {name: getattr(study, name) for name in StudyForm.Meta.fields}
    settings |= {"slug": slug, "corpus": str(study.corpus), "items": items}
    settings |= {"pool": study.pool.name, "completion_code": ""}

    draft, warnings = define_study(settings, "follow-up", follows=study)
    draft.disclosures = [f'This study follows "{study}", and is judged on its own, new items.']
    draft.save()
    notice = f'"{study}" has its verdict, so the items went into a new draft, "{draft}".'
    if study.completion_code:
        notice += " Give it a completion code of its own."
    return draft, [notice, *warnings]
