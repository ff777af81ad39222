"""Whether capitals and spacing would tell raters which system wrote a response."""

import re
from collections.abc import Collection

# How much more often one system may show a habit than another before raters could learn it.
TELLING_GAP = 0.4

_SPACED_PUNCTUATION = re.compile(r"\w [.,?!](?:\s|$)")
_PUNCTUATION = re.compile(r"[.,?!]")


def styles_differ(responses_by_system: Collection[Collection[str]]) -> bool:
    for habit in (_lower_case_rate, _spaced_punctuation_rate):
        rates = [rate for texts in responses_by_system if (rate := habit(texts)) is not None]
        if rates and max(rates) - min(rates) >= TELLING_GAP:
            return True
    return False


def _lower_case_rate(texts: Collection[str]) -> float | None:
    cased = [text for text in texts if text.lower() != text.upper()]
    return sum(text.islower() for text in cased) / len(cased) if cased else None


def _spaced_punctuation_rate(texts: Collection[str]) -> float | None:
    punctuated = [text for text in texts if _PUNCTUATION.search(text)]
    spaced = sum(bool(_SPACED_PUNCTUATION.search(text)) for text in punctuated)
    return spaced / len(punctuated) if punctuated else None
