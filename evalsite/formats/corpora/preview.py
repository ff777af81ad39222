"""Show how a corpus would be read, from its first dialogues, before anything is stored."""

import os
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from evalsite.formats.corpora.options import CorpusOptions
from evalsite.formats.corpora.reading import read_corpus
from evalsite.formats.corpora.records import Dialogue, Findings, Reading
from evalsite.formats.errors import InputError

DIALOGUES_SHOWN = 5


@dataclass(frozen=True)
class CorpusPreview:
    """The start of a corpus. Files are named as from inside the folder that was given."""

    found: Findings
    dialogues: list[Dialogue]
    dropped: dict[str, int]  # how many were left out on the way, by reason
    problem: str  # why the reading stopped, or empty; `found` then has what it had learnt


def preview_corpus(
    path: Path, options: CorpusOptions | None = None, count: int = DIALOGUES_SHOWN
) -> CorpusPreview:
    """Read the first `count` dialogues of a file, folder or zip archive, and stop there.

    A mistake in the files or the options is returned and not raised, because the headings that were
    found let the user put it right. A fault further on shows only when the corpus is imported.
    """
    options = options or CorpusOptions()
    reading = Reading()
    dialogues = []
    problem = ""
    try:
        reading = options.start_reading()
        with closing(read_corpus(path, options.format, reading)) as found:
            for dialogue in found:
                dialogues.append(dialogue)
                if len(dialogues) >= count:
                    break
    except InputError as error:
        problem = str(error)
    findings = as_from_inside(reading.found, path)
    return CorpusPreview(findings, dialogues, dict(+reading.dropped), without_folder(problem, path))


def as_from_inside(found: Findings, path: Path) -> Findings:
    """Return the findings with their files named as from inside the folder that was given."""
    return replace(
        found,
        files=[without_folder(file, path) for file in found.files],
        splits={without_folder(file, path): split for file, split in found.splits.items()},
    )


def without_folder(text: str, path: Path) -> str:
    """Remove from a name or message the folder that holds a corpus, such as an upload's."""
    if path.is_dir():
        return text.removeprefix(f"{path}: ").replace(f"{path}{os.sep}", "")
    return text.replace(str(path), path.name)
