"""Make a new draft from a study file that someone has uploaded."""

from pathlib import Path
from typing import Any

from evalsite.accounts.access import Account, project_for_new, visible
from evalsite.accounts.models import Role
from evalsite.corpora.models import Corpus
from evalsite.formats.errors import InputError
from evalsite.studies.models import Study
from evalsite.studies.spec.checking import parse_definition
from evalsite.studies.spec.defining import define_study, read_study_file
from evalsite.studies.spec.saving import CODES
from evalsite.studies.spec.study_spec import StudySpec
from evalsite.writes.changes import all_or_nothing

LARGEST_FILE_MB = 16
_PANEL_KEYS = (*CODES, "prolific_study_id")


def load_study_file(
    path: Path, by: Account, slug: str = "", corpus: Corpus | None = None, project: str = ""
) -> tuple[Study, list[str]]:
    """Draft the study that a file defines, and return it with any warnings.

    `slug` and `corpus` stand in for the file's own. `project` is needed only by a study that has no
    corpus. Unlike `create_study`, this never changes a study that exists.
    """
    if path.stat().st_size > LARGEST_FILE_MB * 2**20:
        raise InputError(f"{path.name}: a study file may be at most {LARGEST_FILE_MB} MB.")
    keys = {name.lower().replace("-", "_"): value for name, value in read_study_file(path).items()}
    warnings = []
    if slug and slug != keys.get("slug", slug):
        warnings = _untie_from_panel(keys)
    if slug:
        keys["slug"] = slug
    if corpus:
        keys["corpus"] = corpus.name
    spec = parse_definition(keys, path.name)
    corpus = _corpus_for(spec, by, path.name)
    with all_or_nothing():
        if Study.objects.filter(slug=spec.slug).exists():
            raise InputError(f'A study is already called "{spec.slug}". Give the draft a new name.')
        home = corpus.project if corpus else project_for_new(by, project)
        draft, _ = define_study(keys, path.name, project=home, by=by, is_new=True)
    return draft, warnings


def _untie_from_panel(keys: dict[str, Any]) -> list[str]:
    """Remove what would let one study's raters be paid by another, and say so."""
    removed = [name for name in _PANEL_KEYS if keys.pop(name, "")]
    if not removed:
        return []
    return [
        "The draft has another name than the file's study, so it didn't take these keys: "
        f"{', '.join(removed)}."
    ]


def _corpus_for(spec: StudySpec, by: Account, source: str) -> Corpus | None:
    if not spec.corpus:
        return None
    corpus = visible(by, Corpus, Role.EDITOR).filter(name=spec.corpus).first()
    if corpus is None:
        raise InputError(
            f'{source}: no project that you edit has a corpus called "{spec.corpus}". Import its '
            "outputs first, or choose another corpus."
        )
    return corpus
