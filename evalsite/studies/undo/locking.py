"""Hold things still between asking what depends on them and changing them.

Call each function inside `all_or_nothing`. SQLite needs no locks, since its changes take turns.
"""

from evalsite.corpora.models import Corpus
from evalsite.formats.errors import InputError
from evalsite.studies.models import Study
from evalsite.studies.tasks.filling import lock_study
from evalsite.systems.models import Job, System
from evalsite.writes.changes import hold

Thing = Study | Corpus | System


def lock(thing: Thing) -> None:
    """Reload a study, corpus or system, and keep others from changing it or building on it."""
    if isinstance(thing, Study):
        lock_study(thing)
        return
    _lock_corpus(thing.pk if isinstance(thing, Corpus) else thing.corpus_id)
    rows = type(thing).objects.select_for_update().filter(pk=thing.pk)
    if not rows.values_list("pk"):
        raise InputError(f'"{thing}" has been deleted.')
    thing.refresh_from_db()


def lock_draft(study: Study) -> Corpus:
    """Lock a draft and its corpus, and return the corpus. Refuse a study that isn't a draft."""
    if study.corpus_id:
        _lock_corpus(study.corpus_id)
    lock_study(study)
    if study.corpus is None:
        raise InputError(f'"{study}" holds imported ratings. Delete it, and import the right ones.')
    if study.state != Study.State.DRAFT:
        raise InputError(
            f'"{study}" has been launched, which froze its systems and their responses. '
            "Make a copy of it, and change that."
        )
    lock(study.corpus)  # Another replacement may have moved the draft while this one waited.
    return study.corpus


def _lock_corpus(corpus_id: int) -> None:
    """Wait for every launch, new study and new or resumed job on a corpus, and hold up later ones.

    Launched studies aren't locked, so raters never wait.
    """
    drafts = Study.objects.filter(corpus=corpus_id, state=Study.State.DRAFT).order_by("pk")
    drafts = drafts.select_for_update(no_key=True)
    # Drafts come before their corpus, as when one is saved. More may be made during the wait.
    list(drafts.values_list("pk"))
    list(Corpus.objects.select_for_update().filter(pk=corpus_id).values_list("pk"))
    list(drafts.values_list("pk"))
    systems = System.objects.filter(corpus=corpus_id).order_by("pk")
    list(systems.select_for_update().values_list("pk"))
    jobs = Job.objects.filter(system__in=systems).order_by("pk")
    list(jobs.select_for_update().values_list("pk"))
    hold(Corpus(pk=corpus_id))
