"""Automatic metrics for a corpus's systems, laid out as in Table 2 of Qin et al. (2019)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from evalsite.corpora.models import Item
from evalsite.corpora.store import batches
from evalsite.formats.errors import InputError
from evalsite.reports.cells import Table, label, number
from evalsite.systems.coverage import shared_items
from evalsite.systems.models import System
from generation.metrics.scoring import Options, Scorer, Scores

COLUMNS = {  # each metric's key: (its heading, its number format)
    "nist4": ("NIST", ".3f"),
    "bleu4": ("BLEU", ".2%"),
    "meteor": ("METEOR", ".2%"),
    "grounding_precision": ("Precision", ".2%"),
    "grounding_recall": ("Recall", ".2%"),
    "grounding_f1": ("F1", ".2%"),
    "entropy4": ("Entropy-4", ".3f"),
    "distinct1": ("Distinct-1", ".3f"),
    "distinct2": ("Distinct-2", ".3f"),
    "length": ("Length", ".1f"),
}
_ITEMS_AT_ONCE = 500  # Django fetches their dialogues with a query that SQLite refuses at 1,000.


def score_systems(systems: Sequence[System], limit: int, options: Options) -> dict[str, Scores]:
    """Score each system on the first `limit` items that all of them answered, keyed by name."""
    wanted = shared_items(systems).prefetch_related("dialogue__document")[:limit]
    items = list(wanted.iterator(_ITEMS_AT_ONCE))
    if not items:
        raise InputError("These systems have no item that they all answered. Choose fewer systems.")
    # A corpus may withhold some references. Skip those items, unless that would leave none.
    items = [item for item in items if item.references()] or items
    placeholders = any(system.config.get("replace_unknown_words") for system in systems)
    replies = {system: _replies(system, items) for system in systems}
    references = [item.references() for item in items]
    options = replace(options, placeholders=placeholders)
    options = options.for_texts([*replies.values(), chain.from_iterable(references)])
    scorer = Scorer.cleaning([item.prompt() for item in items], references, options)
    # Without separate references, the human reply is itself the reference and would score
    # perfectly, so it gets only the metrics that need no reference.
    held_out = all(item.dialogue.references for item in items)
    return {
        system.name: scorer.score(
            [options.clean(reply) for reply in replies[system]],
            against_references=held_out or system.kind != System.Kind.HUMAN,
        )
        for system in systems
    }


def _replies(system: System, items: Sequence[Item]) -> list[str]:
    by_item: dict[int, str] = {}
    for some in batches(items, _ITEMS_AT_ONCE):
        by_item.update(system.responses.filter(item__in=some).values_list("item_id", "text"))
    return [by_item[item.pk] for item in items]


def metrics_table(scores: Mapping[str, Scores]) -> Table:
    """Lay out scores with a row for each system and a column for each metric that any has."""
    present = [key for key in COLUMNS if any(key in own.values for own in scores.values())]
    headings = {key: heading for key, (heading, _) in COLUMNS.items()}
    patterns = {key: pattern for key, (_, pattern) in COLUMNS.items()}
    rows = [
        [
            label(name),
            *(number(own.values.get(key), patterns[key], own.ci.get(key)) for key in present),
        ]
        for name, own in scores.items()
    ]
    # Systems can differ in a signature, as when only one writes long replies, so each is given.
    notes = [
        f"{headings[key]}: {signature}."
        for key in ("nist4", "bleu4", "meteor", "grounding_f1")
        for signature in dict.fromkeys(own.signatures.get(key) for own in scores.values())
        if signature
    ]
    notes += dict.fromkeys(note for own in scores.values() for note in own.notes)
    items = next(iter(scores.values())).items
    caption = f"On {items:,} items, with 95% bootstrap intervals over them."
    if "grounding_f1" in present:
        caption += " Precision, recall and F1 are of grounding in the document."
    header = ["System", *(headings[key] for key in present)]
    return Table("metrics", "Automatic metrics", header, rows, caption, notes)
