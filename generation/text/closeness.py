"""How close a reply is to its document: the example weight of `cmr+w`."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

ORDERS = (1, 2, 3, 4)

Ngrams = Counter[tuple[str, ...]]


def count_ngrams(tokens: Sequence[str]) -> Ngrams:
    return Counter(tuple(tokens[i : i + n]) for n in ORDERS for i in range(len(tokens) - n + 1))


class NistCloseness:
    """Information-weighted n-gram precision. NIST's length penalty is left out, since a document
    is far longer than any reply."""

    def __init__(self, training_documents: Iterable[Sequence[str]]) -> None:
        self._counts: Ngrams = Counter()
        for document in training_documents:
            self._counts.update(count_ngrams(document))
            self._counts[()] += len(document)

    def score(self, reply: Sequence[str], document: Ngrams) -> float:
        return sum(
            matches * self._information(ngram) / (len(reply) - len(ngram) + 1)
            for ngram, matches in (count_ngrams(reply) & document).items()
        )

    def _information(self, ngram: tuple[str, ...]) -> float:
        return math.log2(self._counts[ngram[:-1]] / self._counts[ngram])
