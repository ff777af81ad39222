"""Take a person's conversations out of the corpora that were made from live studies.

An item of such a corpus has a conversation for each system, which may be different raters'. It also
has a *script*: the messages of one of those conversations, for further systems to answer.
"""

from collections import defaultdict
from collections.abc import Mapping

from django.db import connection

from evalsite.corpora.models import Item
from evalsite.formats.transcripts import USER, parse_transcript
from evalsite.raters.copies.recognising import OwnWords
from evalsite.systems.models import Failure, Job, Response
from evalsite.writes import bulk
from evalsite.writes.changes import step


def erase_from_corpora(derived: Mapping[int, OwnWords]) -> dict[int, set[str]]:
    """Erase the person's words from these items. Return the changed items' keys, by corpus id."""
    changed = defaultdict(set)
    for item in Item.objects.select_related("dialogue").in_bulk(list(derived)).values():
        words = derived[item.pk]
        if words.are_in_script(item.dialogue.turns) or _responses_to_erase(item, words):
            if item.corpus_id not in changed:
                _restart_decoding(item.corpus_id)
            changed[item.corpus_id].add(item.key)
            _erase_from_item(item, words)
    for corpus_id in changed:
        _close_gaps_in_ranks(corpus_id)
    return dict(changed)


def _responses_to_erase(item: Item, words: OwnWords) -> list[int]:
    texts = item.responses.values_list("pk", "text")
    return [pk for pk, text in texts if words.are_in_transcript(text)]


def _erase_from_item(item: Item, words: OwnWords) -> None:
    """Delete the person's conversations, and the item too if it has nobody else's."""
    Response.objects.filter(pk__in=_responses_to_erase(item, words)).delete()
    remaining = item.responses.order_by("pk").first()
    if remaining is None:
        item.dialogue.delete()
    elif words.are_in_script(item.dialogue.turns):
        Failure.objects.filter(item=item).delete()  # These hold half-played scripts.
        turns = parse_transcript(remaining.text)
        item.dialogue.turns = [turn.as_json() for turn in turns if turn.speaker == USER]
        item.dialogue.save(update_fields=["turns"])


def _restart_decoding(corpus_id: int) -> None:
    """Queue running jobs again, since they have read the old scripts and would store them."""
    running = Job.objects.filter(
        system__corpus=corpus_id, kind=Job.Kind.DECODE, state=Job.State.RUNNING
    )
    running.update(state=Job.State.QUEUED, announced_at=None)


def _close_gaps_in_ranks(corpus_id: int) -> None:
    """Number the items from 1 again, because a job for N items takes the ranks up to N."""
    items = Item.objects.filter(corpus=corpus_id)
    ranks = enumerate(list(items.order_by("rank").values_list("pk", "rank")), 1)
    moves = ((rank, pk) for rank, (pk, old_rank) in ranks if rank != old_rank)
    for batch in bulk.bounded_batches(moves):
        with step(), connection.cursor() as cursor:
            cursor.executemany("UPDATE corpora_item SET rank = %s WHERE id = %s", batch)
