"""Preferences between systems in a pairwise design; scores and differences in an absolute one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalsite.stats.early_looks import claimable_intervals
from evalsite.stats.intervals import ALPHA, Bounds, Interval, Method, in_batches
from evalsite.stats.means import Contrast, Mean
from evalsite.stats.power import FollowUp
from evalsite.stats.ratings import Floats, Ints, Ratings, count_groups, split_by

_NARROWED_ROWS_AT_ONCE = 8_000_000


@dataclass
class Recount:
    """How a comparison comes out under another condition, in which its winner must also win."""

    condition: str
    difference: float | None  # None if the comparison then has no ratings
    ci: Bounds | None
    p_adjusted: float | None
    winner: str | None


@dataclass
class Comparison:
    """How two systems compare on one criterion, or on the criteria pooled.

    `difference` is in scale points, and above zero it favours `system_a`. In a pairwise design it
    is the mean rating minus the scale's midpoint; in an absolute one, the difference between the
    systems' means. Where there is no interval, `note` says why. `ci` and `p` allow for looking
    early and for any enlargement, while `se` and `df` are those of the usual test.
    """

    criterion: str
    system_a: str
    system_b: str
    ratings: int
    items: int
    raters: int
    difference: float
    ci: Bounds | None
    p: float | None
    se: float | None
    df: float | None
    note: str
    collected: float = 1.0  # the share of its planned judgments that are in
    # `give_verdicts` fills in the next six.
    p_adjusted: float | None = None
    winner: str | None = None
    verdict: str = ""
    no_verdict: str = ""  # why it can't have a winner, whatever its p-value
    recounts: list[Recount] = field(default_factory=list)
    follow_up: FollowUp | None = None  # set if the study can't tell which is preferred
    basis: str = ""  # absolute designs: set if the systems weren't rated on the same items
    # Pairwise designs only: the shares of ratings that favour system_a, neither, and system_b.
    win: float | None = None
    tie: float | None = None
    loss: float | None = None
    win_ci: Bounds | None = None
    tie_ci: Bounds | None = None
    loss_ci: Bounds | None = None
    distribution: dict[str, float] | None = None  # each rating value's share

    @property
    def key(self) -> tuple[str, frozenset[str]]:
        """What identifies the comparison, in whichever order it has its systems."""
        return self.criterion, frozenset((self.system_a, self.system_b))

    @property
    def is_significant(self) -> bool:
        """Tell whether it has a winner, or would have one but for a recount."""
        return not self.no_verdict and self.p_adjusted is not None and self.p_adjusted < ALPHA

    @property
    def has_clear_lead_but_no_winner(self) -> bool:
        """Tell whether there is no winner although the interval leaves out zero."""
        return not self.winner and self.ci is not None and not self.ci[0] <= 0 <= self.ci[1]

    def opponent_of(self, system: str) -> str:
        return self.system_b if system == self.system_a else self.system_a

    def lead_of(self, system: str) -> float:
        """Return the difference as seen from one of the two systems."""
        return self.difference if system == self.system_a else -self.difference


@dataclass
class Score:
    """A system's mean rating in an absolute design, on one criterion or on the criteria pooled."""

    criterion: str
    system: str
    ratings: int
    mean: float
    ci: Bounds | None
    note: str
    distribution: dict[str, float]  # each rating value's share


@dataclass(frozen=True)
class Extent:
    """How many ratings something rests on, and which items and raters."""

    ratings: int
    items: NDArray[np.bool_]  # [items]
    raters: NDArray[np.bool_]  # [raters]

    @classmethod
    def of(cls, ratings: Ratings, rows: Ints) -> "Extent":
        items = _marked(ratings.item[rows], len(ratings.item_names))
        return cls(len(rows), items, _marked(ratings.rater[rows], len(ratings.rater_names)))

    def __add__(self, other: "Extent") -> "Extent":
        ratings = self.ratings + other.ratings
        return Extent(ratings, self.items | other.items, self.raters | other.raters)


def _marked(codes: Ints, size: int) -> NDArray[np.bool_]:
    marks = np.zeros(size, dtype=bool)
    marks[codes] = True
    return marks


def pair_preferences(ratings: Ratings, rows: Ints) -> Iterator[tuple[int, int, Ints, Floats]]:
    """Yield `(a, b, pair_rows, lean)` for each pair of systems that is rated in `rows`.

    `a` and `b` are the systems' codes. `lean` [pair_rows] is how far each of the pair's ratings
    lies from the scale's midpoint, with positive values in favour of `a`.
    """
    # A pair keeps its order of systems if all its ratings share that order. Otherwise the system
    # with the lower code, which is the earlier in the alphabet, comes first.
    first = np.full(count_groups(ratings.pair), len(ratings.systems))  # [pairs]
    np.minimum.at(first, ratings.pair, ratings.system_a)
    for pair, pair_rows in split_by(ratings.pair, rows):
        a = int(first[pair])
        row = pair_rows[0]
        b = int(ratings.system_b[row] if ratings.system_a[row] == a else ratings.system_a[row])
        lean = ratings.value[pair_rows] - ratings.scale.midpoint
        yield a, b, pair_rows, np.where(ratings.system_a[pair_rows] == a, lean, -lean)


