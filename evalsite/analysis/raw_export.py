"""Export judgments as they were given, a row for each rating, in a form that `analyze` reads."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from evalsite.analysis import export_columns, model_votes
from evalsite.analysis.dataset import Dataset
from evalsite.analysis.export_columns import (
    ABSOLUTE_MESSAGES,
    FORMAT_VERSION,
    LACKS_RATERS,
    PAIRWISE_MESSAGES,
    PLANNED_ALONE,
    VERDICT_COLUMNS,
    VOTES_OF_MODEL,
)
from evalsite.analysis.item_texts import (
    ChatMessage,
    ItemTexts,
    context_cell,
    context_messages,
    transcript_messages,
)
from evalsite.analysis.stored_texts import TEXTS_AT_ONCE, read_in_twos
from evalsite.corpora.store import batches
from evalsite.formats.csv_writing import Writable, write_csv
from evalsite.stats.ratings import Rating
from evalsite.studies.tasks.context import system_turns

# The columns that only one design has, and those that both have.
_PAIRWISE = ("system_a", "system_b", "rating", "shown_first", "response_a", "response_b")
_ABSOLUTE = ("system", "rating", "response")
_SHARED = ("seconds", "scale_min", "scale_max", "status", "interim", "format_version")


def write_judgments(
    file: Writable, dataset: Dataset, form: str, everything: bool = False, for_excel: bool = True
) -> None:
    """Write a dataset's counted ratings as CSV or, for any other `form`, as JSON Lines.

    `everything` adds the checks, the surplus, and the ratings of excluded raters. Without
    `for_excel`, a CSV file never has a byte-order mark.
    """
    pairwise = dataset.design == "pairwise"
    design_columns = _PAIRWISE if pairwise else _ABSOLUTE
    message_columns = {}
    if dataset.display.whole_conversations:
        message_columns = PAIRWISE_MESSAGES if pairwise else ABSOLUTE_MESSAGES
    columns = ["item", "rater", "criterion", *design_columns, *_SHARED, "context", *message_columns]
    if dataset.items_with_documents():
        columns.append("document")
    names = {name for metadata in dataset.metadata.values() for name in metadata}
    metadata_columns = export_columns.metadata_columns(names)

    def about_item(item: str, texts: ItemTexts) -> dict[str, Any]:
        metadata = dataset.metadata.get(item, {})
        cells = {column: metadata.get(name, "") for name, column in metadata_columns.items()}
        return cells | {"context": context_cell(texts.turns), "document": texts.document}

    def with_texts(records: list[dict[str, Any]]) -> Iterator[list[Any]]:
        """Yield the rows of a few records, whose texts are read together."""
        texts = dataset.texts_of({record["item"] for record in records})
        about = {item: about_item(item, own) for item, own in texts.items()}
        responses = read_in_twos((record["response_a"], record["response_b"]) for record in records)
        for record, (a, b) in zip(records, responses, strict=True):
            record |= about[record["item"]]
            record |= {"response": a, "response_a": a, "response_b": b}
            for column, source in message_columns.items():
                messages = _conversation(texts[record["item"]], record[source] or "")
                as_text = form == "csv"
                record[column] = json.dumps(messages, ensure_ascii=False) if as_text else messages
            yield [record[name] for name in columns]

    # New columns go last, so that a program that reads by position still finds the others.
    columns += [*metadata_columns.values(), *VERDICT_COLUMNS]
    if dataset.latest_try:
        columns.append(PLANNED_ALONE)
    if dataset.lacks_raters:
        columns.append(LACKS_RATERS)
    if model_votes.are_votes_of_a_model(dataset.notes):
        columns.append(VOTES_OF_MODEL)
    parts = batches(_records(dataset, everything), TEXTS_AT_ONCE)
    rows = chain.from_iterable(map(with_texts, parts))
    if form == "csv":
        write_csv(file, columns, rows, byte_order_mark=for_excel)
    else:
        for row in rows:
            file.write(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) + "\n")


def _conversation(texts: ItemTexts, transcript: str) -> list[ChatMessage]:
    """Return a transcript as chat messages, preceded by the item's system messages."""
    instructions = system_turns(texts.turns)
    return context_messages(instructions) + transcript_messages(transcript)


def _records(dataset: Dataset, everything: bool) -> Iterator[dict[str, Any]]:
    """Yield the cells of each rating to export, by column, before any text is read."""
    labelled = chain(
        ((row, "excluded" if row.rater in dataset.excluded else "counted") for row in dataset.rows),
        ((row, "surplus") for row in dataset.surplus),
        ((row, "check") for row in dataset.checks),
    )
    constants = {
        "interim": int(dataset.interim),
        "format_version": FORMAT_VERSION,
        LACKS_RATERS: 1,
        VOTES_OF_MODEL: model_votes.model_named_in(dataset.notes),
    }
    planned_alone = defaultdict(list)  # several ratings may be alike in all but their plans
    for row in dataset.latest_try:
        planned_alone[row._replace(planned=None)].append(row.planned)
    for row, status in labelled:
        if everything or status == "counted":
            answer = dataset.questions[row.criterion].export(row.value)
            sizes = planned_alone.get(row._replace(planned=None)) if planned_alone else None
            standing = {"status": status, PLANNED_ALONE: sizes.pop() if sizes else None}
            yield row._asdict() | constants | _derived_cells(row) | answer | standing


def _derived_cells(row: Rating) -> dict[str, object]:
    """Return the cells that don't hold a field of `Rating` as it is."""
    first = row.system_a if row.a_first else row.system_b
    return {
        "system": row.system_a,
        "shown_first": None if row.a_first is None else first,
        "by_hand": int(row.by_hand),
    }
