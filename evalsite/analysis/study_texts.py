"""Find where a study keeps its responses and its items' texts, and read them when asked."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import Q, QuerySet

from evalsite import sql
from evalsite.analysis.item_texts import ItemTexts
from evalsite.analysis.stored_texts import TEXTS_AT_ONCE, Shelf
from evalsite.formats.transcripts import format_transcript
from evalsite.rating.live.transcripts import as_turns
from evalsite.stats.ratings import Text
from evalsite.studies.models import Assignment, Exchange, Judgment, Study, StudyItem, Task

Responses = tuple[Text | None, Text | None]


def task_responses(tasks: QuerySet[Task], judged: Collection[int]) -> dict[int, Responses]:
    """Return the responses of the `judged` ones among these tasks, by task."""
    shelf = Shelf(_read_tasks)
    marked = tasks.annotate(has_a=Q(response_a__isnull=False), has_b=Q(response_b__isnull=False))
    rows = marked.order_by("pk").values_list("pk", "has_a", "has_b")
    return {pk: shelf.responses(pk, has_a, has_b) for pk, has_a, has_b in rows if pk in judged}


def _read_tasks(ids: list[int]) -> Mapping[int, Sequence[str | None]]:
    places = sql.placeholders(len(ids))  # The ORM takes longer to make this query than to run it.
    rows = sql.all_rows(
        f"SELECT id, response_a, response_b FROM studies_task WHERE id IN ({places})", *ids
    )
    return {pk: (a, b) for pk, a, b in rows}


def own_responses(
    study: Study, assignments: QuerySet[Assignment], judged: Collection[int]
) -> dict[int, Responses]:
    """Return the two responses that a rater saw in place of their task's, by assignment.

    Only the `judged` ones among these assignments are included.
    """
    if study.live_turns:
        shelf = Shelf(_read_transcripts)
        exchanges = Exchange.objects.filter(assignment__in=assignments)
        sides = set(exchanges.values_list("assignment", "with_a").distinct())
        talked = sorted({pk for pk, _ in sides if pk in judged})
        return {pk: shelf.responses(pk, True, (pk, False) in sides) for pk in talked}
    if study.is_imported:
        shelf = Shelf(_read_judgments)
        differing = Judgment.objects.filter(assignment__in=assignments, responses__isnull=False)
        return {
            pk: shelf.responses(pk, texts[0] is not None, texts[1] is not None)
            for pk, texts in differing.values_list("assignment", "responses").iterator(
                TEXTS_AT_ONCE
            )
            if texts and pk in judged
        }
    return {}


def _read_transcripts(assignments: list[int]) -> Mapping[int, Sequence[str | None]]:
    sides = defaultdict(list)
    for exchange in Exchange.objects.filter(assignment__in=assignments).order_by("number"):
        sides[exchange.assignment_id, exchange.with_a].append(exchange)
    texts = {key: format_transcript(as_turns(exchanges)) for key, exchanges in sides.items()}
    return {pk: (texts.get((pk, True), ""), texts.get((pk, False))) for pk, _ in texts}


def _read_judgments(assignments: list[int]) -> Mapping[int, Sequence[str | None]]:
    rows = Judgment.objects.filter(assignment__in=assignments)
    return {pk: texts for pk, texts in rows.values_list("assignment", "responses") if texts}


class StudyItems:
    """The turns and documents of a study's items, as an `ItemStore`."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def texts_of(self, items: Collection[str]) -> dict[str, ItemTexts]:
        columns = ("key", "earlier", "turns", "snippet", "document")
        rows = list(self._study.shown_items.filter(key__in=items).values_list(*columns))
        whole = {}
        if self._study.on_prompts and (wanted := {row[-1] for row in rows} - {None}):
            whole = dict(self._study.documents.filter(pk__in=wanted).values_list("pk", "text"))
        return {
            key: ItemTexts(earlier + turns, snippet, whole.get(document))
            for key, earlier, turns, snippet, document in rows
        }

    def items_with_documents(self) -> set[str]:
        return set(self.with_documents().values_list("key", flat=True))

    def with_documents(self) -> QuerySet[StudyItem]:
        has_one = ~Q(snippet="")
        if self._study.on_prompts:
            has_one |= Q(document__isnull=False)
        return self._study.shown_items.filter(has_one)
