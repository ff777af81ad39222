"""A conversation held in one cell of a table."""

import re
from collections.abc import Sequence

from generation.corpora.jsonl import parse_turns
from generation.corpora.records import Turn
from generation.files import parse_json

_OPENS_JSON_LIST = re.compile(r'\[\s*[{"]')
_TURN_BREAK = re.compile(r"\n|(?:^START)? EOS ")
_LABELLED = re.compile(r"(\w[\w .'-]{0,29}):\s+(.+)")


def parse_context(cell: str, place: str) -> tuple[Turn, ...]:
    """A JSON list of turns, or a turn a line, each perhaps as `speaker: text`."""
    if _OPENS_JSON_LIST.match(cell) and cell.endswith("]"):
        return parse_turns(parse_json(cell, place), place)
    lines = [line.strip() for line in _TURN_BREAK.split(cell) if line.strip()]
    labelled = [match for line in lines if (match := _LABELLED.fullmatch(line))]
    # A lone "TIL: ..." is a sentence, not a speaker.
    if len(labelled) == len(lines) > 1:
        return tuple(Turn(match[1], match[2]) for match in labelled)
    return tuple(Turn("", line) for line in lines)


def format_context(turns: Sequence[Turn]) -> str:
    labels = len(turns) > 1 and all(turn.speaker for turn in turns)
    return "\n".join(
        (f"{turn.speaker}: " if labels else "") + " ".join(turn.text.split()) for turn in turns
    )
