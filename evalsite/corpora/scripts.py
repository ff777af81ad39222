"""Import scripts: lists of user turns, to be played through systems as whole conversations."""

from pathlib import Path

from evalsite.accounts.models import Project
from evalsite.corpora import store
from evalsite.corpora.models import Corpus, Unit
from evalsite.formats.errors import InputError
from evalsite.formats.scripts import read_scripts
from evalsite.writes.changes import all_or_nothing


@all_or_nothing()
def import_scripts(
    name: str, path: Path, encoding: str | None = None, project: Project | None = None
) -> Corpus:
    """Make a new corpus of whole conversations from a table of scripts."""
    if Corpus.objects.filter(name=name).exists():
        raise InputError(f'A corpus is already called "{name}". Choose another name.')
    scripts = read_scripts(path, encoding)
    corpus = store.create_corpus(
        name, unit=Unit.CONVERSATION, holds_prompts=scripts.are_prompts, project=project
    )
    store.store_dialogues(corpus, scripts.dialogues, lambda key: scripts.about[key])
    return corpus
