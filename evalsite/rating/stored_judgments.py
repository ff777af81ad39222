"""Read a study's judgments, with all that its verdicts depend on.

The results and the looks at a study that stops early both read them here, so the two can't
disagree. Looks are frequent, which is why this is plain SQL and reads no texts.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Count, Q

from evalsite import sql
from evalsite.studies.models import Participation, Study


class StoredJudgment(NamedTuple):
    assignment: int
    task: int
    item: int
    system_a: str
    system_b: str
    participation: int
    a_first: bool | None
    seconds: float | None
    ratings: dict[str, Any]
    surplus: bool
    planned: int | None  # as in `stats.ratings.Rating`, like `by_hand`
    by_hand: bool


class Judged(NamedTuple):
    judgments: list[StoredJudgment]  # in the order that they came in
    excluded: set[int]  # the participations whose judgments don't count

    @property
    def counted(self) -> list[StoredJudgment]:
        """The judgments that count in the results."""
        placed = (each for each in self.judgments if not each.surplus)
        return [each for each in placed if each.participation not in self.excluded]


def read_judgments(study: Study, is_full: bool) -> Judged:
    """Read all of a study's judgments. Ask whether it `is_full` first, as more may be arriving."""
    # One query tells which pairs are over, since a look may resume one at any moment.
    unfinished = _unfinished_pairs(study) if is_full and not study.is_imported else None
    judgments, excluded, changed = _read(study, "given.study_id = %s", study.pk)
    judged = Judged(judgments, excluded)
    if not study.is_imported:
        if changed & excluded:
            _mark_replacements(study, judgments, excluded)
        if unfinished is not None:
            _forgo_the_rest(study, judged, unfinished)
    return judged


def judgments_of_tasks(study: Study, tasks: Collection[int]) -> Judged:
    """Read the judgments of a few tasks, to be shown. No verdict can be given from them.

    Their `planned` and `by_hand` lack what only the whole study can tell.
    """
    places = ", ".join(["%s"] * len(tasks)) or "NULL"
    judgments, excluded, _ = _read(study, f"shown.task_id IN ({places})", *tasks)
    return Judged(judgments, excluded)


def _read(
    study: Study, condition: str, *values: int
) -> tuple[list[StoredJudgment], set[int], set[int]]:
    """Return the judgments that meet a condition, and then what `_excluded_and_changed` does."""
    found = sql.all_rows(
        f"""SELECT shown.id, shown.task_id, shown.item_id, task.system_a, task.system_b,
            shown.participation_id, shown.a_first, given.seconds, given.ratings, given.surplus,
            given.planned, given.by_hand
        FROM studies_judgment given
        JOIN studies_assignment shown ON shown.id = given.assignment_id
        JOIN studies_task task ON task.id = shown.task_id
        WHERE {condition} ORDER BY given.id""",
        *values,
    )
    excluded, changed = _excluded_and_changed(study)
    plan = None if study.is_imported else study.planned_per_comparison
    # Few judgments differ in their answers, so each distinct text is parsed once, and shared.
    parsed = {text: json.loads(text) for text in {row[8] for row in found}}
    judgments = [
        StoredJudgment(
            assignment,
            task,
            item,
            a,
            b,
            rater,
            None if a_first is None else bool(a_first),
            seconds,
            parsed[ratings],
            bool(surplus),
            planned or plan,
            bool(by_hand) != (rater in changed),
        )
        for (
            assignment,
            task,
            item,
            a,
            b,
            rater,
            a_first,
            seconds,
            ratings,
            surplus,
            planned,
            by_hand,
        ) in found
    ]
    return judgments, excluded, changed


def _excluded_and_changed(study: Study) -> tuple[set[int], set[int]]:
    """Return the excluded raters, and those whom staff alone have excluded or put back."""
    excluded, changed = set(), set()
    for pk, is_excluded, reason, overruled in sql.all_rows(
        """SELECT id, excluded, reason, overruled FROM studies_participation
        WHERE study_id = %s AND (excluded OR overruled)""",
        study.pk,
    ):
        if is_excluded:
            excluded.add(pk)
        if not is_excluded or (reason == Participation.Reason.STAFF and not overruled):
            changed.add(pk)
    return excluded, changed


def _mark_replacements(study: Study, judgments: list[StoredJudgment], excluded: set[int]) -> None:
    """Mark as `by_hand` the judgments that were collected only because staff excluded a rater.

    Otherwise a researcher could go on collecting, by excluding raters, until chance gave a winner.
    """
    by_staff = study.participations.filter(excluded=True, reason=Participation.Reason.STAFF)
    slots = study.slots.filter(task__assignments__participation__in=by_staff)
    room = dict(slots.values_list("task").annotate(slots=Count("pk", distinct=True)))
    taken: Counter[int] = Counter()
    counted = defaultdict(list)
    for index, each in enumerate(judgments):
        is_excluded = each.participation in excluded
        if each.task in room and not each.surplus and each.by_hand == is_excluded:
            taken[each.task] += 1
            if not is_excluded:
                counted[each.task].append(index)
    for task, indexes in counted.items():
        excess = taken[task] - room[task]
        for index in indexes[-excess:] if excess > 0 else ():
            judgments[index] = judgments[index]._replace(by_hand=True)


def _unfinished_pairs(study: Study) -> set[tuple[str, str]]:
    """Return the pairs that still want a judgment, or were stopped early."""
    wanting = study.slots.filter(Q(filled=False) | Q(withheld=True))
    return set(wanting.values_list("task__system_a", "task__system_b").distinct())


def _forgo_the_rest(study: Study, judged: Judged, unfinished: set[tuple[str, str]]) -> None:
    """Take out of a full study's plan the judgments that it lacks and will never collect.

    They were skipped in a questionnaire, or excluded or erased after it had filled.
    """
    counted = Counter((each.system_a, each.system_b) for each in judged.counted)
    systems_compared = 1 if study.is_pairwise else 2
    lacking = {
        pair: study.planned_per_comparison - systems_compared * count
        for pair, count in counted.items()
        if pair not in unfinished
    }
    if not any(lacking.values()):
        return
    for index, each in enumerate(judged.judgments):
        if each.planned and (missing := lacking.get((each.system_a, each.system_b))):
            judged.judgments[index] = each._replace(planned=max(each.planned - missing, 1))
