"""How close a reply is to its document: the example weight of `cmr+w`."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

ORDERS = (1, 2, 3, 4)
MOST_WORDS_COUNTED = 16_000_000  # bounds the memory; the paper's documents give 14 million

Tokens = Sequence[str]
Scorer = Callable[[Tokens], float]  # of replies to one document


def _ngrams(tokens: Tokens, order: int) -> Iterable[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(order)), strict=False)


class NistCloseness:
    """Information-weighted n-gram precision. NIST's length penalty is left out, since a document
    is far longer than any reply."""

    def __init__(self, training_documents: Iterable[Tokens]) -> None:
        # Hashes in arrays: tuples in a Counter would take gigabytes for the paper's corpus.
        seen = [array("q") for _ in ORDERS]
        for document in training_documents:
            for order, hashes in zip(ORDERS, seen, strict=True):
                hashes.extend(map(hash, _ngrams(document, order)))
            if len(seen[0]) >= MOST_WORDS_COUNTED:
                break
        self._words = len(seen[0])
        self._repeated = []
        while seen:
            keys, counts = np.unique(np.frombuffer(seen.pop(0), np.int64), return_counts=True)
            # An n-gram that isn't listed occurred once. The last key is there to end every search.
            last = np.iinfo(np.int64).max
            self._repeated.append(
                (np.append(keys[counts > 1], last), np.append(counts[counts > 1], 1))
            )

    def against(self, document: Tokens) -> Scorer:
        information: dict[tuple[str, ...], float] = {}
        prefix_counts = np.full(len(document), self._words)
        for order, (keys, counts) in zip(ORDERS, self._repeated, strict=True):
            ngrams = list(_ngrams(document, order))
            hashes = np.fromiter(map(hash, ngrams), np.int64, len(ngrams))
            index = np.searchsorted(keys, hashes)
            own_counts = np.where(keys[index] == hashes, counts[index], 1)
            bits = np.log2(prefix_counts[: len(ngrams)] / own_counts)
            information.update(zip(ngrams, bits.tolist(), strict=True))
            prefix_counts = own_counts
        matches = _matcher(document)

        def score(reply: Tokens) -> float:
            return sum(
                count * information[ngram] / (len(reply) - len(ngram) + 1)
                for ngram, count in matches(reply).items()
            )

        return score


def _matcher(document: Tokens) -> Callable[[Tokens], dict[tuple[str, ...], int]]:
    """A reply's n-grams that are in the document, each at most as often as it is there."""
    available = Counter(ngram for order in ORDERS for ngram in _ngrams(document, order))

    def matches(reply: Tokens) -> dict[tuple[str, ...], int]:
        found = Counter(g for order in ORDERS for g in _ngrams(reply, order) if g in available)
        return {ngram: min(count, available[ngram]) for ngram, count in found.items()}

    return matches


def smoothed_precision(document: Tokens, geometric: bool) -> Scorer:
    """Add-one n-gram precisions out of 100: BLEU's geometric mean, or the plain mean that the
    authors' code calls NIST. Both rate a one-word reply highly."""
    matches = _matcher(document)

    def score(reply: Tokens) -> float:
        matched = Counter[int]()
        for ngram, count in matches(reply).items():
            matched[len(ngram)] += count
        precisions = [(matched[n] + 1) / (max(len(reply) - n + 1, 0) + 1) for n in ORDERS]
        return 100 * (math.prod(precisions) ** 0.25 if geometric else sum(precisions) / 4)

    return score
