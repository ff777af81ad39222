from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

PAD, UNK, BOS, EOS = range(4)
# Upper case, which no token is, so that text can never be mistaken for one of them.
SPECIALS = ("<PAD>", "<UNK>", "<BOS>", "<EOS>")


class Vocabulary:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self._ids = {token: index for index, token in enumerate(tokens)}

    @classmethod
    def most_frequent(cls, counts: Counter[str], size: int, coverage: float = 1.0) -> "Vocabulary":
        """At most `size` tokens, and no more than it takes to cover that share of the text."""
        ranked = sorted(counts, key=lambda token: (-counts[token], token))
        covered = list(accumulate(counts[token] for token in ranked))
        enough = bisect_left(covered, coverage * counts.total()) + 1
        return cls([*SPECIALS, *ranked[:enough]][:size])

    def __contains__(self, token: str) -> bool:
        return token in self._ids

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[index] for index in ids]
