"""Compute METEOR 1.5 for English with exact and stem matching, or run the official jar."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evalsite.formats.errors import InputError
from generation.metrics.alignment import Match, align, count_chunks
from generation.metrics.corpus_metric import CorpusMetric, Statistics, ratio

ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75  # METEOR's parameters for English

# English tokens with a relative frequency above about 1e-3.
FUNCTION_WORDS = frozenset(
    """the , . to of and a in that for " is on 's it with was as said at he by be from have has are
    his but an this not i will ) ( who they their had we which were been more or s its would about
    new one after you : also up when there than $ all out her people she year two - can if last
    first over other into some what so -- no time years could ? 't '""".split()  # noqa: SIM905
)

_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\.{2,}|(?<=[^\W\d_])'[^\W\d_]+|[^\W_]+|\S")
_HYPHEN = re.compile(r"(?<=\w)-(?=\w)")


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(_HYPHEN.sub(" ", text.lower()))


def _word_weight(word: str) -> float:
    return 1 - DELTA if word in FUNCTION_WORDS else DELTA


def _statistics(
    hypothesis: list[str], reference: list[str], matches: Sequence[Match]
) -> Statistics:
    """Return the six numbers that METEOR's score is made from.

    They are the hypothesis's weighted matches and weighted length, the same two for the reference,
    the number of chunks and the number of matched words.
    """
    chunks = count_chunks(matches)
    whole_sentence = chunks == 1 and len(matches) == len(hypothesis) == len(reference)
    return np.array(
        [
            sum(weight * _word_weight(hypothesis[i]) for i, _, weight in matches),
            sum(map(_word_weight, hypothesis)),
            sum(weight * _word_weight(reference[j]) for _, j, weight in matches),
            sum(map(_word_weight, reference)),
            0 if whole_sentence else chunks,
            len(matches),
        ]
    )


def _score(totals: Statistics) -> float:
    in_hypothesis, hypothesis_length, in_reference, reference_length, chunks, matches = totals
    precision = ratio(in_hypothesis, hypothesis_length)
    recall = ratio(in_reference, reference_length)
    fragmentation = ratio(chunks, matches)
    mean = ratio(precision * recall, ALPHA * precision + (1 - ALPHA) * recall)
    return float(mean * (1 - GAMMA * fragmentation**BETA))


def meteor(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> CorpusMetric:
    """Return the built-in METEOR, with each hypothesis scored against its best reference."""
    rows = []
    any_in_one_pass = False
    for text, own in zip(hypotheses, references, strict=True):
        tokens = tokenize(text)
        candidates = []
        for reference in map(tokenize, dict.fromkeys(own)):
            matches, in_one_pass = align(tokens, reference)
            candidates.append(_statistics(tokens, reference, matches))
            any_in_one_pass |= in_one_pass
        rows.append(max(candidates, key=_score))
    signature = f"nrefs:{max(map(len, references))}|version:1.5|match:exact+stem|built-in"
    if any_in_one_pass:
        signature += "|long:one-pass"
    return CorpusMetric(np.array(rows), _score, signature)


def official_meteor(
    jar: Path, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> float:
    """Run the official METEOR jar, and return its final score."""
    most_references = max(map(len, references))
    # The jar wants the same number of references for every item. Repeating one changes no score.
    padded = [
        own[min(index, len(own) - 1)] for own in references for index in range(most_references)
    ]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "hypotheses"), Path(folder, "references")]
        for file, lines in zip(files, (hypotheses, padded), strict=True):
            file.write_text("".join(" ".join(line.split()) + "\n" for line in lines), "utf-8")
        options = ["-r", str(most_references), "-l", "en", "-norm"]
        try:
            result = subprocess.run(
                ["java", "-Xmx2G", "-jar", jar.resolve(), *files, *options],
                capture_output=True,
                text=True,
            )
        except FileNotFoundError as error:
            raise InputError("The METEOR jar needs Java, and `java` is not on PATH.") from error
    score = re.search(r"^Final score:\s+([\d.E-]+)", result.stdout, re.MULTILINE)
    if score is None:
        output = (result.stderr or result.stdout).strip()[-500:]
        raise InputError(f"{jar} gave no score. Its output ended with: {output}")
    return float(score[1])
