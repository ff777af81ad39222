"""On whitespace tokens, pooled over the test set. Both grow or shrink with its size."""

import math
from collections import Counter
from collections.abc import Sequence

from generation.metrics.corpus_metric import ratio


def _ngrams(responses: Sequence[str], order: int) -> Counter[tuple[str, ...]]:
    tokenised = (response.split() for response in responses)
    return Counter(tuple(t[i : i + order]) for t in tokenised for i in range(len(t) - order + 1))


def entropy(responses: Sequence[str], order: int) -> float:
    counts = _ngrams(responses, order)
    total = counts.total()
    return sum(count / total * math.log(total / count) for count in counts.values())


def distinct(responses: Sequence[str], order: int) -> float:
    counts = _ngrams(responses, order)
    return ratio(len(counts), counts.total())