def differences(ratings: Ratings, rows: Ints, criterion: str, method: Method) -> list[Comparison]:
    """Compare the systems in `rows` in either design, but give no shares and no scores."""
    if ratings.design == "pairwise":
        return compare_pairs(ratings, rows, criterion, method, with_shares=False)
    return score_systems(ratings, rows, criterion, method, with_scores=False)[1]


def compare_pairs(
    ratings: Ratings, rows: Ints, criterion: str, method: Method, with_shares: bool = True
) -> list[Comparison]:
    """Estimate each pair's mean preference and its shares of wins, ties and losses in `rows`."""
    pairs = sorted(pair_preferences(ratings, rows), key=lambda pair: pair[:2])
    collected = [ratings.collected(pair_rows) for _, _, pair_rows, _ in pairs]
    # Each pair has four contrasts: its mean preference, and its shares of wins, ties and losses.
    contrasts: list[Contrast] = []
    for _, _, pair_rows, lean in pairs:
        contrasts.append((Mean(pair_rows, lean, ratings.step),))
        if with_shares:
            outcomes = (lean > 0, lean == 0, lean < 0)
            contrasts += [(Mean(pair_rows, outcome, 1.0),) for outcome in outcomes]
    of_contrasts = np.repeat(collected, 4 if with_shares else 1).tolist()
    intervals = iter(claimable_intervals(ratings, contrasts, of_contrasts, method))

    comparisons = []
    limit = ratings.scale.span / 2
    for (a, b, pair_rows, lean), share in zip(pairs, collected, strict=True):
        interval = next(intervals).within(-limit, limit)
        entry = comparison_of(
            ratings, criterion, a, b, Extent.of(ratings, pair_rows), interval, share
        )
        if with_shares:
            win, tie, loss = (next(intervals).within(0, 1) for _ in range(3))
            entry.win, entry.tie, entry.loss = win.estimate, tie.estimate, loss.estimate
            entry.win_ci, entry.tie_ci, entry.loss_ci = win.ci, tie.ci, loss.ci
            entry.distribution = _distribution(lean + ratings.scale.midpoint)
        comparisons.append(entry)
    return comparisons


def system_means(ratings: Ratings, rows: Ints) -> dict[int, Mean]:
    """Return each system's mean over `rows` in an absolute design, keyed by the system's code."""
    return {
        system: _balanced_mean(ratings, own) for system, own in split_by(ratings.system_a, rows)
    }


def _balanced_mean(ratings: Ratings, rows: Ints) -> Mean:
    """Average ratings so that each criterion weighs the same, however many ratings it has."""
    return Mean(rows, ratings.value[rows], ratings.step, ratings.criterion[rows])


class _Side:
    """One system's mean in an absolute design, with what each of its comparisons needs to know."""

    def __init__(self, ratings: Ratings, mean: Mean) -> None:
        self.ratings, self.mean = ratings, mean

    def _keys(self) -> Ints:
        """Return each row's key, which stands for its item and its criterion."""
        ratings, rows = self.ratings, self.mean.rows
        return ratings.criterion[rows] * len(ratings.item_names) + ratings.item[rows]

    @cached_property
    def rated(self) -> NDArray[np.bool_]:
        """What the system was rated on, as [criteria, items]."""
        shape = len(self.ratings.criteria), len(self.ratings.item_names)
        return _marked(self._keys(), shape[0] * shape[1]).reshape(shape)

    @cached_property
    def criteria(self) -> NDArray[np.bool_]:
        """Marks the criteria that the system was rated on."""
        return np.asarray(self.rated.any(axis=1))

    @cached_property
    def collected(self) -> float:
        return self.ratings.collected(self.mean.rows)

    @cached_property
    def extent(self) -> Extent:
        return Extent.of(self.ratings, self.mean.rows)

    def narrowed(self, keep: NDArray[np.bool_]) -> "_Side":
        """Leave out the ratings that `keep` [criteria, items] doesn't mark."""
        if not (self.rated & ~keep).any():
            return self
        rows = self.mean.rows[keep.ravel()[self._keys()]]
        return _Side(self.ratings, _balanced_mean(self.ratings, rows))


class _Match(NamedTuple):
    """Two systems' codes, their means as they are compared, and the `Comparison.basis`."""

    a: int
    b: int
    first: _Side
    second: _Side
    basis: str


