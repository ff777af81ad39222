"""Every column of the first paper's Table 2, for any number of systems on one test set."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from generation.corpora.records import Prompt
from generation.metrics import diversity
from generation.metrics.cleaning import clean
from generation.metrics.corpus_metric import CorpusMetric, ratio
from generation.metrics.grounding import Variant, default_stop_words, grounding
from generation.metrics.meteor import meteor, official_meteor
from generation.metrics.mteval import References
from generation.text.documents import has_tag, tokens_to_read

REPLICATES = 1000
DOCUMENT_TOKENS = 500  # what the paper's models read, whatever ours were set to


@dataclass
class Scores:
    items: int
    values: dict[str, float] = field(default_factory=dict)
    ci: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, metric: CorpusMetric) -> None:
        self.values[name], self.signatures[name] = metric.value, metric.signature
        self.ci[name] = metric.interval(REPLICATES, seed=0)

    def as_json(self) -> dict[str, Any]:
        return {**self.values, "items": self.items, "ci": self.ci, "signatures": self.signatures}


@dataclass(frozen=True)
class Options:
    variant: Variant = "tokens"
    stop_words: Collection[str] | None = None
    meteor_jar: Path | None = None
    placeholders: bool = False  # in cleaning


class Scorer:
    """Takes texts as they are. A metric whose inputs aren't given is left out."""

    def __init__(
        self,
        references: Sequence[Sequence[str]] | None,
        documents: Sequence[str] | None,
        histories: Sequence[str] | None,
        options: Options,
    ) -> None:
        self.references, self.documents, self.histories = references, documents, histories
        self.options = options
        self.counted = References(references) if references else None
        self.stop_words = default_stop_words() if options.stop_words is None else options.stop_words

    @classmethod
    def cleaning(
        cls, prompts: Sequence[Prompt], references: Sequence[Sequence[str]], options: Options
    ) -> "Scorer":
        """For raw texts. Pass its `score` responses that have been through `clean` too."""
        documents = [_passage(prompt.document, prompt.anchor) for prompt in prompts]
        return cls(
            [[clean(text, options.placeholders) for text in own] for own in references]
            if all(references)
            else None,
            documents if any(documents) else None,
            [" ".join(map(_cleaned_turn, prompt.history)) for prompt in prompts],
            options,
        )

    def score(self, responses: Sequence[str], against_references: bool = True) -> Scores:
        scores = Scores(len(responses))
        if self.references and self.counted and against_references:
            nist, bleu = self.counted.score(responses)
            scores.add("nist4", nist)
            scores.add("bleu4", bleu)
            if jar := self.options.meteor_jar:
                scores.values["meteor"] = official_meteor(jar, responses, self.references)
                scores.signatures["meteor"] = f"jar:{jar.name}|-l en -norm"
            else:
                scores.add("meteor", meteor(responses, self.references))
        if self.documents:
            histories = self.histories or [""] * len(responses)
            found = grounding(
                responses, self.documents, histories, self.stop_words, self.options.variant
            )
            for name, metric in found.items():
                scores.add(f"grounding_{name}", metric)

        pooled = {
            "entropy4": diversity.entropy(responses, 4),
            "distinct1": diversity.distinct(responses, 1),
            "distinct2": diversity.distinct(responses, 2),
        }
        scores.values |= pooled
        scores.signatures |= dict.fromkeys(pooled, f"tok:whitespace|items:{len(responses)}")
        lengths = np.array([(len(response.split()), 1.0) for response in responses])
        scores.add("length", CorpusMetric(lengths, lambda t: ratio(t[0], t[1]), "tok:whitespace"))
        return scores


_cleaned_turn = lru_cache(maxsize=2**14)(clean)


@lru_cache(maxsize=256)
def _passage(document: str, anchor: str) -> str:
    tokens = tokens_to_read(document, anchor, DOCUMENT_TOKENS)
    return clean(" ".join(token for token in tokens if not has_tag(token)))
