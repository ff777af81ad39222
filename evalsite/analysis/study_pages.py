"""Read a study's ratings a page at a time, so that an export's memory doesn't grow with them."""

from collections.abc import Iterator
from dataclasses import replace

from evalsite.analysis.dataset import Dataset
from evalsite.analysis.from_study import (
    add_judgments,
    check_ratings,
    is_interim,
    item_metadata,
    outline_of,
)
from evalsite.analysis.study_texts import StudyItems
from evalsite.corpora.store import batches
from evalsite.rating.stored_judgments import PagedJudgments, StoredJudgment
from evalsite.studies.lifecycle.collecting import is_full
from evalsite.studies.models import Assignment, Study, StudyItem, Task


class StudyPages:
    """The ratings that `load_study` gives, as `Pages`. Use it within a `snapshot`.

    Where raters were `excluded_since_import`, `planned` lacks the change that this makes.
    """

    def __init__(self, study: Study, real_ids: bool = False) -> None:
        full = is_full(study)
        self._study, self._real_ids = study, real_ids
        self._judgments = PagedJudgments(study, full)
        self._under_pseudonyms, self._raters = outline_of(study, self._judgments.excluded)
        outline = self._under_pseudonyms
        if real_ids:
            self._raters = {pk: outline.rater_ids[name] for pk, name in self._raters.items()}
            outline = outline.with_real_ids()
        self.outline = replace(
            outline, notes=list(study.disclosures), interim=is_interim(study, full)
        )

    def metadata_names(self) -> set[str]:
        items = item_metadata(self._study.shown_items.all())
        return {name for _, _, metadata in items for name in metadata}

    def has_documents(self) -> bool:
        return StudyItems(self._study).with_documents().exists()

    def of_rows(self) -> Iterator[Dataset]:
        return map(self._page_of, self._judgments.in_order(surplus=False))

    def of_surplus(self) -> Iterator[Dataset]:
        return map(self._page_of, self._judgments.in_order(surplus=True))

    def of_checks(self) -> Iterator[Dataset]:
        for checks in batches(check_ratings(self._study)):
            items = self._study.shown_items.filter(key__in={row.item for row in checks})
            yield replace(
                self.outline,
                checks=self._under_pseudonyms.under_real_ids(checks) if self._real_ids else checks,
                metadata={key: metadata for _, key, metadata in item_metadata(items)},
            )

    def counted_by_item(self) -> Iterator[tuple[Dataset, list[int]]]:
        """Yield pages that each hold all the counted ratings of some items.

        With each come the ids of its rows' judgments, which tell the order across pages.
        """
        for judgments in self._judgments.counted_by_item():
            yield self._page_of(judgments), [each.pk for each in judgments for _ in each.ratings]

    def _page_of(self, judgments: list[StoredJudgment]) -> Dataset:
        page = replace(self.outline, rows=[], surplus=[], metadata={})
        items = StudyItem.objects.filter(pk__in={each.item for each in judgments})
        tasks = Task.objects.filter(pk__in={each.task for each in judgments})
        assignments = Assignment.objects.filter(pk__in=[each.assignment for each in judgments])
        add_judgments(page, self._study, judgments, self._raters, items, tasks, assignments)
        return page
