"""Preferences between systems in a pairwise design; scores and differences in an absolute one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evalsite.stats.intervals import Bounds, Interval, Method
from evalsite.stats.means import Contrast, Mean, mean_intervals
from evalsite.stats.power import FollowUp
from evalsite.stats.ratings import Floats, Ints, Ratings, count_groups, group, split_by


@dataclass
class Comparison:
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
    p_adjusted: float | None = None
    winner: str | None = None
    verdict: str = ""
    follow_up: FollowUp | None = None  # if the study can't tell
    basis: str = ""  # absolute designs: set if the systems weren't rated on the same items
    # Pairwise designs only.
    win: float | None = None
    tie: float | None = None
    loss: float | None = None
    win_ci: Bounds | None = None
    tie_ci: Bounds | None = None
    loss_ci: Bounds | None = None
    distribution: dict[str, float] | None = None  # share by rating


@dataclass
class Score:
    criterion: str
    system: str
    ratings: int
    mean: float
    ci: Bounds | None
    note: str
    distribution: dict[str, float]


def pair_preferences(ratings: Ratings, rows: Ints) -> Iterator[tuple[int, int, Ints, Floats]]:
    """For each pair: its systems, its rows, and how far each row favours the first system."""
    # The order that all of a pair's rows share, else the alphabet's.
    first = np.full(count_groups(ratings.pair), len(ratings.systems))
    np.minimum.at(first, ratings.pair, ratings.system_a)
    for pair, own in split_by(ratings.pair, rows):
        a = int(first[pair])
        b = int(ratings.system_a[own[0]] + ratings.system_b[own[0]]) - a
        lean = ratings.value[own] - ratings.scale.midpoint
        yield a, b, own, np.where(ratings.system_a[own] == a, lean, -lean)


def compare_pairs(ratings: Ratings, rows: Ints, criterion: str, method: Method) -> list[Comparison]:
    pairs = sorted(pair_preferences(ratings, rows), key=lambda pair: pair[:2])
    contrasts: list[Contrast] = []
    for _, _, own, lean in pairs:
        contrasts.append((Mean(own, lean, ratings.step),))
        contrasts += [
            (Mean(own, side.astype(float), 1.0),) for side in (lean > 0, lean == 0, lean < 0)
        ]
    intervals = iter(mean_intervals(ratings, contrasts, method))

    comparisons = []
    reach = ratings.scale.span / 2
    for a, b, own, lean in pairs:
        entry = _comparison(ratings, criterion, a, b, own, next(intervals).within(-reach, reach))
        win, tie, loss = (next(intervals).within(0, 1) for _ in range(3))
        entry.win, entry.tie, entry.loss = win.estimate, tie.estimate, loss.estimate
        entry.win_ci, entry.tie_ci, entry.loss_ci = win.ci, tie.ci, loss.ci
        entry.distribution = _distribution(lean + ratings.scale.midpoint)
        comparisons.append(entry)
    return comparisons


def system_means(ratings: Ratings, rows: Ints) -> dict[int, Mean]:
    return {system: _mean(ratings, own) for system, own in split_by(ratings.system_a, rows)}


def _mean(ratings: Ratings, rows: Ints) -> Mean:
    """Each criterion weighs the same, however many ratings it has."""
    return Mean(rows, ratings.value[rows], ratings.step, group(ratings.criterion[rows]))


def _like_with_like(ratings: Ratings, a: Mean, b: Mean) -> tuple[Mean, Mean, str] | None:
    """The two means over what both systems were rated on, and a remark if that isn't everything.

    Otherwise a system that was spared the hard items would look the better one.
    """
    criteria = len(ratings.criteria)
    units = [ratings.item[m.rows] * criteria + ratings.criterion[m.rows] for m in (a, b)]
    first, second = (
        np.bincount(u, minlength=len(ratings.item_names) * criteria) > 0 for u in units
    )
    if np.array_equal(first, second):
        return a, b, ""
    keep = first & second
    if 2 * keep.sum() >= min(first.sum(), second.sum()):
        basis = "on the items and criteria that both were rated on"
    else:
        basis = "on different items, since they share few or none"
        in_both = first.reshape(-1, criteria).any(axis=0) & second.reshape(-1, criteria).any(axis=0)
        keep = np.tile(in_both, len(ratings.item_names))
    if not keep.any():
        return None
    a, b = (
        m if keep[u].all() else _mean(ratings, m.rows[keep[u]])
        for m, u in zip((a, b), units, strict=True)
    )
    return a, b, basis


def score_systems(
    ratings: Ratings, rows: Ints, criterion: str, method: Method
) -> tuple[list[Score], list[Comparison]]:
    means = system_means(ratings, rows)
    pairs = {
        (a, b): sides
        for a, b in combinations(means, 2)
        if (sides := _like_with_like(ratings, means[a], means[b]))
    }
    contrasts: list[Contrast] = [(mean,) for mean in means.values()]
    contrasts += [(first, second) for first, second, _ in pairs.values()]
    intervals = iter(mean_intervals(ratings, contrasts, method))

    scale, scores, comparisons = ratings.scale, [], []
    criteria = len(np.unique(ratings.criterion[rows]))
    for system, mean in means.items():
        interval = next(intervals).within(scale.low, scale.high)
        # A total of only some of the criteria wouldn't compare with the others.
        if len(np.unique(ratings.criterion[mean.rows])) == criteria:
            name, shares = ratings.systems[system], _distribution(mean.values)
            figures = interval.estimate, interval.ci, interval.note
            scores.append(Score(criterion, name, len(mean.rows), *figures, shares))
    for (a, b), (first, second, basis) in pairs.items():
        both = np.concatenate([first.rows, second.rows])
        interval = next(intervals).within(-scale.span, scale.span)
        comparisons.append(
            replace(_comparison(ratings, criterion, a, b, both, interval), basis=basis)
        )
    return scores, comparisons


def _comparison(
    ratings: Ratings, criterion: str, a: int, b: int, rows: Ints, interval: Interval
) -> Comparison:
    return Comparison(
        criterion=criterion,
        system_a=ratings.systems[a],
        system_b=ratings.systems[b],
        ratings=len(rows),
        items=int(np.count_nonzero(np.bincount(ratings.item[rows]))),
        raters=int(np.count_nonzero(np.bincount(ratings.rater[rows]))) * ratings.has_raters,
        difference=interval.estimate,
        ci=interval.ci,
        p=interval.p,
        se=interval.se,
        df=interval.df,
        note=interval.note,
    )


def _distribution(values: Floats) -> dict[str, float]:
    levels, counts = np.unique(values, return_counts=True)
    return {f"{level:g}": int(n) / len(values) for level, n in zip(levels, counts, strict=True)}
