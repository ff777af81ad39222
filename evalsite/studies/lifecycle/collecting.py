"""Tell how many judgments a study has, and whether it wants more."""

from evalsite import sql
from evalsite.studies.models import Study


def counted_judgments(study: Study) -> int:
    """Count the slots that hold a judgment which counts, which is the number that results give.

    `Slot.filled` wouldn't do. It only says that a slot wants no judgment, as when its task was
    skipped in a questionnaire, or its rater was excluded or erased after the study had filled.
    """
    placed = study.judgments.filter(surplus=False)
    excluded = study.participations.filter(excluded=True)
    # Subtracting joins only the excluded raters' judgments to their assignments, and not all.
    return placed.count() - placed.filter(assignment__participation__in=excluded).count()


def is_full(study: Study) -> bool:
    """Tell whether every slot has its judgment, or is withheld by stopping early."""
    unfilled = "SELECT 1 FROM studies_slot WHERE study_id = %s AND NOT filled LIMIT 1"
    return sql.first_row(unfilled, study.pk) is None


def note_if_full(study: Study) -> None:
    """Record that the study has been full, if it is. Call this before freeing any of its slots."""
    if is_full(study):
        Study.objects.filter(pk=study.pk).update(was_full=True)


def is_collecting(study: Study) -> bool:
    """Tell whether judgments may still come. Until they can't, results are only interim."""
    return study.state in (Study.State.OPEN, Study.State.PAUSED) and not is_full(study)
