"""Signs that ratings reflect something other than the replies."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from evalsite.stats.influence import sum_by
from evalsite.stats.intervals import Bounds, Method
from evalsite.stats.means import Contrast, Mean, mean_intervals
from evalsite.stats.ratings import Floats, Ints, Ratings, group

MIN_SHARED_RATINGS = 5  # with fewer, a rater's correlation with the others isn't given


@dataclass
class Lean:
    """How far the ratings favour the reply that is shown first, or the longer reply.

    The estimate is in scale points, and is above zero if that reply is favoured.
    """

    ratings: int
    estimate: float
    ci: Bounds | None
    p: float | None
    note: str


@dataclass
class RaterProfile:
    """How much one rater did, how quickly, and how closely they agree with the others."""

    rater: str
    judgments: int
    share: float  # of all judgments
    median_seconds: float | None
    # Pearson's correlation and the mean absolute difference both compare the rater with the mean
    # of the others who rated the same units.
    correlation: float | None
    mean_distance: float | None
    excluded: bool


def position_preference(ratings: Ratings, method: Method) -> Lean | None:
    """Estimate the mean preference for the reply shown first.

    Return None in an absolute design, or if no rating says which reply came first.
    """
    return _pairwise_lean(ratings, ratings.side, method) if ratings.design == "pairwise" else None


def length_preference(ratings: Ratings, method: Method) -> Lean | None:
    """Estimate the mean preference for the longer reply, or return None if none is longer.

    In an absolute design, this is the mean rating of the replies that are longer than the median,
    minus the mean rating of the rest.
    """
    if ratings.design == "pairwise":
        return _pairwise_lean(ratings, np.sign(ratings.length), method)
    known = np.flatnonzero(~np.isnan(ratings.length))
    if not len(known):
        return None
    longer = ratings.length[known] > np.median(ratings.length[known])
    if not longer.any():
        return None
    long, short = (
        Mean(rows, ratings.value[rows], ratings.step) for rows in (known[longer], known[~longer])
    )
    return _lean(ratings, (long, short), ratings.scale.span, method)


def _pairwise_lean(ratings: Ratings, direction: Floats, method: Method) -> Lean | None:
    """Estimate the mean preference for whichever reply `direction` [ratings] points to.

    A direction of 1 points to system_a's reply and -1 to system_b's. Ratings with 0 or NaN are left
    out.
    """
    rows = np.flatnonzero(np.abs(direction) == 1)
    if not len(rows):
        return None
    towards = direction[rows] * (ratings.value[rows] - ratings.scale.midpoint)
    return _lean(ratings, (Mean(rows, towards, ratings.step),), ratings.scale.span / 2, method)


def _lean(ratings: Ratings, contrast: Contrast, limit: float, method: Method) -> Lean:
    interval = mean_intervals(ratings, [contrast], method)[0].within(-limit, limit)
    count = sum(len(mean.rows) for mean in contrast)
    return Lean(count, interval.estimate, interval.ci, interval.p, interval.note)


def profile_raters(ratings: Ratings, excluded: Collection[str]) -> list[RaterProfile]:
    """Describe every rater, and mark those in `excluded`. Unnamed raters give an empty list."""
    if not ratings.has_raters:
        return []
    raters = len(ratings.rater_names)
    # Each judgment is counted, and timed, by its first rating.
    opening = np.flatnonzero(ratings.opens_judgment)
    judgments = np.bincount(ratings.rater[opening], minlength=raters)
    timed = opening[~np.isnan(ratings.seconds[opening])]
    medians = _medians(ratings.rater[timed], ratings.seconds[timed], raters)

    theirs = _mean_of_others(ratings)
    shared = ~np.isnan(theirs)
    rater, own, theirs = ratings.rater[shared], ratings.value[shared], theirs[shared]
    correlations = _correlations(rater, own, theirs, raters)
    distances = _means(rater, np.abs(own - theirs), raters)

    columns = map(_with_none, (medians, correlations, distances))
    return [
        RaterProfile(
            rater=name,
            judgments=count,
            share=count / len(opening),
            median_seconds=median,
            correlation=correlation,
            mean_distance=distance,
            excluded=name in excluded,
        )
        for name, count, median, correlation, distance in zip(
            ratings.rater_names, judgments.tolist(), *columns, strict=True
        )
    ]


def _with_none(figures: Floats) -> list[float | None]:
    return [None if math.isnan(figure) else figure for figure in figures.tolist()]


def _means(rater: Ints, values: Floats, raters: int) -> Floats:
    """Return the mean of each rater's values, or NaN for a rater who has none."""
    counts = np.bincount(rater, minlength=raters)
    return np.asarray(sum_by(rater, values, raters) / np.where(counts, counts, np.nan))


def _medians(rater: Ints, values: Floats, raters: int) -> Floats:
    """Return the median of each rater's values, or NaN for a rater who has none."""
    counts = np.bincount(rater, minlength=raters)
    starts, counted = (np.cumsum(counts) - counts)[counts > 0], counts[counts > 0]
    ordered = values[np.lexsort((values, rater))]
    medians = np.full(raters, np.nan)
    medians[counts > 0] = (
        ordered[starts + (counted - 1) // 2] + ordered[starts + counted // 2]
    ) / 2
    return medians


def _ranges(rater: Ints, values: Floats, raters: int) -> Floats:
    lowest, highest = np.full(raters, np.inf), np.full(raters, -np.inf)
    np.minimum.at(lowest, rater, values)
    np.maximum.at(highest, rater, values)
    return np.asarray(highest - lowest)


def _correlations(rater: Ints, own: Floats, theirs: Floats, raters: int) -> Floats:
    """Return each rater's Pearson correlation, or NaN if their values are too few or don't vary."""
    is_defined = (
        (np.bincount(rater, minlength=raters) >= MIN_SHARED_RATINGS)
        & (_ranges(rater, own, raters) > 0)
        & (_ranges(rater, theirs, raters) > 1e-9)
    )
    x, y = (values - _means(rater, values, raters)[rater] for values in (own, theirs))
    spread = np.sqrt(sum_by(rater, x * x, raters) * sum_by(rater, y * y, raters))
    correlations: Floats = sum_by(rater, x * y, raters) / np.where(is_defined, spread, np.nan)
    return correlations.clip(-1, 1)


def _mean_of_others(ratings: Ratings) -> Floats:
    """Return the other raters' mean on each rating's unit, or NaN if nobody else rated it."""
    unit = ratings.unit
    own = group(unit, ratings.rater)  # a rater may have answered a unit more than once
    total: Floats = sum_by(unit, ratings.value)[unit]
    total -= sum_by(own, ratings.value)[own]
    count = np.bincount(unit)[unit]
    count -= np.bincount(own)[own]
    total[count == 0] = np.nan
    total /= np.maximum(count, 1)
    return total
