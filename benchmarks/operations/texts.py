"""Make up prompts and replies, short or long. The same arguments always give the same texts."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, product

from benchmarks.operations.workloads import Texts
from benchmarks.rating.long_replies import markdown_pairs

WORDS_A_REPLY = {"short": 17, "long": 850}  # of prose; the long ones come to about 4.8 KB
_MARKDOWN_BODIES = 250

_FUNCTION_WORDS = (
    "the of and to a in is that it for you with as on this are be or can by not have but from "
    "they which at an will their if more when was there also has each some these than other"
)
_SYLLABLES = ("ba", "con", "del", "fi", "gor", "lu", "mer", "no", "pra", "ri", "sol", "tem", "ven")
_ENDINGS = ("t", "ts", "ted", "ting")
_VOCABULARY = _FUNCTION_WORDS.split() + [
    "".join(parts) for length in (2, 3) for parts in product(*[_SYLLABLES] * length, _ENDINGS)
]
# Words repeat by Zipf's law, as in English. Repeats are what makes aligning two texts costly.
_CUMULATIVE_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))


def prose(rng: random.Random, words: int) -> str:
    """Return one line that the metrics take for English."""
    return " ".join(rng.choices(_VOCABULARY, cum_weights=_CUMULATIVE_WEIGHTS, k=words))


def prompt_and_replies(numbers: range, texts: Texts) -> Iterator[tuple[int, str, str, str]]:
    """Yield each number with a prompt and two replies. No two texts are the same."""
    rng = random.Random(numbers.start)

    def sentence(number: int) -> str:
        return f"On {number}, {prose(rng, rng.randint(8, 22))}."

    def reply(number: int) -> str:
        if texts == "short":
            return sentence(number)
        return f"{sentence(number)}\n\n{rng.choice(_markdown_bodies())}".strip()

    for number in numbers:
        yield number, sentence(number), reply(number), reply(number)


@cache
def _markdown_bodies() -> list[str]:
    """Long replies share these after their first sentence, since making each anew is slow."""
    return [pair[side] for pair in markdown_pairs(_MARKDOWN_BODIES) for side in "ab"]
