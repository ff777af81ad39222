"""Everything that is reported of a set of ratings."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from evalsite.stats.agreement import Agreement, measure_agreement
from evalsite.stats.comparisons import Comparison, Score, compare_pairs, score_systems
from evalsite.stats.intervals import Method
from evalsite.stats.ratings import Design, Ints, Ratings, Scale, count_groups
from evalsite.stats.verdicts import give_verdicts

FORMAT_VERSION = 1
OVERALL = "Overall"


@dataclass
class Findings:
    agreement: list[Agreement] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)


@dataclass
class Report:
    design: Design
    scale: Scale
    method: Method
    interim: bool
    judgments: int
    ratings: int
    raters: int
    items: int
    criteria: list[str]
    by_criterion: Findings = field(default_factory=Findings)
    overall: Findings = field(default_factory=Findings)  # the criteria pooled
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        data = asdict(self)
        return {"format_version": FORMAT_VERSION, **_rounded(data.pop("by_criterion") | data)}


def analyse(ratings: Ratings, method: Method, interim: bool = False) -> Report:
    report = Report(
        design=ratings.design,
        scale=ratings.scale,
        method=method,
        interim=interim,
        judgments=count_groups(ratings.judgment),
        ratings=len(ratings),
        raters=len(ratings.rater_names) if ratings.has_raters else 0,
        items=len(ratings.item_names),
        criteria=list(ratings.criteria),
    )
    if not len(ratings):
        report.notes.append("There are no ratings yet.")
        return report
    if not ratings.has_raters:
        report.notes.append(
            "The raters aren't named, so the intervals allow for items only and may be too narrow."
        )

    for code, criterion in enumerate(ratings.criteria):
        rows = np.flatnonzero(ratings.criterion == code)
        _add_findings(report.by_criterion, ratings, rows, criterion, method)
    _add_findings(report.overall, ratings, np.arange(len(ratings)), OVERALL, method)
    for findings in (report.by_criterion, report.overall):
        give_verdicts(findings.comparisons, interim)
    return report


def _add_findings(
    findings: Findings, ratings: Ratings, rows: Ints, criterion: str, method: Method
) -> None:
    findings.agreement.append(measure_agreement(ratings, rows, criterion))
    if ratings.design == "pairwise":
        findings.comparisons += compare_pairs(ratings, rows, criterion, method)
    else:
        scores, comparisons = score_systems(ratings, rows, criterion, method)
        findings.scores += scores
        findings.comparisons += comparisons


def _rounded(value: Any) -> Any:
    """The last digits of a sum depend on the order of its terms, and mean nothing."""
    if isinstance(value, float):
        return float(f"{value:.10g}") + 0.0
    if isinstance(value, dict):
        return {key: _rounded(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(entry) for entry in value]
    return value
