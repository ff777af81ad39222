"""Export judgments as chosen and rejected responses, for direct preference optimisation (DPO)."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, takewhile
from statistics import fmean
from typing import Any, NamedTuple

from evalsite.analysis.dataset import Dataset
from evalsite.analysis.item_texts import (
    ChatMessage,
    ItemTexts,
    context_messages,
    transcript_messages,
)
from evalsite.analysis.stored_texts import TEXTS_AT_ONCE, read_in_twos
from evalsite.corpora.store import batches
from evalsite.formats.csv_writing import Writable
from evalsite.formats.errors import InputError
from evalsite.stats.ratings import Rating, Text

_SMALLEST_MARGIN = 1e-9  # a smaller margin is only rounding error, and counts as a tie


class _Preference(NamedTuple):
    """Two responses to an item, and how strongly raters preferred one of them."""

    item: str
    first: Text | None
    second: Text | None
    margin: float  # above zero if raters preferred the first


class _Pair(NamedTuple):
    prompt: list[ChatMessage]
    chosen: list[ChatMessage]
    rejected: list[ChatMessage]


@dataclass
class PairsWritten:
    """How many pairs were written and left out. As a string, it is a note for the user."""

    count: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    def __str__(self) -> str:
        reasons = [f"{reason}: {count:,}." for reason, count in self.left_out.items()]
        return " ".join([f"Pairs written: {self.count:,}.", *reasons])


def write_preference_pairs(file: Writable, dataset: Dataset, criterion: str = "") -> PairsWritten:
    """Write a line for each pair of responses that the counted ratings tell apart.

    Trainers want one type in a column. So `prompt`, `chosen` and `rejected` are texts if every
    prompt is one message and every response one reply, and otherwise they are lists of messages.
    """
    rows = _on_criterion(dataset.counted_rows(), criterion)
    if dataset.design == "pairwise":
        preferences = list(_pairwise_preferences(rows, dataset.scale.midpoint))
    else:
        preferences = list(_absolute_preferences(rows))
    # The pairs are made twice over, so that their texts needn't all be held.
    as_texts = all(
        len(messages) == 1
        for pair in _pairs(dataset, preferences)
        if isinstance(pair, _Pair)
        for messages in pair
    )
    written = PairsWritten()
    for pair in _pairs(dataset, preferences):
        if not isinstance(pair, _Pair):
            written.left_out[pair] += 1
            continue
        record: dict[str, Any] = pair._asdict()
        if as_texts:
            record = {key: messages[0]["content"] for key, messages in record.items()}
        file.write(json.dumps(record, ensure_ascii=False) + "\n")
        written.count += 1
    return written


def _on_criterion(rows: list[Rating], criterion: str) -> list[Rating]:
    """Return the ratings on a criterion, in any letter case, or all ratings if none is named."""
    chosen = [row for row in rows if criterion.casefold() in ("", row.criterion.casefold())]
    if rows and not chosen:
        known = ", ".join(dict.fromkeys(row.criterion for row in rows))
        raise InputError(f'No criterion is called "{criterion}". There are: {known}.')
    return chosen


def _pairwise_preferences(rows: list[Rating], midpoint: float) -> Iterator[_Preference]:
    """Yield a preference for each task, from the mean of its ratings.

    Ratings are grouped by the responses' texts too, since in a live study those differ by rater.
    """
    margins = defaultdict(list)
    for row in rows:
        sides = [(row.system_a, row.response_a), (row.system_b, row.response_b)]
        margin = row.value - midpoint
        if row.system_a > row.system_b:  # imported ratings may name a pair either way round
            sides.reverse()
            margin = -margin
        margins[row.item, sides[0], sides[1]].append(margin)
    for (item, (_, first), (_, second)), task_margins in margins.items():
        yield _Preference(item, first, second, fmean(task_margins))


def _absolute_preferences(rows: list[Rating]) -> Iterator[_Preference]:
    """Yield a preference for every two responses to an item, from their mean ratings."""
    ratings: defaultdict[str, defaultdict[tuple[str, Text | None], list[float]]]
    ratings = defaultdict(lambda: defaultdict(list))
    for row in rows:
        ratings[row.item][row.system_a, row.response_a].append(row.value)
    for item, by_response in ratings.items():
        means = [(text, fmean(values)) for (_, text), values in by_response.items()]
        for (first, first_mean), (second, second_mean) in combinations(means, 2):
            yield _Preference(item, first, second, first_mean - second_mean)


def _pairs(dataset: Dataset, preferences: list[_Preference]) -> Iterator[_Pair | str]:
    """Yield the training pair for each preference or, if there can be none, the reason why."""
    for part in batches(preferences, TEXTS_AT_ONCE):
        texts = dataset.texts_of({each.item for each in part})
        responses = read_in_twos((each.first, each.second) for each in part)
        for each, (first, second) in zip(part, responses, strict=True):
            yield _pair(dataset, texts[each.item], first, second, each.margin)


def _pair(
    dataset: Dataset, texts: ItemTexts, chosen: str | None, rejected: str | None, margin: float
) -> _Pair | str:
    """Make one of `_pairs`. The two responses change places if the margin is below zero."""
    if chosen is None or rejected is None:
        return "Left out because their texts aren't known"
    if chosen.strip() == rejected.strip():
        return "Left out because the responses are identical"
    if abs(margin) < _SMALLEST_MARGIN:
        return "Left out as ties"
    if margin < 0:
        chosen, rejected = rejected, chosen

    prompt = context_messages(texts.turns)
    if dataset.display.whole_conversations:
        winner, loser = transcript_messages(chosen), transcript_messages(rejected)
        opening = _shared_opening(winner, loser)
        prompt = [message for message in prompt if message["role"] == "system"] + opening
        winner, loser = winner[len(opening) :], loser[len(opening) :]
    else:
        winner = [{"role": "assistant", "content": chosen}]
        loser = [{"role": "assistant", "content": rejected}]
    if not (prompt and winner and loser) or prompt[-1]["role"] != "user":
        return "Left out because they answer no known, shared prompt"
    if texts.document:
        prompt = _with_document(prompt, texts.document)
    return _Pair(prompt, winner, loser)


def _shared_opening(first: list[ChatMessage], second: list[ChatMessage]) -> list[ChatMessage]:
    """Return the messages that two conversations have in common before they first differ."""
    alike = takewhile(lambda both: both[0] == both[1], zip(first, second, strict=False))
    return [message for message, _ in alike]


def _with_document(prompt: list[ChatMessage], document: str) -> list[ChatMessage]:
    """Put the document in the system message, of which chat templates allow only one."""
    if prompt[0]["role"] == "system":
        document = f"{prompt[0]['content']}\n\n{document}"
        prompt = prompt[1:]
    return [{"role": "system", "content": document}, *prompt]
