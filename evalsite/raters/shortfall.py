"""Work out how many more raters a study needs, and whether a limit is keeping them out."""

import math
from collections import Counter
from dataclasses import dataclass

from django.db import transaction

from evalsite.raters.admission import raters_counted
from evalsite.rating.assignment import shares
from evalsite.studies.lifecycle.collecting import is_collecting
from evalsite.studies.models import Study
from evalsite.studies.tasks.filling import lock_study


@dataclass(frozen=True)
class Shortfall:
    raters_needed: int = 0  # besides those who are at work
    max_raters_needed: int = 0  # what `max_raters` must be raised to, or 0 if it is high enough
    invitations_needed: int = 0  # besides those that haven't been used yet


def shortfall_of(study: Study) -> Shortfall:
    needed = _raters_needed(study) if is_collecting(study) else 0
    if not needed:
        return Shortfall()
    in_all = raters_counted(study) + needed
    invitations = 0
    if study.recruitment == Study.Recruitment.INVITATION:
        invited = study.pool.raters.filter(blocked=False).exclude(invitation=None)
        invitations = max(needed - invited.exclude(participations__study=study).count(), 0)
    return Shortfall(needed, in_all if 0 < study.max_raters < in_all else 0, invitations)


@transaction.atomic
def make_room(study: Study) -> None:
    """Raise `max_raters` as far as the study needs in order to be finished."""
    lock_study(study)
    study.max_raters = shortfall_of(study).max_raters_needed or study.max_raters
    study.save(update_fields=["max_raters"])


def _raters_needed(study: Study) -> int:
    workload = shares.workload(study)
    spare = shares.spare_judgments(study, workload.reserved, enough=study.judgments_wanted)
    needed = math.ceil(spare / study.tasks_each)
    if 0 < needed < study.most_judgments_per_task and not study.questionnaire:
        # Nobody judges a task twice, so the task that lacks most may need more raters than that.
        lacking = Counter(study.slots.filter(filled=False).values_list("task", flat=True))
        most_lacking = max(lacking.values(), default=0)
        needed = max(needed, most_lacking - workload.raters)
    return needed
