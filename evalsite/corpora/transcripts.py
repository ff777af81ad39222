"""A whole conversation with one system, as the text of one response.

A turn starts a line with `User: ` or `System: `, and its further lines are indented.
"""

import re
from collections.abc import Iterable

from evalsite.corpora.contexts import parse_context
from generation.corpora.records import Turn
from generation.errors import InputError

USER, SYSTEM = "User", "System"

_PEOPLE = {"user", "human", "person", "customer", "me", "q", "question", "rater"}
_OWN_TURN = re.compile(rf"^({USER}|{SYSTEM}): ?(.*(?:\n  .*)*)", re.MULTILINE)
_LABEL = re.compile(r"^(\w[\w .+'/-]{0,39}):(?: +|$)", re.MULTILINE)


def format_transcript(turns: Iterable[Turn]) -> str:
    return "\n".join(f"{turn.speaker}: " + turn.text.replace("\n", "\n  ") for turn in turns)


def parse_transcript(text: str) -> list[Turn]:
    return [Turn(who, said.replace("\n  ", "\n")) for who, said in _OWN_TURN.findall(text)]


def system_turns(text: str) -> list[str]:
    return [turn.text for turn in parse_transcript(text) if turn.speaker == SYSTEM]


def read_transcript(cell: str, place: str) -> str:
    """From a cell as someone wrote it. Names go, as they could give the system away."""
    turns = _labelled_turns(cell) or list(parse_context(cell, place))
    speakers = list(dict.fromkeys(turn.speaker.casefold() for turn in turns))
    if len(speakers) == 3 and speakers[0] == "system":  # a chat log's hidden instructions
        turns, speakers = [t for t in turns if t.speaker.casefold() != "system"], speakers[1:]
    if len(turns) < 2 or len(speakers) > 2:
        raise InputError(f"{place}: a conversation needs two speakers, with a turn on each line.")
    # The person is the one called so or, failing that, the one who starts.
    person = next((name for name in speakers if name in _PEOPLE), speakers[0])
    by_person = [
        turn.speaker.casefold() == person if len(speakers) == 2 else index % 2 == 0
        for index, turn in enumerate(turns)
    ]
    return format_transcript(
        Turn(USER if own else SYSTEM, turn.text) for own, turn in zip(by_person, turns, strict=True)
    )


def _labelled_turns(cell: str) -> list[Turn]:
    """The first two labels name the speakers; any other line belongs to the turn above it."""
    labels = list(_LABEL.finditer(cell))
    names = list(dict.fromkeys(label[1].casefold() for label in labels))
    if not labels or labels[0].start() or len(names) < 2:
        return []
    names = names[: 3 if names[0] == "system" and "assistant" in names else 2]
    starts = [label for label in labels if label[1].casefold() in names]
    ends = [*(label.start() for label in starts[1:]), len(cell)]
    return [
        Turn(label[1], cell[label.end() : end].strip().replace("\n  ", "\n"))
        for label, end in zip(starts, ends, strict=True)
    ]
