"""Decide who may join a study, and record their consent and screening answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evalsite import sql
from evalsite.raters import identity
from evalsite.rating.assignment import shares
from evalsite.studies.lifecycle.collecting import is_full
from evalsite.studies.models import Participation, Study, pseudonym

Stage = Participation.Stage

_IN_BROWSER = "IN (SELECT rater_id FROM raters_device WHERE cookie_hash = %s)"


@dataclass(frozen=True)
class Visitor:
    """Someone who has opened a study's link, and may or may not be a rater yet."""

    external_id: str  # the rater's id from the link; empty if they are anonymous
    browser: str  # the hash of the browser's cookie; empty if it sent none
    submission_id: str = ""  # Prolific's id for this attempt at the study
    proven: bool = False  # a signature or an invitation proves the id, so any browser will do


class RefusedError(Exception):
    """The visitor may not join. The argument names the notice page that tells them why."""


def returning(study: Study, visitor: Visitor) -> Participation | None:
    """Return the visitor's participation in the study, or None if they haven't joined it.

    The visitor shows that an id is theirs by a signature or an invitation, by the submission id
    that they joined with, or by their browser. If the id is in use and they can't, this raises
    `identity.IdTakenError`.
    """
    participation = None
    if visitor.proven or visitor.submission_id:
        with_this_id = "IN (SELECT id FROM raters_rater WHERE external_id = %s)"
        participation = _participation(study, with_this_id, visitor.external_id)
    same_submission = (
        participation
        and visitor.submission_id
        and participation.submission_id == visitor.submission_id
    )
    if not (visitor.proven or same_submission):
        rater_id = identity.recognise(study.pool_id, visitor.external_id, visitor.browser)
        participation = _participation(study, "= %s", rater_id) if rater_id else None
    if participation and visitor.submission_id and not same_submission:
        # Prolific has let the rater try again, under a new submission.
        changed = study.participations.filter(pk=participation.pk)
        changed.update(submission_id=visitor.submission_id, submission_status="")
    return participation


def check_welcome(study: Study, visitor: Visitor) -> int:
    """Return the number of tasks that the visitor would be given, or raise `RefusedError`."""
    if study.state != Study.State.OPEN:
        raise RefusedError(study.state)
    if _is_blocked(study, visitor) or _took_part_before(study, visitor):
        raise RefusedError("not_eligible")
    if _browser_has_joined(study, visitor):
        raise RefusedError("already_joined")
    if is_full(study):
        raise RefusedError("full")
    workload = shares.workload(study)
    if study.max_raters:
        with_codes = raters_with_codes(study).count()
        if with_codes >= study.max_raters:
            raise RefusedError("no_more_raters")
        if with_codes + workload.without_code >= study.max_raters:
            raise RefusedError("places_taken")
    share = shares.share_for_newcomer(study, workload.reserved)
    if not share:
        raise RefusedError("places_taken")
    if _wave_is_full(study, workload.raters):
        raise RefusedError("wave_full")
    return share


@transaction.atomic
def admit(study: Study, visitor: Visitor) -> Participation:
    """Record a visitor's consent, set a share of tasks aside, and return their participation.

    A visitor who has joined before gets the participation that they have. The study is locked, so
    two visitors can't get the same share or pseudonym, and nobody joins as it closes.
    """
    rater_id = identity.enrol(study.pool_id, visitor.external_id, visitor.browser, visitor.proven)
    if existing := _participation(study, "= %s", rater_id):
        return existing
    state = shares.lock_shares(study)
    if state != Study.State.OPEN:
        raise RefusedError(state or "unknown_link")
    share = check_welcome(study, visitor)
    so_far = sql.one_value(
        "SELECT count(*) FROM studies_participation WHERE study_id = %s", study.pk
    )
    newcomer = Participation(
        study=study,
        rater_id=rater_id,
        pseudonym=pseudonym(so_far + 1),
        stage=Stage.SCREENING if study.screening else _after_screening(study),
        share=share if share < study.tasks_each else None,
        reserved_until_task=share,
        submission_id=visitor.submission_id,
        seen_at=timezone.now(),
    )
    sql.insert(newcomer)
    return newcomer


