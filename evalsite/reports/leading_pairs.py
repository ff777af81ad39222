"""Choose the pairs to show where there is no room for all, as a hundred systems make 4,950."""

from dataclasses import replace
from typing import TypeVar

from evalsite.reports.cells import Table
from evalsite.stats.comparisons import Comparison
from evalsite.stats.report import Findings, Report
from evalsite.stats.style import EqualStyle

MOST_PAIRS_LISTED = 300  # every pair of 25 systems
_TABLES_OF_PAIRS = {"preferences", "differences", "recounts", "equal-style", "with-excluded-raters"}

Pair = frozenset[str]
Entry = TypeVar("Entry", Comparison, EqualStyle)


def leading_pairs(report: Report, most: int) -> set[Pair]:
    """Return at most so many of the pairs that were compared, from the top of the leaderboard.

    The pairs among the first n systems all come before any that has a later one.
    """
    places = report.leaderboard.places if report.leaderboard else []
    position = {place.system: index for index, place in enumerate(places)}

    def lower_first(pair: Pair) -> list[int]:
        return sorted((position[system] for system in pair), reverse=True)

    pairs = [entry.key[1] for entry in report.overall.comparisons]
    return set(sorted(pairs, key=lower_first)[:most])


def pairs_left_out(report: Report) -> str:
    """Say which pairs `abridged` keeps, or return "" if it keeps them all."""
    pairs = len(report.overall.comparisons)
    if pairs <= MOST_PAIRS_LISTED:
        return ""
    return (
        f"Of the {pairs:,} pairs of systems, only the {MOST_PAIRS_LISTED} among the highest ranked "
        "are listed. All were tested, and the report's CSV tables have them all."
    )


def abridged(report: Report) -> Report:
    """Return a report with only the leading pairs, from which to make lists and tables.

    Whatever counts the comparisons, as the methods paragraph does, needs the whole report.
    """
    if not (note := pairs_left_out(report)):
        return report
    kept = leading_pairs(report, MOST_PAIRS_LISTED)

    def only_kept(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if frozenset((entry.system_a, entry.system_b)) in kept]

    def shortened(findings: Findings) -> Findings:
        return replace(
            findings,
            comparisons=only_kept(findings.comparisons),
            equal_style=only_kept(findings.equal_style),
        )

    put_back = only_kept(report.diagnostics.with_excluded_raters)
    return replace(
        report,
        notes=[*report.notes, note],
        overall=shortened(report.overall),
        by_criterion=shortened(report.by_criterion),
        diagnostics=replace(report.diagnostics, with_excluded_raters=put_back),
    )


def saying_what_is_left_out(report: Report, tables: list[Table]) -> list[Table]:
    """Add a note to each table of pairs, if they were made from `abridged(report)`."""
    note = pairs_left_out(report)
    return [
        replace(table, caption=f"{table.caption} {note}")
        if note and table.name in _TABLES_OF_PAIRS
        else table
        for table in tables
    ]
