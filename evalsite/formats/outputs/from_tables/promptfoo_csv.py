"""Read promptfoo's CSV: the variables, and then a column `[provider] template` for each system.

Older versions put the verdict and its reason round each reply. Newer ones give them columns.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from evalsite.formats.corpora.records import Turn
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Entry, metadata_from, reply_from
from evalsite.formats.outputs.from_tables.headings import PROMPTS
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.layouts import promptfoo
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables import Row, column_name

# Newer files repeat these columns after each system's own.
REPEATED = ("reasoning", "status", "score", "named_scores", "grader_reason", "comment")

_HEADING = re.compile(r"\[([^\]]+)\][ _](.+)", re.DOTALL)
_VERDICT = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \([-\d.]+(?:,[^\n]*)?\)(?:\n\n|$)| |$)")
_REASON = re.compile(r"(?:^|\n\n)(?:Pass|Fail) Reason: ")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# A label that starts with a file's name or is cut short, or a template with logic or messages.
_NOT_THE_PROMPT = re.compile(r"^\S+\.\w{2,5}:|\.\.\.$|\{[{%#]|^\[\s*\{")


@dataclass
class _Run:
    """The columns of one provider with one prompt template."""

    column: str
    provider: str
    label: str
    beside: dict[str, str] = field(default_factory=dict)  # its own columns, by name in REPEATED


def recognise(columns: set[str]) -> bool:
    return any(map(_HEADING.fullmatch, columns))


def is_results(headings: dict[str, str], rows: Rows) -> bool:
    """Tell promptfoo's file from a table whose headings merely have brackets."""
    runs = [column for column in headings if _HEADING.fullmatch(column)]
    if not runs:
        return False
    has_verdicts = any(_VERDICT.match(row[run]) for row in rows for run in runs)
    has_templates = any(map(_PLACEHOLDER.search, runs))
    return has_verdicts or has_templates or "grader_reason" in headings


def read(headings: dict[str, str], rows: Rows, source: Source) -> Iterator[Entry]:
    variables = {}
    runs: list[_Run] = []
    for column, heading in headings.items():
        if match := _HEADING.fullmatch(heading):
            runs.append(_Run(column, match[1], match[2]))
        elif runs:
            runs[-1].beside[column.partition("#")[0]] = column
        else:
            variables[column] = heading
    labels = list(dict.fromkeys(run.label for run in runs))
    shown = _variable_to_show(variables, labels, source)
    entries = (_entry(row, run, variables, shown, labels, source) for row in rows for run in runs)
    yield from promptfoo.without_repeats(entries, source)


def _variable_to_show(variables: dict[str, str], labels: list[str], source: Source) -> str:
    """Return the variable that stands for the prompt, or nothing if templates can be filled in."""
    if chosen := source.chosen("prompt", variables):
        return chosen[0]
    if all(_can_be_filled(label, variables) for label in labels):
        if len(labels) > 1:
            source.warn(promptfoo.SEVERAL_TEMPLATES)
        return ""
    inputs = [column for column in variables if column != "description"]
    if len(labels) == len(inputs) == 1 and inputs[0] in PROMPTS:
        source.warn(
            f"{source.file.name} doesn't hold the prompts as they were sent, so raters see "
            f'"{variables[inputs[0]]}". promptfoo\'s JSON results hold them.'
        )
        return inputs[0]
    raise InputError(
        f"{source.file.name}: promptfoo's CSV doesn't hold these prompts as they were sent. Import "
        "its JSON results, or name the variable that raters should see with --column "
        f"prompt=VARIABLE. It has: {', '.join(variables.values())}."
    )


def _can_be_filled(label: str, variables: dict[str, str]) -> bool:
    """Tell whether a label is a whole template, which the variables turn into the sent prompt."""
    names = {column_name(name) for name in _PLACEHOLDER.findall(label)}
    is_plain = not _NOT_THE_PROMPT.search(_PLACEHOLDER.sub("x", label))
    return bool(names) and names <= variables.keys() and is_plain


def _entry(
    row: Row, run: _Run, variables: dict[str, str], shown: str, labels: list[str], source: Source
) -> Entry:
    entry = Entry(row.place, system=run.provider)
    if shown:
        entry.system = promptfoo.system_name(run.provider, run.label, labels)
        prompt = row[shown]
    else:
        prompt = _PLACEHOLDER.sub(lambda match: row[column_name(match[1])], run.label)
    entry.messages = (Turn("user", prompt),)
    entry.metadata = metadata_from(
        {heading: row[column] for column, heading in variables.items() if column != shown}
    )
    text = _reply_text(row, run)
    entry.failed = text is None
    if text is not None:
        has_column = "reasoning" in run.beside
        reasoning = row[run.beside["reasoning"]] if has_column else ""
        entry.replies = (reply_from(text, source.outputs, reasoning, has_column),)
    return entry


def _reply_text(row: Row, run: _Run) -> str | None:
    """Return the reply without the verdict round it, or None if the request failed."""
    cell = row[run.column]
    if "status" in run.beside:
        return cell if row[run.beside["status"]].strip() in ("PASS", "FAIL") else None
    verdict = _VERDICT.match(cell)
    if not verdict:
        return cell or None
    if verdict[1] == "ERROR":
        return None
    text = cell[verdict.end() :]
    if reasons := list(_REASON.finditer(text)):
        text = text[: reasons[-1].start()]
    if verdict[1] == "FAIL" and "\n---\n" in text:
        raise InputError(
            f'{row.place}: promptfoo may have put its reason before the "---" in this failed '
            "reply, so the reply can't be told from it. Import promptfoo's JSON results."
        )
    return text
