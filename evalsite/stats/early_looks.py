"""Tests and intervals that stay right however often the results are looked at.

The rule is to claim a difference only if the judgments still to come could hardly undo it
(stochastic curtailment; Lan, Simon and Halperin 1982). Here `collected` is the share of the planned
judgments that are in. When it is 1, every figure is the usual one.
"""

import math
from collections.abc import Sequence

from scipy import special

from evalsite.stats.intervals import ALPHA, Interval, Method
from evalsite.stats.means import Contrast, estimates_of, mean_intervals, with_stages_weighted
from evalsite.stats.ratings import Ratings

# What is still to come would have to go this many standard deviations the other way, which it does
# once in twenty times.
HARDLY = 1.645
_SMALLEST_TAIL = 1e-300


def normal_score(estimate: float, se: float, df: float) -> float:
    """Return the z, from 0 up, whose two-sided p-value is that of the usual t test."""
    tail = float(special.stdtr(df, -abs(estimate) / se))
    return -float(special.ndtri(max(tail, _SMALLEST_TAIL)))


def score_needed(collected: float, alpha: float = ALPHA) -> float:
    """Return the normal score above which a difference can be claimed, at the level `alpha`."""
    at_the_end = -float(special.ndtri(alpha / 2))
    return (at_the_end + HARDLY * math.sqrt(1 - collected)) / math.sqrt(collected)


def claimable(usual: Interval, collected: float) -> Interval:
    """Return the p-value and interval that can be claimed so far, in place of the usual ones.

    The interval holds the values that the test doesn't reject. Very early on, it has no ends.
    """
    if collected >= 1 or usual.se is None or usual.df is None:
        return usual
    score = normal_score(usual.estimate, usual.se, usual.df)
    safe_score = score * math.sqrt(collected) - HARDLY * math.sqrt(1 - collected)
    p = min(1.0, 2 * float(special.ndtr(-safe_score)))
    tail = float(special.ndtr(-score_needed(collected)))
    margin = math.inf
    if tail > _SMALLEST_TAIL:
        margin = usual.se * abs(float(special.stdtrit(usual.df, tail)))
    ci = (usual.estimate - margin, usual.estimate + margin)
    return Interval(usual.estimate, ci, p, usual.se, usual.df)


def around(estimate: float, tested: Interval) -> Interval:
    """Return a weighted estimate's test and interval, for the plain `estimate` that is reported.

    The interval is stretched to hold the plain estimate, and nothing can be claimed if the two
    estimates point opposite ways.
    """
    if tested.ci is None:
        return Interval(estimate, note=tested.note)
    ci = (min(tested.ci[0], estimate), max(tested.ci[1], estimate))
    p = tested.p if estimate * tested.estimate > 0 else 1.0
    return Interval(estimate, ci, p, tested.se, tested.df)


def claimable_intervals(
    ratings: Ratings, contrasts: Sequence[Contrast], collected: Sequence[float], method: Method
) -> list[Interval]:
    """Return what can be claimed of each contrast, given the share of it that is `collected`.

    If the plan was enlarged, its stages are weighted in the tests, but not in the estimates.
    """
    usual = mean_intervals(ratings, with_stages_weighted(ratings, contrasts), method)
    intervals = list(map(claimable, usual, collected))
    if ratings.plan.weight is None:
        return intervals
    return list(map(around, estimates_of(contrasts), intervals))
