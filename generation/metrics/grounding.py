"""How much of a response comes from the document and not from the conversation.

The authors released no scorer. `tokens` follows the paper's text; `stem_sets` is a reading with
which others have come closer to its figures.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from nltk.stem.porter import PorterStemmer
from stop_words import get_stop_words

from generation.metrics.cleaning import clean
from generation.metrics.corpus_metric import CorpusMetric, ratio

Variant = Literal["tokens", "stem_sets"]
Texts = Sequence[str]

_stem = lru_cache(maxsize=2**16)(PorterStemmer().stem)


def default_stop_words() -> set[str]:
    """The `stop-words` package's English list, split as cleaning splits text, and punctuation."""
    words = {token for word in get_stop_words("english") for token in clean(word).split()}
    return words | {*"():,.!?\"'", "..", "..."}


def grounding(
    responses: Texts, documents: Texts, histories: Texts, stop: Collection[str], variant: Variant
) -> dict[str, CorpusMetric]:
    count = _token_counts if variant == "tokens" else _stem_counts
    # [items, 3]: matches, and the sizes of response and document
    statistics = np.array(list(count(responses, documents, histories, stop)), dtype=np.float64)
    signature = f"variant:{variant}|stopwords:{len(stop)}"
    return {
        "precision": CorpusMetric(statistics, lambda t: ratio(t[0], t[1]), signature),
        "recall": CorpusMetric(statistics, lambda t: ratio(t[0], t[2]), signature),
        "f1": CorpusMetric(statistics, lambda t: ratio(2 * t[0], t[1] + t[2]), signature),
    }


def _token_counts(
    responses: Texts, documents: Texts, histories: Texts, stop: Collection[str]
) -> Iterator[tuple[int, int, int]]:
    for texts in zip(responses, documents, histories, strict=True):
        response, document, history = ([w for w in text.split() if w not in stop] for text in texts)
        news = set(document) - set(history)
        yield sum(word in news for word in response), len(response), len(document)


def _stem_counts(
    responses: Texts, documents: Texts, histories: Texts, stop: Collection[str]
) -> Iterator[tuple[int, int, int]]:
    seen = set()
    for text, document_text, history_text in zip(responses, documents, histories, strict=True):
        if text in seen:
            yield 0, 0, 0
            continue
        seen.add(text)
        response = set(map(_stem, text.split()[:30]))
        document = {stem for stem in map(_stem, document_text.split()[:500]) if stem not in stop}
        history = set(map(_stem, history_text.split()[-30:]))
        yield len(response & document - history), len(response), len(document)
