"""Take studies, corpora and systems out of lists and choices, and bring them back.

Archiving changes nothing else, so whatever depends on an archived thing goes on working.
"""

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from evalsite.formats.errors import InputError
from evalsite.studies.lifecycle.collecting import is_collecting
from evalsite.studies.models import Slot, Study
from evalsite.studies.undo.locking import Thing, lock
from evalsite.writes.changes import all_or_nothing, last_step


def why_not_archivable(thing: Thing) -> str:
    """Return the reason why something can't be archived, or "" if it can."""
    if isinstance(thing, Study) and is_collecting(thing):
        return f'"{thing}" is collecting judgments, so it can\'t be archived. Close it first.'
    return ""


@all_or_nothing()
@last_step()
def archive(thing: Thing) -> None:
    lock(thing)
    if reason := why_not_archivable(thing):
        raise InputError(reason)
    if thing.archived_at is None:
        thing.archived_at = timezone.now()
        thing.save(update_fields=["archived_at"])


@all_or_nothing()
@last_step()
def bring_back(thing: Thing) -> None:
    lock(thing)
    if thing.archived_at is not None:
        thing.archived_at = None
        thing.save(update_fields=["archived_at"])


def is_listed_study() -> Q:
    """Return the condition for a study to be in the list of studies.

    A full study may be archived, and collects again if a rule then excludes a rater. Nothing that
    can cost money should be out of sight, so it is listed for as long as that lasts.
    """
    is_running = Q(state__in=(Study.State.OPEN, Study.State.PAUSED))
    has_room = Exists(Slot.objects.filter(study=OuterRef("pk"), filled=False))
    return Q(archived_at=None) | (is_running & Q(has_room))
