"""Replace the files that a draft was made from, and delete what the wrong ones brought."""

from collections.abc import Sequence
from typing import Any

from evalsite.corpora.models import Corpus
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Outputs
from evalsite.studies import protocol
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import define_study, definition_of
from evalsite.studies.spec.pace import usual_pace
from evalsite.studies.tasks.selection import imported_systems
from evalsite.studies.tasks.warnings import why_no_tasks
from evalsite.studies.undo import dependents, losses
from evalsite.studies.undo.adding import Change, is_emptied
from evalsite.studies.undo.deleting import delete
from evalsite.studies.undo.locking import lock_draft
from evalsite.studies.undo.losses import Losses
from evalsite.studies.undo.pairing import keys_for_systems
from evalsite.systems.jobs.forgetting import forget_system
from evalsite.systems.models import System
from evalsite.systems.outputs import OutputsSummary, get_systems, import_outputs
from evalsite.tokens import new_token
from evalsite.writes.changes import all_or_nothing
from generation.inference.external.config import is_external


def preview_of_everything(study: Study) -> Losses:
    """Say what replacing a draft's prompts and responses would delete, and what forbids it."""
    corpus = study.corpus
    assert corpus
    obstacles = []
    if earlier := study.follows or study.builds_on:
        obstacles.append(f'The draft carries on from "{earlier}", so it must keep its corpus.')
    stays = _reasons_to_keep(corpus, study)
    if not stays:
        return Losses(losses.of_corpus(corpus), [], obstacles)
    goes = []
    for system in imported_systems(study):
        preview = preview_of_system(study, system)
        stays += preview.obstacles
        goes += [] if preview.obstacles else preview.goes
    return Losses(goes, stays, obstacles)


def preview_of_system(study: Study, system: System) -> Losses:
    """Say what replacing one system's responses in a draft would delete, and what forbids it."""
    return Losses(losses.of_system(system), [], dependents.of_system(system, apart_from=study))


def fingerprint(study: Study) -> str:
    """Return the digest of all the previews for a draft."""
    of_systems = [preview_of_system(study, system) for system in imported_systems(study)]
    return losses.fingerprint_of([preview_of_everything(study), *of_systems])


@all_or_nothing()
def replace_files(
    study: Study, outputs: Outputs, only: Sequence[str] = (), agreed: str | None = None
) -> Change:
    """Give a draft the prompts and responses in `outputs`. If that is refused, nothing changes.

    If `only` names systems, just their responses are replaced, and the corpus keeps its prompts.
    The draft keeps its settings, but defaults that depend on the texts follow the new ones.
    `agreed` is the `fingerprint` of the previews that the user saw.
    """
    corpus = lock_draft(study)
    if study.live_turns:
        raise InputError("Raters talk to the systems of this study, so it has no file to replace.")
    losses.check_agreed(agreed, fingerprint(study))
    if only:
        draft, summary = _replace_systems(study, corpus, outputs, only)
    else:
        draft, summary = _replace_everything(study, corpus, outputs)
    if is_emptied(draft):
        raise InputError(f"These files would leave the draft with no tasks. {why_no_tasks(draft)}")
    warnings = []
    if draft.system_names != study.system_names:
        warnings.append(
            f"The draft's systems are now {', '.join(draft.system_names)}. Check under Design "
            "that they are compared as you want."
        )
    return Change(draft, summary, warnings)