def _matches(sides: dict[int, _Side]) -> Iterator[_Match]:
    """Narrow every two systems' means to the items and criteria that both were rated on.

    Otherwise a system that was spared the hard items would look the better one. If that would keep
    under half of what the less-rated system was rated on, only the criteria are narrowed. Systems
    that share no criterion aren't compared.
    """
    for (a, first), (b, second) in combinations(sides.items(), 2):
        keep = first.rated & second.rated
        shared, *own = map(np.count_nonzero, (keep, first.rated, second.rated))
        if shared == max(own):
            yield _Match(a, b, first, second, "")
            continue
        if 2 * shared >= min(own):
            basis = "on the items and criteria that both were rated on"
        else:
            basis = "on different items, since they share few or none"
            keep[:] = (first.criteria & second.criteria)[:, None]
        if keep.any():
            yield _Match(a, b, first.narrowed(keep), second.narrowed(keep), basis)


def _sides(ratings: Ratings, rows: Ints) -> dict[int, _Side]:
    return {system: _Side(ratings, mean) for system, mean in system_means(ratings, rows).items()}


def score_systems(
    ratings: Ratings, rows: Ints, criterion: str, method: Method, with_scores: bool = True
) -> tuple[list[Score], list[Comparison]]:
    """Estimate each system's mean in an absolute design, and the difference between every two."""
    sides = _sides(ratings, rows)

    def narrowed_rows(match: _Match) -> int:
        pairs = ((match.first, match.a), (match.second, match.b))
        return sum(len(side.mean) for side, system in pairs if side is not sides[system])

    comparisons: list[Comparison] = []
    # Each narrowed mean has its own copy of its rows, so they can't all be held at once.
    for matches in in_batches(_matches(sides), narrowed_rows, _NARROWED_ROWS_AT_ONCE):
        comparisons += _compare_matches(ratings, matches, criterion, method)
    return _scores(ratings, sides, criterion, method) if with_scores else [], comparisons


def _scores(
    ratings: Ratings, sides: dict[int, _Side], criterion: str, method: Method
) -> list[Score]:
    in_use = np.any([side.criteria for side in sides.values()], axis=0)
    # A total of only some of the criteria wouldn't compare with the others.
    scored = {system: side for system, side in sides.items() if (side.criteria == in_use).all()}
    contrasts = [(side.mean,) for side in scored.values()]
    collected = [side.collected for side in scored.values()]
    intervals = claimable_intervals(ratings, contrasts, collected, method)
    return [
        Score(
            criterion=criterion,
            system=ratings.systems[system],
            ratings=len(side.mean),
            mean=interval.estimate,
            ci=interval.within(ratings.scale.low, ratings.scale.high).ci,
            note=interval.note,
            distribution=_distribution(ratings.value[side.mean.rows]),
        )
        for (system, side), interval in zip(scored.items(), intervals, strict=True)
    ]


def _compare_matches(
    ratings: Ratings, matches: list[_Match], criterion: str, method: Method
) -> Iterator[Comparison]:
    contrasts = [(match.first.mean, match.second.mean) for match in matches]
    # A difference is only as far on as the system that is further behind.
    collected = [min(match.first.collected, match.second.collected) for match in matches]
    intervals = claimable_intervals(ratings, contrasts, collected, method)
    span = ratings.scale.span
    for match, interval, share in zip(matches, intervals, collected, strict=True):
        extent = match.first.extent + match.second.extent
        entry = comparison_of(
            ratings, criterion, match.a, match.b, extent, interval.within(-span, span), share
        )
        entry.basis = match.basis
        yield entry


def contrasts_by_pair(ratings: Ratings, rows: Ints) -> dict[tuple[int, int], tuple[Contrast, str]]:
    """Return what each pair's difference in `rows` is, and its `basis`, by the systems' codes."""
    if ratings.design == "pairwise":
        return {
            (a, b): ((Mean(pair_rows, lean, ratings.step),), "")
            for a, b, pair_rows, lean in pair_preferences(ratings, rows)
        }
    return {
        (a, b): ((first.mean, second.mean), basis)
        for a, b, first, second, basis in _matches(_sides(ratings, rows))
    }


def comparison_of(
    ratings: Ratings,
    criterion: str,
    a: int,
    b: int,
    extent: Extent,
    interval: Interval,
    collected: float,
) -> Comparison:
    """Describe the comparison of systems `a` and `b`, with no verdict yet."""
    return Comparison(
        criterion=criterion,
        system_a=ratings.systems[a],
        system_b=ratings.systems[b],
        ratings=extent.ratings,
        items=int(np.count_nonzero(extent.items)),
        raters=int(np.count_nonzero(extent.raters)) if ratings.has_raters else 0,
        difference=interval.estimate,
        ci=interval.ci,
        p=interval.p,
        se=interval.se,
        df=interval.df,
        note=interval.note,
        collected=collected,
    )


def _distribution(values: Floats) -> dict[str, float]:
    """Return the share of each distinct value, keyed by the value as text."""
    levels, counts = np.unique(values, return_counts=True)
    shares = (counts / len(values)).tolist()
    return {f"{level:g}": share for level, share in zip(levels.tolist(), shares, strict=True)}
