"""Match a hypothesis's words to a reference's, for METEOR.

The best alignment covers most words, then has fewest chunks, and then has least distance between
matched words. Finding it is NP-hard, so it is searched for, as widely as the texts allow.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nltk.stem.snowball import EnglishStemmer

EXACT, STEM = 1.0, 0.6  # the weight of each kind of match
BEAM = 40  # how many partial alignments the beam search keeps
# The beam search tries every possible match on every partial alignment, and the possible matches
# grow with the square of the texts' length. Texts that have more than this are aligned in one pass.
MOST_MATCHES_SEARCHED = 100

Match = tuple[int, int, float]  # hypothesis index, reference index, weight

_stem = lru_cache(maxsize=2**16)(EnglishStemmer().stem)


class Alignment(NamedTuple):
    matches: Sequence[Match]  # in the order of the hypothesis
    in_one_pass: bool


def align(hypothesis: list[str], reference: list[str]) -> Alignment:
    stems, reference_stems = list(map(_stem, hypothesis)), list(map(_stem, reference))
    places = _places(reference_stems)
    options: list[Sequence[int]] = [places.get(stem, ()) for stem in stems]
    if sum(map(len, options)) <= MOST_MATCHES_SEARCHED:
        return Alignment(_beam_search(hypothesis, reference, options), in_one_pass=False)
    return Alignment(_one_pass(hypothesis, reference, stems, reference_stems), in_one_pass=True)


def count_chunks(matches: Sequence[Match]) -> int:
    """Count the runs of matches that are adjacent in both texts."""
    pairs = pairwise(matches)
    return len(matches) - sum(i + 1 == k and j + 1 == m for (i, j, _), (k, m, _) in pairs)


def _places(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for index, key in enumerate(keys):
        places[key].append(index)
    return places


def _beam_search(
    hypothesis: list[str], reference: list[str], options: list[Sequence[int]]
) -> Sequence[Match]:
    """Search for the best alignment, given the places that each word of the hypothesis can take."""
    # An alignment is minus its matches' total weight, its chunks, its distance, its matches and a
    # bit mask of the reference words that it has used. So the best sorts first.
    beam: list[tuple[float, int, int, tuple[Match, ...], int]] = [(0, 0, 0, (), 0)]
    for i, places in enumerate(options):
        if not places:
            continue
        extended = list(beam)
        for j in places:
            weight = EXACT if reference[j] == hypothesis[i] else STEM
            for uncovered, chunks, distance, matches, used in beam:
                if not used & (1 << j):
                    continues = bool(matches) and matches[-1][:2] == (i - 1, j - 1)
                    extended.append(
                        (
                            uncovered - weight,
                            chunks if continues else chunks + 1,
                            distance + abs(i - j),
                            (*matches, (i, j, weight)),
                            used | (1 << j),
                        )
                    )
        beam = sorted(extended)[:BEAM]
    return beam[0][3]


def _one_pass(
    hypothesis: list[str], reference: list[str], stems: list[str], reference_stems: list[str]
) -> list[Match]:
    """Match each word in turn, exactly if it can be, and otherwise by its stem."""
    is_free = [True] * len(reference)
    exact = _FreePlaces(reference, reference_stems, is_free)
    by_stem = _FreePlaces(reference_stems, reference_stems, is_free)
    matches = []
    last = None  # the place of the word before
    for i, next_stem in enumerate([*stems[1:], ""]):
        j, weight = exact.best(hypothesis[i], next_stem, i, last), EXACT
        if j is None:
            j, weight = by_stem.best(stems[i], next_stem, i, last), STEM
        if j is not None:
            is_free[j] = False
            matches.append((i, j, weight))
        last = j
    return matches


class _FreePlaces:
    """The places in a reference that no word has taken yet, by their words or by their stems."""

    def __init__(self, keys: list[str], stems: list[str], is_free: list[bool]) -> None:
        self.keys, self.is_free = keys, is_free
        self.alone = _places(keys)
        self.before_stem = _places(zip(keys, stems[1:], strict=False))

    def best(self, key: str, next_stem: str, i: int, last: int | None) -> int | None:
        """Choose the place that continues a chunk, or else starts one, or else is nearest to i."""
        if not (places := self.alone.get(key)):
            return None
        j = len(self.keys) if last is None else last + 1
        if j < len(self.keys) and self.is_free[j] and self.keys[j] == key:
            return j
        start = self._nearest(self.before_stem.get((key, next_stem), []), i, length=2)
        return self._nearest(places, i, length=1) if start is None else start

    def _nearest(self, places: list[int], i: int, length: int) -> int | None:
        """Return the place nearest to i that has `length` free words, and forget any taken ones."""
        while places:
            index = bisect_left(places, i)
            if index == len(places) or (index and i - places[index - 1] <= places[index] - i):
                index -= 1
            j = places[index]
            if self.is_free[j] and self.is_free[j + length - 1]:
                return j
            del places[index]
        return None
