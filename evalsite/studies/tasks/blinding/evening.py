"""Decide whether a study evens out its replies' style, and apply that on the way to a rater.

The models trained here write lower-case tokens, which would tell raters which reply is theirs.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from evalsite.corpora.models import Unit
from evalsite.formats.transcripts import SYSTEM, format_transcript, parse_transcript, system_turns
from evalsite.studies.models import Study
from evalsite.studies.tasks.blinding.plain_style import SPLIT_BY_TOKENISER, in_plain_style
from evalsite.studies.tasks.blinding.verbatim import INLINE, lines_of
from generation.text.tokens import plain_words

REPLIES_SAMPLED = 1000
REPLIES_REMEMBERED = 2048
# A tokeniser leaves no mark on a reply without punctuation, so not every reply need show one.
LEAST_SHARE_SPLIT = 0.2
SPLIT_FOR_EACH_JOINED = 3

# This matches a full stop or comma straight after a word, where a tokeniser would put a space.
_LEFT_JOINED = re.compile(r"[^\W\d_]{2}[.,](?!\S)")
# A reply without this has no sign of a tokeniser. Looking for it costs far less than telling a
# reply's prose from its code.
_MAY_BE_SPLIT = re.compile(r" (?:[.,]|n't|' ?(?:s|t|m|d|re|ve|ll)\b)")

_remembered_style = lru_cache(REPLIES_REMEMBERED)(in_plain_style)


def should_normalise(study: Study, responses_by_system: Iterable[Iterable[str]]) -> bool:
    """Tell whether to even out the style of a study's replies.

    Unless the researcher has decided, that is done only if a system was trained here or writes
    tokenised text.
    """
    if study.normalise != Study.Normalise.AUTO:
        return study.normalise == Study.Normalise.ALWAYS
    if any(record["kind"] == "trained" for record in study.provenance.values()):
        return True
    for responses in responses_by_system:
        replies = list(islice(responses, REPLIES_SAMPLED))
        if study.unit != Unit.REPLY:
            replies = [said for transcript in replies for said in system_turns(transcript)]
        if is_tokenised(replies):
            return True
    return False


def is_tokenised(replies: Collection[str]) -> bool:
    """Tell whether a system's replies plainly came through a tokeniser.

    The sign is a space before a full stop, a comma or the ending of a contraction. Lower case is
    no sign, and nor is a space before ? or !, since people write that way too.
    """
    fewest = max(1, LEAST_SHARE_SPLIT * sum(bool(reply.strip()) for reply in replies))
    if sum(bool(_MAY_BE_SPLIT.search(reply)) for reply in replies) < fewest:
        return False
    split = joined = 0  # the replies that are spaced like a tokeniser's, and like a person's
    for reply in replies:
        prose_lines = [line for line, is_verbatim in lines_of(reply) if not is_verbatim]
        prose = INLINE.sub("x", "".join(prose_lines))
        gaps = len(SPLIT_BY_TOKENISER.findall(prose))
        joins = len(_LEFT_JOINED.findall(prose))
        if gaps > joins:
            split += 1
        elif joins:
            joined += 1
    return split >= max(fewest, SPLIT_FOR_EACH_JOINED * joined)


def as_shown(study: Study, response: str) -> str:
    """Return a response as raters see it. In a conversation, only the system's turns change."""
    if study.unit == Unit.REPLY or not study.normalised:
        return reply_as_shown(study, response)
    return format_transcript(
        replace(turn, text=reply_as_shown(study, turn.text)) if turn.speaker == SYSTEM else turn
        for turn in parse_transcript(response)
    )


def reply_as_shown(study: Study, reply: str) -> str:
    """Return a single reply as raters see it."""
    return _remembered_style(reply, study.language) if study.normalised else reply


def look_identical(study: Study, first: str, second: str) -> bool:
    """Tell whether raters would see no difference between two responses."""
    if first.strip() == second.strip():
        return True
    # Evening out keeps every letter and digit, and comparing those is far quicker.
    if not study.normalised or "".join(plain_words(first)) != "".join(plain_words(second)):
        return False
    return as_shown(study, first).strip() == as_shown(study, second).strip()
