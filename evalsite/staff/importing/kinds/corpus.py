"""Import a corpus of dialogues, to train on and to take test items from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from django import forms
from django.urls import reverse

from evalsite.accounts.models import Project
from evalsite.formats.corpora.options import ROLES, CorpusOptions, parse_splits
from evalsite.formats.corpora.preview import as_from_inside, preview_corpus
from evalsite.formats.corpora.reading import READERS
from evalsite.formats.corpora.records import SPLITS, Dialogue, Findings
from evalsite.formats.errors import InputError
from evalsite.formats.tables import column_name
from evalsite.formats.tables.column_matching import parse_choice
from evalsite.staff.importing.kinds.base import ImportForm, name_field
from evalsite.staff.importing.outputs import encoding_field, typed_columns_field
from evalsite.staff.importing.pending import PendingUpload
from evalsite.staff.importing.preview import (
    EXAMPLES_SHOWN,
    Example,
    Outcome,
    Preview,
    Stored,
    Subject,
    column,
)
from evalsite.studies.spec.fields import LinesField
from evalsite.systems.corpus_import import import_corpus
from generation.data.corpus_files import prepare_files
from generation.data.splits import PreparedCorpus

IGNORE = "ignore"
FILES_SHOWN = 100
TURNS_SHOWN = 8


class CorpusForm(ImportForm):
    title = "Corpus"
    introduction = (
        "A corpus is dialogues to train systems on and to take test items from. Choose tables, "
        "JSON, or the files of ShareGPT, DailyDialog, DSTC7, CMU_DoG, Ubuntu or OpenSubtitles. To "
        "keep a corpus's folders, choose a zip archive of it."
    )
    column_roles = {role: role for role in (*ROLES, IGNORE)}
    file_roles = {split: split for split in SPLITS}

    name = name_field("Name of the corpus")
    format = forms.ChoiceField(
        required=False,
        choices=[("", "(automatic)"), *((name, each.title) for name, each in READERS.items())],
    )
    key = forms.CharField(
        label="Path of the dialogues",
        max_length=500,
        required=False,
        help_text="Where JSON keeps them, such as data or data/*.",
    )
    seed = forms.IntegerField(
        min_value=0,
        required=False,
        help_text="For dividing a corpus that has no splits. The default is 0.",
    )
    column = typed_columns_field(
        "For keys that have no menu here. One on each line, such as text=utterance."
    )
    split = LinesField(
        1000,
        rows=2,
        label="Splits of files",
        required=False,
        help_text="For files that have no menu here. One on each line, such as test=held.jsonl.",
    )
    encoding = encoding_field()

    def read(self, upload: PendingUpload, preview: Preview) -> None:
        options = self._options()
        columns = dict.fromkeys(self._ignored_roles(upload.root, options), "")
        options = replace(options, columns={**options.columns, **columns})
        reading = options.start_reading()
        try:
            prepared = prepare_files(upload.root, options, reading)
        finally:
            found = as_from_inside(reading.found, upload.root)
            preview.layout = found.layout
            preview.columns = _columns(found)
            splits = islice(found.splits.items(), FILES_SHOWN)
            preview.files = [Subject(name, split or "") for name, split in splits]
        preview.outcome = _outcome(prepared)
        preview.store = lambda: _store(self.cleaned_data["name"], prepared, self.chosen_project())

    def _chosen_roles(self) -> list[tuple[str, str]]:
        """List each role and heading that was picked from a menu or typed."""
        choices = (*self.cleaned_data["role"], *self.cleaned_data["column"])
        return [parse_choice(choice, self.column_roles) for choice in choices]

    def _options(self) -> CorpusOptions:
        data = self.cleaned_data
        columns: dict[str, str] = {}
        for role, heading in self._chosen_roles():
            if role != IGNORE and columns.setdefault(role, heading) != heading:
                raise InputError(f'"{columns[role]}" and "{heading}" can\'t both be the {role}.')
        return CorpusOptions(
            format=data["format"] or None,
            encoding=data["encoding"] or None,
            columns=columns,
            key=data["key"],
            splits=parse_splits([*data["use"], *data["split"]]),
            seed=data["seed"] or 0,
        )

    def _ignored_roles(self, path: Path, options: CorpusOptions) -> list[str]:
        """List the roles that would go, by their headings, to columns that are to be ignored."""
        ignored = {column_name(name) for role, name in self._chosen_roles() if role == IGNORE}
        if not ignored:
            return []
        found = preview_corpus(path, options).found
        return [role for role, heading in found.columns.items() if column_name(heading) in ignored]


def _columns(found: Findings) -> list[Subject]:
    roles = {column_name(heading): role for role, heading in found.columns.items()}
    columns: dict[str, Subject] = {}
    for index, heading in enumerate(found.headings):
        if name := column_name(heading):
            cells = (row[index] for row in found.rows)
            columns.setdefault(name, column(heading, roles.get(name, ""), cells))
    return list(columns.values())


def _outcome(prepared: PreparedCorpus) -> Outcome:
    turns: Counter[str | None] = Counter()
    replies: Counter[str | None] = Counter()
    for dialogue in prepared.dialogues:
        turns[dialogue.split] += len(dialogue.turns)
        replies[dialogue.split] += len(dialogue.reply_positions())
    sizes = prepared.dialogues.sizes()
    warnings = [f"Left out: {count:,} {reason}." for reason, count in prepared.dropped.items()]
    if "test" not in sizes:
        warnings.append(
            "No dialogue is in the test split, so there is nothing for raters to judge."
        )
    if "train" not in sizes:
        warnings.append("No dialogue is in the train split, so nothing can be trained on it.")
    return Outcome(
        {"Dialogues": sum(sizes.values()), "Turns": turns.total(), "Replies": replies.total()},
        [f"Split by {prepared.split_by}."],
        warnings,
        headings=("Split", "Dialogues", "Turns", "Replies"),
        rows=[
            ([split], [f"{count:,}" for count in (sizes[split], turns[split], replies[split])])
            for split in SPLITS
            if split in sizes
        ],
        examples=first_dialogues(prepared.dialogues),
    )


def first_dialogues(dialogues: Iterable[Dialogue]) -> list[Example]:
    examples = []
    for dialogue in islice(dialogues, EXAMPLES_SHOWN):
        parts = [("Document", dialogue.document)] if dialogue.document else []
        for number, turn in enumerate(dialogue.turns[:TURNS_SHOWN], 1):
            parts.append((turn.speaker or f"Turn {number}", turn.text))
        examples.append(Example(dialogue.id, parts))
    return examples


def _store(name: str, prepared: PreparedCorpus, project: Project) -> Stored:
    summary = import_corpus(name, prepared, project=project)
    return Stored(reverse("corpora"), " ".join(str(summary).splitlines()))
