"""A study's judgments, as rows for the statistics and for export."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from evalsite.corpora.store import BATCH_SIZE
from evalsite.stats.intervals import Method
from evalsite.stats.ratings import Rating, Scale, tabulate
from evalsite.stats.report import Report, analyse
from evalsite.studies.assignment import is_full
from evalsite.studies.models import Study
from evalsite.studies.protocol import SCALE_MAX, SCALE_MIN

EXPORT_VERSION = 1
EXPORT_COLUMNS = (
    "item",
    "rater",
    "criterion",
    "system_a",
    "system_b",
    "rating",
    "shown_first",
    "scale_min",
    "scale_max",
    "seconds",
    "submitted_at",
    "response_a",
    "response_b",
    "status",
    "format_version",
)


class JudgmentRow(NamedTuple):
    item: str
    rater_pk: int
    rater_id: str
    system_a: str
    system_b: str
    response_a: str
    response_b: str
    a_first: bool
    ratings: dict[str, int]
    shown_at: datetime
    submitted_at: datetime
    slot: int | None

    @property
    def pseudonym(self) -> str:
        return f"rater-{self.rater_pk}"


def judgment_rows(study: Study, everything: bool = False) -> Iterator[JudgmentRow]:
    judgments = study.judgments.all() if everything else study.judgments.exclude(slot=None)
    rows = judgments.order_by("pk").values_list(
        "assignment__item__key",
        "assignment__participation__rater_id",
        "assignment__participation__rater__external_id",
        "assignment__task__system_a",
        "assignment__task__system_b",
        "assignment__task__response_a",
        "assignment__task__response_b",
        "assignment__a_first",
        "ratings",
        "assignment__shown_at",
        "created_at",
        "slot",
    )
    return map(JudgmentRow._make, rows.iterator(BATCH_SIZE))


def export_rows(study: Study, everything: bool, real_ids: bool) -> Iterator[tuple[object, ...]]:
    for row in judgment_rows(study, everything):
        for criterion in study.criteria:
            yield (
                row.item,
                row.rater_id if real_ids else row.pseudonym,
                criterion["name"],
                row.system_a,
                row.system_b,
                row.ratings[criterion["name"]],
                row.system_a if row.a_first else row.system_b,
                SCALE_MIN,
                SCALE_MAX,
                round((row.submitted_at - row.shown_at).total_seconds(), 1),
                row.submitted_at.isoformat(timespec="seconds"),
                row.response_a,
                row.response_b,
                "surplus" if row.slot is None else "counted",
                EXPORT_VERSION,
            )


def analyse_study(study: Study, method: Method) -> Report:
    # Asked before reading, so that a last judgment arriving in between can't leave a verdict
    # resting on the others.
    collecting = study.state == Study.State.OPEN and not is_full(study)
    rows = [
        Rating(row.item, row.pseudonym, criterion, row.system_a, row.system_b, value)
        for row in judgment_rows(study)
        for criterion, value in row.ratings.items()
    ]
    return analyse(tabulate(rows, "pairwise", Scale(SCALE_MIN, SCALE_MAX)), method, collecting)
