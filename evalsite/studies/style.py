"""Whether capitals and spacing would tell raters which system wrote a response."""

import re
from collections.abc import Collection

_SPACED_PUNCTUATION = re.compile(r"\w [.,?!](?:\s|$)")
_PUNCTUATION = re.compile(r"[.,?!]")


def styles_differ(responses_by_system: Collection[Collection[str]]) -> bool:
    return any(
        len({habit(texts) for texts in responses_by_system} - {None}) > 1
        for habit in (_writes_lower_case, _spaces_punctuation)
    )


def _writes_lower_case(texts: Collection[str]) -> bool | None:
    cased = [text for text in texts if text.lower() != text.upper()]
    return sum(text.islower() for text in cased) >= 0.95 * len(cased) if cased else None


def _spaces_punctuation(texts: Collection[str]) -> bool | None:
    punctuated = [text for text in texts if _PUNCTUATION.search(text)]
    spaced = sum(bool(_SPACED_PUNCTUATION.search(text)) for text in punctuated)
    return spaced > len(punctuated) / 2 if punctuated else None
