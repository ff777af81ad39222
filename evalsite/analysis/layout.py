"""A report as tables of formatted text, the same for the terminal and the page."""

from dataclasses import dataclass, field

from evalsite.stats.comparisons import Comparison
from evalsite.stats.intervals import Bounds
from evalsite.stats.report import Report
from evalsite.stats.verdicts import format_p

MISSING = "n/a"


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    numeric: bool = True
    strong: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[tuple[str, bool]]:
        """Each heading, and whether numbers stand under it."""
        return [(text, cell.numeric) for text, cell in zip(self.header, self.rows[0], strict=True)]


def label(text: str) -> Cell:
    return Cell(text, numeric=False)


def number(value: float | None, ci: Bounds | None, pattern: str, strong: bool = False) -> Cell:
    interval = f"[{ci[0]:{pattern}}, {ci[1]:{pattern}}]" if ci else ""
    return Cell(MISSING if value is None else f"{value:{pattern}}", interval, strong=strong)


def shown_comparisons(report: Report) -> list[Comparison]:
    """Overall, then each criterion. With a single criterion the two are the same."""
    overall = report.overall.comparisons if len(report.criteria) > 1 else []
    return overall + report.by_criterion.comparisons


def preference_table(report: Report) -> Table:
    rows = [
        [
            label(entry.criterion),
            label(entry.system_a),
            number(entry.win, entry.win_ci, ".1%", entry.winner == entry.system_a),
            number(entry.tie, entry.tie_ci, ".1%"),
            number(entry.loss, entry.loss_ci, ".1%", entry.winner == entry.system_b),
            label(entry.system_b),
            number(entry.difference, entry.ci, "+z.2f"),
            Cell(MISSING if entry.p_adjusted is None else format_p(entry.p_adjusted)),
        ]
        for entry in shown_comparisons(report)
    ]
    header = ["Criterion", "System", "Preferred", "Neutral", "Other preferred", "Other system"]
    return Table(
        "Preferences",
        [*header, "Mean preference", "Adjusted p"],
        rows,
        "Shares of ratings, with 95% intervals. The mean preference is the mean rating less the "
        "scale's midpoint; above zero it favours the first system.",
    )


def agreement_table(report: Report) -> Table:
    entries = report.overall.agreement * (len(report.criteria) > 1) + report.by_criterion.agreement
    rows = [
        [
            label(entry.criterion),
            number(entry.fleiss_kappa, None, "z.3f"),
            number(entry.fleiss_kappa_3, None, "z.3f"),
            number(entry.alpha_nominal, None, "z.3f"),
            number(entry.alpha_ordinal, None, "z.3f"),
            number(entry.alpha_interval, None, "z.3f"),
            Cell(f"{entry.units:,}"),
        ]
        for entry in entries
    ]
    header = ["Criterion", "Fleiss' kappa", "Kappa, 3 points"]
    return Table(
        "Agreement",
        [*header, "Alpha, nominal", "Alpha, ordinal", "Alpha, interval", "Units"],
        rows,
        "Alpha is Krippendorff's. A unit is a task and criterion with two ratings or more.",
        [f"{entry.criterion}: {entry.note}." for entry in entries if entry.note],
    )


def report_tables(report: Report) -> list[Table]:
    return [preference_table(report), agreement_table(report)] if report.ratings else []


def method_summary(report: Report) -> str:
    method = report.method
    kind = (
        "a bootstrap over both items and raters"
        if method.resample == "both"
        else f"a plain percentile bootstrap over {method.resample}, which ignores the raters"
    )
    return (
        f"{report.judgments:,} judgments by {report.raters:,} raters on {report.items:,} items. "
        f"Intervals come from {kind} ({method.replicates:,} replications, seed {method.seed}); "
        "p-values have Holm's correction."
    )