def raters_with_codes(study: Study) -> QuerySet[Participation]:
    """Select the raters who count towards `max_raters` for good."""
    return study.participations.filter(excluded=False).exclude(code="")


def raters_counted(study: Study) -> int:
    """Count the raters whom `max_raters` limits: those who have a code or are at work."""
    return raters_with_codes(study).count() + shares.workload(study).without_code


def record_screening(rater: Participation, answers: Sequence[str]) -> None:
    """Store a rater's screening answers, and move the rater on or screen them out for good.

    Call this while holding the rater's lock. A question with no `accept` list accepts any answer.
    """
    asked = zip(rater.study.screening, answers, strict=True)
    fits = all(not question["accept"] or answer in question["accept"] for question, answer in asked)
    rater.screening_answers = list(answers)
    rater.stage = _after_screening(rater.study) if fits else Stage.SCREENED_OUT
    rater.save(update_fields=["screening_answers", "stage"])


def _participation(study: Study, condition: str, value: object) -> Participation | None:
    """Return the study's participant whose `rater_id` meets an SQL condition, if there is one.

    Nearly every visitor is new, and finding that out needs no ORM.
    """
    query = f"SELECT id FROM studies_participation WHERE study_id = %s AND rater_id {condition}"
    found = min(sql.all_rows(query, study.pk, value), default=None)
    return study.participations.get(pk=found[0]) if found else None


def _after_screening(study: Study) -> Stage:
    return Stage.QUALIFYING if study.qualification else Stage.RATING


def _wave_is_full(study: Study, at_work: int) -> bool:
    """Tell whether as many raters are at work as the study allows at one time.

    Prolific is asked to keep to the same limit, and learns sooner than we do that someone has left.
    Those whom it then sends shouldn't be turned away, so here its studies get twice the room.
    """
    room = 2 * study.wave if study.on_prolific else study.wave
    return bool(room) and at_work >= room


def _is_blocked(study: Study, visitor: Visitor) -> bool:
    if study.on_prolific:
        # A Prolific id means the same person everywhere, so a block in any of the project's
        # pools counts.
        return bool(
            sql.first_row(
                """SELECT 1 FROM raters_rater WHERE external_id = %s AND blocked
                AND (SELECT project_id FROM raters_pool WHERE id = pool_id) = %s""",
                visitor.external_id,
                study.project_id,
            )
        )
    # An id in an open link is easily changed, so a blocked rater's browser counts too.
    return bool(
        sql.first_row(
            """SELECT 1 FROM raters_rater WHERE pool_id = %s AND external_id = %s AND blocked
            UNION ALL
            SELECT 1 FROM raters_device WHERE cookie_hash = %s
            AND (SELECT blocked AND pool_id = %s FROM raters_rater WHERE id = rater_id)""",
            study.pool_id,
            visitor.external_id,
            visitor.browser,
            study.pool_id,
        )
    )


def _browser_has_joined(study: Study, visitor: Visitor) -> bool:
    """Tell whether someone has joined from the visitor's browser, and so under another id.

    People with personal invitations may share a computer.
    """
    if study.recruitment == Study.Recruitment.INVITATION:
        return False
    return _participation(study, _IN_BROWSER, visitor.browser) is not None


def _took_part_before(study: Study, visitor: Visitor) -> bool:
    """Tell whether the visitor has joined any of the studies in `study.exclude_studies`."""
    if not study.exclude_studies:
        return False
    earlier = Participation.objects.filter(
        study__project=study.project_id, study__slug__in=study.exclude_studies
    )
    if visitor.external_id:
        return earlier.filter(rater__external_id=visitor.external_id).exists()
    return earlier.filter(rater__devices__cookie_hash=visitor.browser).exists()
