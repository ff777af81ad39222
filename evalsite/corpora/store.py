"""Dialogue records into the database, and back."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from django.core.exceptions import ValidationError
from django.db.models import Max

from evalsite.corpora.models import Corpus, Dialogue, Document, Item
from generation.corpora import records
from generation.errors import InputError
from generation.seeds import derive_seed

BATCH_SIZE = 2000


def get_corpus(name: str) -> Corpus:
    corpus = Corpus.objects.filter(name=name).first()
    if corpus is None:
        known = ", ".join(Corpus.objects.order_by("name").values_list("name", flat=True))
        hint = f"There are: {known}." if known else "Add one with import_corpus or import_outputs."
        raise InputError(f'No corpus is called "{name}". {hint}')
    return corpus


def create_corpus(name: str, description: str = "", digest: str = "") -> Corpus:
    corpus = Corpus(name=name, description=description, digest=digest)
    try:
        corpus.clean_fields()
    except ValidationError as error:
        raise InputError(
            f'"{name}" can\'t name a corpus. Use up to 100 letters, digits, - and _.'
        ) from error
    corpus.save()
    return corpus


def digest_of(dialogues: Sequence[records.Dialogue]) -> str:
    digest = hashlib.sha256()
    for dialogue in sorted(dialogues, key=lambda dialogue: dialogue.id):
        digest.update(json.dumps(dialogue.as_json()).encode())
    return digest.hexdigest()


def add_dialogues(corpus: Corpus, dialogues: Sequence[records.Dialogue]) -> list[Dialogue]:
    documents = {
        text: Document(corpus=corpus, text=text)
        for text in dict.fromkeys(dialogue.document for dialogue in dialogues)
        if text
    }
    Document.objects.bulk_create(documents.values(), BATCH_SIZE)
    rows = (
        Dialogue(
            corpus=corpus,
            key=dialogue.id,
            split=dialogue.split or "test",
            document=documents.get(dialogue.document),
            turns=[turn.as_json() for turn in dialogue.turns],
        )
        for dialogue in dialogues
    )
    return Dialogue.objects.bulk_create(rows, BATCH_SIZE)


def add_items(corpus: Corpus, by_dialogue: Sequence[Sequence[Item]]) -> list[Item]:
    """Rank at random, but so that a sample holds every dialogue once before it holds any twice."""
    ranked = sorted(
        (
            (lap, derive_seed("rank", item.key), item)
            for items in by_dialogue
            for lap, item in enumerate(sorted(items, key=lambda item: derive_seed("lap", item.key)))
        ),
        key=lambda entry: entry[:2],
    )
    taken = corpus.items.aggregate(last=Max("rank", default=0))["last"]
    for rank, (_, _, item) in enumerate(ranked, taken + 1):
        item.corpus, item.rank = corpus, rank
    return Item.objects.bulk_create((item for _, _, item in ranked), BATCH_SIZE)


def training_records(corpus: Corpus) -> Iterator[records.Dialogue]:
    """Read a page at a time: on SQLite, a connection with a cursor still open can't write."""
    rows = corpus.dialogues.exclude(split="test").select_related("document").order_by("pk")
    last = 0
    while page := list(rows.filter(pk__gt=last)[:BATCH_SIZE]):
        yield from (row.as_record() for row in page)
        last = page[-1].pk
