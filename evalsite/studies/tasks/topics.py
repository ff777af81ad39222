"""Choose what the raters of a live study are given to talk about."""

from collections.abc import Iterator

from evalsite.corpora.models import Item
from evalsite.corpora.store import paged
from evalsite.studies.models import Study
from evalsite.studies.tasks.context import Context, Material
from generation.text.documents import text_to_read

PASSAGE_WORDS = 300  # The system is given only the passage that the rater sees.


def topics(study: Study) -> Iterator[Material]:
    """Yield the study's own topics or, if it lists none, those of its corpus."""
    if study.topics:
        for number, topic in enumerate(study.topics, 1):
            yield Material(f"topic-{number}", Context(note=topic), {})
    else:
        yield from _corpus_topics(study)


def _corpus_topics(study: Study) -> Iterator[Material]:
    """Yield each item's passage and note or, if it has neither, its opening turn, but no repeat."""
    seen = set()
    items = Item.objects.filter(corpus=study.corpus_id).select_related("dialogue__document")
    for item in paged(items, by="rank"):
        prompt = item.prompt()
        passage = text_to_read(prompt.document, prompt.anchor, PASSAGE_WORDS)
        note = item.note
        if not note and not passage:
            note = f"Talk about this: {prompt.history[0]}"
        fingerprint = hash((passage, note))
        if fingerprint not in seen:
            seen.add(fingerprint)
            yield Material(item.key, Context(snippet=passage, note=note), {}, item.metadata)
