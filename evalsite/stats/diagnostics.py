"""Signs that ratings reflect something other than the replies."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from evalsite.stats.influence import sum_by
from evalsite.stats.intervals import Bounds, Method
from evalsite.stats.means import Contrast, Mean, mean_intervals
from evalsite.stats.ratings import Floats, Ratings, group, split_by

MIN_SHARED_RATINGS = 5


@dataclass
class Lean:
    """In scale points; above zero favours the first, or the longer, reply."""

    ratings: int
    estimate: float
    ci: Bounds | None
    p: float | None
    note: str


@dataclass
class RaterProfile:
    rater: str
    judgments: int
    share: float
    median_seconds: float | None
    # Both compare the rater with the mean of the others who rated the same units.
    correlation: float | None
    mean_distance: float | None
    excluded: bool


def position_preference(ratings: Ratings, method: Method) -> Lean | None:
    return _pairwise_lean(ratings, ratings.side, method) if ratings.design == "pairwise" else None


def length_preference(ratings: Ratings, method: Method) -> Lean | None:
    """In an absolute design: replies longer than the median against the rest."""
    if ratings.design == "pairwise":
        return _pairwise_lean(ratings, np.sign(ratings.length), method)
    known = np.flatnonzero(~np.isnan(ratings.length))
    longer = ratings.length[known] > (np.median(ratings.length[known]) if len(known) else 0)
    if not longer.any():
        return None
    long, short = (Mean(r, ratings.value[r], ratings.step) for r in (known[longer], known[~longer]))
    return _lean(ratings, (long, short), ratings.scale.span, method)


def _pairwise_lean(ratings: Ratings, direction: Floats, method: Method) -> Lean | None:
    rows = np.flatnonzero(np.abs(direction) == 1)
    if not len(rows):
        return None
    towards = direction[rows] * (ratings.value[rows] - ratings.scale.midpoint)
    return _lean(ratings, (Mean(rows, towards, ratings.step),), ratings.scale.span / 2, method)


def _lean(ratings: Ratings, contrast: Contrast, reach: float, method: Method) -> Lean:
    interval = mean_intervals(ratings, [contrast], method)[0].within(-reach, reach)
    count = sum(len(mean.rows) for mean in contrast)
    return Lean(count, interval.estimate, interval.ci, interval.p, interval.note)


def profile_raters(ratings: Ratings, excluded: Collection[str]) -> list[RaterProfile]:
    if not ratings.has_raters:
        return []
    others = _mean_of_others(ratings)
    opens_judgment = np.zeros(len(ratings), dtype=bool)
    opens_judgment[np.unique(ratings.judgment, return_index=True)[1]] = True
    total = int(opens_judgment.sum())

    profiles = []
    for rater, rows in split_by(ratings.rater, np.arange(len(ratings))):
        seconds = ratings.seconds[rows[opens_judgment[rows]]]
        timed = seconds[~np.isnan(seconds)]
        shared = rows[~np.isnan(others[rows])]
        own, theirs = ratings.value[shared], others[shared]
        varies = len(shared) >= MIN_SHARED_RATINGS and np.ptp(own) > 0 and np.ptp(theirs) > 1e-9
        profiles.append(
            RaterProfile(
                rater=ratings.rater_names[rater],
                judgments=len(seconds),
                share=len(seconds) / total,
                median_seconds=float(np.median(timed)) if len(timed) else None,
                correlation=float(np.corrcoef(own, theirs)[0, 1]) if varies else None,
                mean_distance=float(np.abs(own - theirs).mean()) if len(shared) else None,
                excluded=ratings.rater_names[rater] in excluded,
            )
        )
    return profiles


def _mean_of_others(ratings: Ratings) -> Floats:
    """For each rating; NaN where nobody else rated its unit."""
    unit, own = ratings.unit, group(ratings.unit, ratings.rater)
    total = sum_by(unit, ratings.value)[unit] - sum_by(own, ratings.value)[own]
    count = np.bincount(unit)[unit] - np.bincount(own)[own]
    return np.asarray(total / np.where(count, count, np.nan))
