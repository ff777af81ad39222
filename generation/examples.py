"""Dialogues as token ids. Training and decoding share every limit and step through `Encoder`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from generation.config import Config
from generation.corpora.records import Dialogue, Prompt
from generation.text.closeness import NistCloseness, count_ngrams
from generation.text.documents import tokens_to_read
from generation.text.tokens import tokenize
from generation.text.vocabulary import EOS, Vocabulary

Ids = NDArray[np.int32]


@dataclass(slots=True)
class Example:
    history: Ids
    document: Ids
    response: Ids = field(default_factory=lambda: _ids([]))  # ends in EOS; empty when decoding
    closeness: float = 1.0


def _ids(values: Sequence[int]) -> Ids:
    return np.array(values, dtype=np.int32)


def build_vocabulary(training: Iterable[Dialogue], size: int) -> Vocabulary:
    """Every system counts the documents too, so that perplexities compare across systems."""
    counts: Counter[str] = Counter()
    documents = set()
    for dialogue in training:
        for turn in dialogue.turns:
            counts.update(tokenize(turn.text))
        documents.add(dialogue.document)
    for document in documents:
        counts.update(tokens_to_read(document, "", limit=len(document)))
    return Vocabulary.most_frequent(counts, size)


class Encoder:
    def __init__(self, vocabulary: Vocabulary, config: Config) -> None:
        self.vocabulary, self.config = vocabulary, config
        self._documents: dict[tuple[str, str], Ids] = {}

    def prompt(self, prompt: Prompt) -> Example:
        turns = [self._turn(text) for text in prompt.history[-self.config.history_tokens :]]
        return Example(self._history(turns), self._document(prompt.document, prompt.anchor))

    def examples(self, dialogues: Iterable[Dialogue]) -> list[Example]:
        examples = []
        for dialogue in dialogues:
            turns = [self._turn(turn.text) for turn in dialogue.turns]
            for position in dialogue.reply_positions():
                recent = turns[max(0, position - self.config.history_tokens) : position]
                document = self._document(dialogue.document, dialogue.turns[position].anchor)
                response = [*turns[position][:-1][: self.config.response_tokens], EOS]
                examples.append(Example(self._history(recent), document, _ids(response)))
        return examples

    def _turn(self, text: str) -> list[int]:
        return [*self.vocabulary.encode(tokenize(text)), EOS]

    def _history(self, turns: list[list[int]]) -> Ids:
        tokens = [token for turn in turns for token in turn]
        return _ids(tokens[-self.config.history_tokens :] or [EOS])

    def _document(self, document: str, anchor: str) -> Ids:
        """Examples on one passage share one array. A missing document reads as a lone EOS."""
        if (document, anchor) not in self._documents:
            tokens = tokens_to_read(document, anchor, self.config.document_tokens)
            self._documents[document, anchor] = _ids(self.vocabulary.encode(tokens) or [EOS])
        return self._documents[document, anchor]


def closeness_scores(dialogues: Sequence[Dialogue], config: Config) -> list[float]:
    """In the order of `Encoder.examples`. Scored on words, as two UNKs need not be one word."""
    replies: defaultdict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    turns = [(d.document, d.turns[i]) for d in dialogues for i in d.reply_positions()]
    for index, (document, turn) in enumerate(turns):
        replies[document, turn.anchor].append((index, turn.text))

    passages = {key: tokens_to_read(*key, config.document_tokens) for key in replies}
    nist = NistCloseness(passages.values())
    scores = [0.0] * len(turns)
    for key, passage in passages.items():
        ngrams = count_ngrams(passage)
        for index, text in replies[key]:
            scores[index] = nist.score(tokenize(text)[: config.response_tokens], ngrams)
    return scores
