"""Lists of user turns, to be played through systems as whole conversations."""

from pathlib import Path

from django.db import transaction

from evalsite.corpora import store
from evalsite.corpora.models import Corpus, Unit
from evalsite.corpora.transcripts import USER
from generation.corpora.records import Dialogue, Turn
from generation.errors import InputError
from generation.tables import Row, checked_name
from generation.tables.roles import rows_by_role
from generation.tables.rows import turn_number

MAX_TURNS = 100
ALIASES = {
    "item": ("id", "script", "conversation"),
    "text": ("context", "question", "message", "user"),
    "turn": (),
    "document": (),
    "note": (),
}


@transaction.atomic
def import_scripts(name: str, path: Path, encoding: str | None = None) -> Corpus:
    if Corpus.objects.filter(name=name).exists():
        raise InputError(f'A corpus is already called "{name}". Choose another name.')
    scripts = _read(path, encoding)
    corpus = store.create_corpus(name, unit=Unit.CONVERSATION)
    store.store_dialogues(
        corpus,
        (
            Dialogue(
                key,
                tuple(Turn(USER, row["text"]) for row in rows),
                _first(rows, "document"),
                "test",
                "next",
            )
            for key, rows in scripts.items()
        ),
    )
    for key, rows in scripts.items():
        if note := _first(rows, "note"):
            corpus.items.filter(key=key).update(note=note)
    return corpus


def _first(rows: list[Row], column: str) -> str:
    return next(filter(None, (row[column] for row in rows)), "")


def _read(path: Path, encoding: str | None) -> dict[str, list[Row]]:
    scripts: dict[str, list[Row]] = {}
    for row in rows_by_role(path, ALIASES, ("item", "text"), "item and text", encoding):
        checked_name(row["text"], "text", row.place, limit=50_000)
        rows = scripts.setdefault(checked_name(row["item"], "item", row.place), [])
        rows.append(row)
        if len(rows) > MAX_TURNS:
            raise InputError(f"{row.place}: a script may have at most {MAX_TURNS} turns.")
    if not scripts:
        raise InputError(f"{path}: has a header but no turns.")
    return {
        key: sorted(rows, key=turn_number) if "turn" in rows[0].cells else rows
        for key, rows in scripts.items()
    }
