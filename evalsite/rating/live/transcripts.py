"""Read what was said in a live study, and make it a corpus that others can rate."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from evalsite.corpora.models import Corpus
from evalsite.formats.corpora.records import Turn
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Entry, Outputs
from evalsite.formats.transcripts import SYSTEM, USER, format_transcript, parse_transcript
from evalsite.raters.copies.recognising import TOPIC_KEY_LENGTH
from evalsite.raters.models import Pool
from evalsite.studies.models import Exchange, Study
from evalsite.systems.outputs import OutputsSummary, import_outputs
from evalsite.writes.changes import all_or_nothing


def as_turns(exchanges: Iterable[Exchange]) -> list[Turn]:
    """List a conversation's turns, without any reply that failed or hasn't been shown yet."""
    turns = []
    for exchange in exchanges:
        turns.append(Turn(USER, exchange.message))
        if exchange.seconds is not None and not exchange.failure:
            turns.append(Turn(SYSTEM, exchange.reply))
    return turns


def transcripts_of(study: Study) -> dict[int, tuple[str, str | None]]:
    """Return each assignment's transcripts with system A and, if there is one, system B."""
    sides = defaultdict(list)
    for exchange in Exchange.objects.filter(assignment__task__study=study).order_by("number"):
        sides[exchange.assignment_id, exchange.with_a].append(exchange)
    texts = {key: format_transcript(as_turns(exchanges)) for key, exchanges in sides.items()}
    return {pk: (texts.get((pk, True), ""), texts.get((pk, False))) for pk, _ in texts}


@all_or_nothing()
def collect_transcripts(study: Study, corpus_name: str) -> OutputsSummary:
    """Make a new corpus from the conversations of raters who aren't excluded.

    The systems' first conversations on a topic make one item, their second ones another, and so on.
    Erasure finds them again by those items' keys and their words (see `raters/copies/`).
    """
    # An erasure holds this lock too, so it can't miss a corpus that is being made.
    Pool.objects.select_for_update(no_key=True).get(pk=study.pool_id)
    if Corpus.objects.filter(name=corpus_name).exists():
        raise InputError(f'A corpus is already called "{corpus_name}". Choose another name.')
    outputs, held = Outputs(), Counter[tuple[int, str]]()
    transcripts = transcripts_of(study)
    counted = study.judgments.filter(assignment__participation__excluded=False).order_by("pk")
    for judgment in counted.select_related("assignment__task__item") if transcripts else ():
        task = judgment.assignment.task
        texts = transcripts.get(judgment.assignment_id, ("", None))
        for system, text in zip((task.system_a, task.system_b), texts, strict=True):
            if text:
                held[task.item_id, system] += 1
                key = f"{task.item.key[:TOPIC_KEY_LENGTH]}#{held[task.item_id, system]}"
                entry = Entry(str(study), key, system=system or "", is_prompt=False)
                entry.transcript = tuple(parse_transcript(text))
                entry.document, entry.note = task.item.snippet, task.item.note
                outputs.entries.append(entry)
    if not outputs.entries:
        raise InputError(f'"{study}" has no live conversation that was rated.')
    return import_outputs(corpus_name, outputs, project=study.project)