def _replace_systems(
    study: Study, corpus: Corpus, outputs: Outputs, names: Sequence[str]
) -> tuple[Study, OutputsSummary]:
    chosen = get_systems(corpus, names)
    replaceable = imported_systems(study)
    for system in chosen:
        if system not in replaceable:
            raise InputError(f'{system} is not one of the imported systems of "{study}".')
        if obstacles := preview_of_system(study, system).obstacles:
            raise InputError(" ".join([f"{system} must keep its responses.", *obstacles]))
    keys = _own_keys(study, corpus)
    kept = [name for name in study.system_names if name not in {each.name for each in chosen}]
    unused = _unused_names(study, corpus)
    # The draft goes on naming them, so `delete` would refuse. They have no files.
    for system in chosen:
        forget_system(system)
    summary = import_outputs(corpus.name, outputs, project=study.project)
    if set(summary.systems) <= set(kept):
        raise InputError("These files have no responses to put in the place of those that go.")
    keys |= _keys_for_new_systems(study, kept, summary.systems, unused)
    return define_study(keys, study.slug, project=study.project)[0], summary


def _replace_everything(
    study: Study, old: Corpus, outputs: Outputs
) -> tuple[Study, OutputsSummary]:
    """Move the draft to a new corpus, which takes the old one's name if that one can go."""
    if obstacles := preview_of_everything(study).obstacles:
        raise InputError(" ".join(obstacles))
    keys = _own_keys(study, old)
    unused = _unused_names(study, old)
    wrong_systems = imported_systems(study)
    old_stays = bool(_reasons_to_keep(old, study))
    if old_stays:
        is_taken = Corpus.objects.filter(name=study.slug).exists()
        name = f"{study.slug[:90]}-{new_token()[:6]}" if is_taken else study.slug
    else:
        name = old.name
        Corpus.objects.filter(pk=old.pk).update(name=new_token())
    summary = import_outputs(name, outputs, project=study.project)
    models = [each for each in study.system_names if is_external(each)]
    _carry_over(models, old, Corpus.objects.get(name=name))
    keys |= {"corpus": name} | _keys_for_new_systems(study, models, summary.systems, unused)
    draft, _ = define_study(keys, study.slug, project=study.project)
    if not old_stays:
        delete(old)
        return draft, summary
    for system in wrong_systems:
        if not dependents.of_system(system):
            delete(system)
    return draft, summary


def _reasons_to_keep(corpus: Corpus, study: Study) -> list[str]:
    reasons = dependents.of_corpus(corpus, apart_from=study)
    if corpus.digest:  # Only a corpus of dialogues has one.
        reasons.append(f'"{corpus}" was imported as a corpus of dialogues, and not from outputs.')
    return reasons


def _carry_over(models: list[str], old: Corpus, new: Corpus) -> None:
    """Give the new corpus the draft's language models, with their settings and no responses."""
    present = {name.casefold() for name in new.systems.values_list("name", flat=True)}
    for model in old.systems.filter(name__in=models, kind=System.Kind.EXTERNAL):
        if model.name.casefold() not in present:
            new.systems.create(name=model.name, kind=model.kind, config=model.config)


def _unused_names(study: Study, corpus: Corpus) -> set[str]:
    """Return the case-folded names of the corpus's systems that the draft leaves out."""
    others = corpus.systems.exclude(name__in=study.system_names)
    return {name.casefold() for name in others.values_list("name", flat=True)}


def _keys_for_new_systems(
    study: Study, kept: list[str], imported: list[str], unused: set[str]
) -> dict[str, Any]:
    """Pair the systems that the draft will have. One that it left out before stays out."""
    available = {name.casefold() for name in (*kept, *imported)}
    before = {name.casefold() for name in study.system_names}
    gone = [name for name in study.system_names if name.casefold() not in available]
    new = [name for name in imported if name.casefold() not in before | unused]
    return keys_for_systems(study, gone, new)


def _own_keys(study: Study, corpus: Corpus) -> dict[str, Any]:
    """Return the draft's keys, without those that only have the default for its present texts."""
    defaults = protocol.wording(study.design, corpus.unit, False, corpus.holds_prompts)
    if study.control_criterion or study.gold or study.qualification:
        defaults = {}  # These rest on the criteria, which must therefore stay.
    defaults = defaults | usual_pace(corpus, study.design, live=False)
    keys = definition_of(study)
    return {key: keys[key] for key in keys if key not in defaults or keys[key] != defaults[key]}
