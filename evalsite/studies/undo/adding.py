"""Add systems to a draft."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalsite.accounts.access import Account
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Outputs
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import define_study, definition_of
from evalsite.studies.tasks.selection import imported_systems
from evalsite.studies.undo.locking import lock_draft
from evalsite.studies.undo.pairing import keys_for_systems
from evalsite.systems.coverage import shared_items
from evalsite.systems.outputs import OutputsSummary, import_outputs
from evalsite.writes.changes import all_or_nothing


@dataclass(frozen=True)
class Change:
    """A draft as it now is, what was imported for it, and what its user should check."""

    draft: Study
    summary: OutputsSummary | None
    warnings: list[str]


def is_emptied(draft: Study) -> bool:
    """Tell whether a draft has no tasks, and would have none even after its models had run."""
    imported = imported_systems(draft)
    if draft.task_count or not imported:
        return False
    return len(imported) == len(draft.system_names) or not shared_items(imported).exists()


@all_or_nothing()
def add_systems(
    study: Study,
    names: Sequence[str] = (),
    outputs: Outputs | None = None,
    by: Account | None = None,
) -> Change:
    """Add to a draft the named systems, and those of `outputs`, which go into its corpus.

    If anything is refused, nothing is imported either.
    """
    corpus = lock_draft(study)
    if outputs and study.live_turns:
        raise InputError("Raters talk to the systems of this study, so files can't add one.")
    summary = import_outputs(corpus.name, outputs, project=study.project) if outputs else None
    given = {name.casefold(): name for name in (*names, *(summary.systems if summary else ()))}
    present = {name.casefold() for name in study.system_names}
    new = [name for folded, name in given.items() if folded not in present]
    if not new:
        raise InputError(
            f"Give a system that the draft lacks. It has: {', '.join(study.system_names)}."
        )
    items_before = study.shown_items.count()
    keys = definition_of(study) | keys_for_systems(study, [], new)
    draft, _ = define_study(keys, study.slug, project=study.project, by=by)
    if is_emptied(draft):
        raise InputError(
            "Nothing was added, since that would leave the draft with no tasks. No usable item has "
            f"a response from each of {', '.join(draft.system_names)}. A new system must answer "
            "the prompts that the draft has."
        )
    warnings = []
    if (items := draft.shown_items.count()) < items_before:
        warnings.append(
            f"The draft's items fell from {items_before:,} to {items:,}, because it takes only "
            "those that every system has answered."
        )
    return Change(draft, summary, warnings)
