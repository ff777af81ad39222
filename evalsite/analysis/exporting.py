"""Export a study's judgments, in the same way for the command, the downloads and the API."""

from typing import Literal

from evalsite.analysis.dataset import Dataset
from evalsite.analysis.from_study import excluded_since_import, load_study
from evalsite.analysis.pages import OnePage, Pages
from evalsite.analysis.preference_pairs import write_preference_pairs
from evalsite.analysis.raw_export import write_pages
from evalsite.analysis.study_pages import StudyPages
from evalsite.formats.csv_writing import Writable
from evalsite.formats.errors import InputError
from evalsite.stats.intervals import ALPHA, Method
from evalsite.studies.models import Study

ExportForm = Literal["csv", "jsonl", "dpo"]

_EXCLUDED_BY_HAND = (
    "Raters who were excluded by hand are left out, but a winner must also win with them. To "
    "reproduce the study's verdicts, export with --all (in the APIs, everything)."
)


def export_study(
    file: Writable,
    study: Study,
    form: ExportForm,
    *,
    everything: bool = False,
    criterion: str = "",
    rater_ids: bool = False,
    for_excel: bool = True,
) -> str:
    """Write the export to a file, and return a note on what was left out, if there is one.

    The study is read a page at a time, so call this within a `snapshot`.

    form: csv or jsonl for a row per rating, or dpo for pairs of chosen and rejected responses.
    everything: Add the checks, the surplus, and the judgments of excluded raters.
    criterion: The criterion that decides a dpo pair. By default the mean of all criteria does.
    rater_ids: Give raters' real ids in place of their pseudonyms.
    for_excel: Start a CSV file with a byte-order mark if Excel would misread it without one.
    """
    if form == "dpo" and everything:
        raise InputError("The dpo format uses only counted judgments, so it can't add the others.")
    if form != "dpo" and criterion:
        raise InputError("A criterion can be chosen only for the dpo format.")
    if form == "dpo":
        return str(write_preference_pairs(file, StudyPages(study), criterion))
    pages: Pages = StudyPages(study, rater_ids)
    leaves_some_out = not everything and _has_raters_excluded_by_hand(pages)
    # Only all the ratings at once can tell whether a winner is lost, or how an imported plan moves.
    if leaves_some_out or excluded_since_import(study):
        dataset = load_study(study)
        if rater_ids:
            dataset = dataset.with_real_ids()
        dataset.lacks_raters = leaves_some_out and _has_lost_a_winner(dataset)
        pages = OnePage(dataset)
    write_pages(file, pages, form, everything, for_excel)
    return _EXCLUDED_BY_HAND if leaves_some_out else ""


def _has_raters_excluded_by_hand(pages: Pages) -> bool:
    excluded = pages.outline.excluded
    return bool(excluded) and any(
        row.by_hand and row.rater in excluded for page in pages.of_rows() for row in page.rows
    )


def _has_lost_a_winner(dataset: Dataset) -> bool:
    """Tell whether some comparison would have a winner, but for a recount."""
    report = dataset.analyse(Method())
    return any(
        entry.p_adjusted is not None and entry.p_adjusted < ALPHA and not entry.winner
        for entry in report.overall.comparisons + report.by_criterion.comparisons
        if not entry.no_verdict
    )
