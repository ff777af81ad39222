"""Responses made elsewhere, into the database and out again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Case, Count, When

from evalsite.corpora import store
from evalsite.corpora.contexts import format_context, parse_context
from evalsite.corpora.models import Corpus, Item, Unit
from evalsite.systems.models import HUMAN, Response, System
from evalsite.systems.outputs_file import Outputs
from generation.catalog import ARCHITECTURES
from generation.corpora.records import Dialogue
from generation.errors import InputError


@dataclass
class OutputsSummary:
    corpus: str
    systems: list[str]
    items: int
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    ignored_columns: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        listed = ", ".join(self.ignored_columns)
        return [f"These columns were not taken for systems: {listed}."] if listed else []


def get_systems(corpus: Corpus, names: Sequence[str]) -> list[System]:
    known = systems_by_name(corpus)
    for name in names:
        if name.casefold() not in known:
            others = ", ".join(sorted(system.name for system in known.values()))
            raise InputError(f'"{corpus}" has no system called "{name}". It has: {others}.')
    return [known[name.casefold()] for name in names]


def systems_by_name(corpus: Corpus) -> dict[str, System]:
    """Letter case never tells two systems apart, so the keys are case-folded."""
    return {system.name.casefold(): system for system in corpus.systems.all()}


@transaction.atomic
def import_outputs(corpus_name: str, outputs: Outputs, replace: bool = False) -> OutputsSummary:
    corpus = Corpus.objects.filter(name=corpus_name).first()
    if corpus is None and not outputs.has_contexts:
        raise InputError(
            f'No corpus is called "{corpus_name}". To create it, add a "context" column.'
        )
    unit = Unit.CONVERSATION if outputs.whole_conversations else Unit.REPLY
    corpus = corpus or store.create_corpus(corpus_name, unit=unit)
    if corpus.unit != unit:
        raise InputError(
            f'A response in "{corpus}" is a {corpus.unit}, and in this file a {unit}. '
            "Import into a new corpus."
        )
    item_ids = _resolve_items(corpus, outputs)
    noted = (Item(pk=item_ids[key], note=note) for key, note in outputs.notes.items())
    Item.objects.bulk_update(noted, ["note"], 200)
    systems = _resolve_systems(corpus, outputs)
    summary = OutputsSummary(corpus.name, [s.name for s in systems.values()], len(outputs.places))
    summary.ignored_columns = outputs.ignored_columns

    rows = Response.objects.filter(system__in=systems.values())
    stored = {(i, s): text for i, s, text in rows.values_list("item_id", "system_id", "text")}
    changes = []
    for (item, name), text in outputs.responses.items():
        system = systems[name]
        old = stored.get((item_ids[item], system.pk))
        if old is not None and old.split() == text.split():
            summary.unchanged += 1
            continue
        if system.kind != System.Kind.IMPORTED:
            origin = "the corpus's own replies" if name.casefold() == HUMAN else "run here"
            raise InputError(
                f'{outputs.places[item]}: the system "{name}" is {origin}, and its response to '
                f'"{item}" can\'t be set from a file. Give your system another name.'
            )
        if old is None:
            summary.added += 1
        elif replace:
            summary.replaced += 1
        else:
            raise InputError(
                f'{outputs.places[item]}: {name} already has another response to "{item}". '
                "Add --replace to overwrite it; launched studies keep what they showed."
            )
        changes.append(Response(system=system, item_id=item_ids[item], text=text))
    Response.objects.bulk_create(
        changes,
        store.BATCH_SIZE,
        update_conflicts=True,
        update_fields=["text"],
        unique_fields=["system", "item"],
    )
    return summary


def _resolve_systems(corpus: Corpus, outputs: Outputs) -> dict[str, System]:
    known = systems_by_name(corpus)
    return {
        name: known.get(name.casefold())
        or corpus.systems.create(name=_spelling(name), kind=System.Kind.IMPORTED)
        for name in dict.fromkeys(name for _, name in outputs.responses)
    }


def _spelling(name: str) -> str:
    """Drafts may already name a trainable system, in lower case."""
    return name.casefold() if name.casefold() in ARCHITECTURES else name


def _resolve_items(corpus: Corpus, outputs: Outputs) -> dict[str, int]:
    """Item ids by key, after adding the items that are new."""
    ids = dict(corpus.items.values_list("key", "pk"))
    if outputs.contexts:
        for item in corpus.items.select_related("dialogue").iterator(store.BATCH_SIZE):
            if item.key in outputs.contexts:
                _check_context(item, outputs)

    dialogues, scripts = [], outputs.scripts() if outputs.whole_conversations else {}
    for key, place in outputs.places.items():
        if key in ids:
            continue
        if corpus.digest or not outputs.has_contexts:
            raise InputError(
                f'{place}: "{corpus}" has no test item "{key}". export_items lists its items.'
            )
        turns = parse_context(outputs.contexts.get(key, ""), place)
        if outputs.whole_conversations:  # the user's side, which further systems can be asked
            turns = scripts.get(key, ())
        if not turns:
            raise InputError(f'{place}: item "{key}" has no context.')
        dialogues.append(Dialogue(key, turns, outputs.documents.get(key, ""), "test", "next"))
    store.store_dialogues(corpus, dialogues)
    return dict(corpus.items.values_list("key", "pk"))


def _check_context(item: Item, outputs: Outputs) -> None:
    """Two files that both number their items from 1 must not be taken for the same items."""
    place = outputs.places[item.key]
    given = parse_context(outputs.contexts[item.key], place)
    known = parse_context(format_context(item.history()), place)
    # Either may be only the end of the conversation.
    latest = zip(reversed(given), reversed(known), strict=False)
    document = outputs.documents.get(item.key, "").split()
    for column, differs in (
        ("context", not given or any(a.text.split() != b.text.split() for a, b in latest)),
        ("document", document and document != item.prompt().document.split()),
    ):
        if differs:
            raise InputError(
                f'{place}: "{item.corpus}" has an item "{item.key}" with another {column}. '
                "Rename the item, or import into a new corpus."
            )


def shortfalls(system: System) -> list[str]:
    """What went wrong with a model's responses, in words."""
    words = {"refusal": "refusals", "empty": "empty", "cut_off": "cut off at max_new_tokens"}
    flaws = system.responses.exclude(flaw="").values_list("flaw").annotate(Count("pk"))
    found = [f"Responses by {system} that are {words[flaw]}: {count:,}." for flaw, count in flaws]
    for cause, count in system.failures.values_list("cause").annotate(Count("pk"))[:10]:
        found.append(
            f"Items that {system} failed on, which the next run retries: {count:,} ({cause})"
        )
    return found


def response_rows(systems: Sequence[System]) -> Iterator[tuple[str, str, str]]:
    # Sorted here: each database has its own idea of alphabetical order.
    by_name = sorted(systems, key=lambda system: system.name)
    order = Case(
        *(When(system=system, then=rank) for rank, system in enumerate(by_name)), default=0
    )
    rows = Response.objects.filter(system__in=systems).order_by("item__rank", order)
    return rows.values_list("item__key", "system__name", "text").iterator(store.BATCH_SIZE)


def item_rows(corpus: Corpus, limit: int | None = None) -> Iterator[tuple[str, str, str]]:
    items = corpus.items.select_related("dialogue__document").order_by("rank")[:limit]
    for item in items.iterator(store.BATCH_SIZE):
        yield item.key, format_context(item.history()), item.prompt().document
