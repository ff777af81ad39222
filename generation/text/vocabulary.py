from collections import Counter
from collections.abc import Iterable, Sequence

PAD, UNK, BOS, EOS = range(4)
# Upper case, which no token is, so that text can never be mistaken for one of them.
SPECIALS = ("<PAD>", "<UNK>", "<BOS>", "<EOS>")


class Vocabulary:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self._ids = {token: index for index, token in enumerate(tokens)}

    @classmethod
    def most_frequent(cls, counts: Counter[str], size: int) -> "Vocabulary":
        ranked = sorted(counts, key=lambda token: (-counts[token], token))
        return cls([*SPECIALS, *ranked][:size])

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[index] for index in ids]
