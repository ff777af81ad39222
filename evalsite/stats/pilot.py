"""What a pilot study says about the spread of judgments, with its criteria pooled."""

from itertools import combinations

import numpy as np

from evalsite.stats.comparisons import pair_preferences, system_means
from evalsite.stats.influence import Influence, sum_by, sums_of_squares
from evalsite.stats.means import Mean, influences_of
from evalsite.stats.power import Spread
from evalsite.stats.ratings import Ratings, group

# A pair or system with fewer items or raters than these is left out of the estimate.
MIN_ITEMS = 10
MIN_RATERS = 3


def estimate_spread(ratings: Ratings) -> Spread | None:
    """Estimate the spread of judgments, averaging the variances over the pilot's comparisons.

    Return None if no comparison has enough items and raters, or if the judgments don't vary.
    """
    rows = np.arange(len(ratings))
    if ratings.design == "pairwise":
        pairs = pair_preferences(ratings, rows)
        means = [
            _PilotMean(ratings, Mean(pair_rows, lean, ratings.step))
            for _, _, pair_rows, lean in pairs
        ]
        variances = [
            _variances(mean.influence, mean.within_task, mean.judgments)
            for mean in means
            if mean.usable
        ]
    else:
        means = [_PilotMean(ratings, mean) for mean in system_means(ratings, rows).values()]
        variances = [
            _variances(
                Influence.joined([a.influence, b.influence]).combined([(0, 1)]),
                a.within_task + b.within_task,
                2 / (1 / a.judgments + 1 / b.judgments),  # their harmonic mean
            )
            for a, b in combinations([mean for mean in means if mean.usable], 2)
        ]
    if not variances:
        return None
    item, judgment, rater = np.sqrt(np.maximum(np.mean(variances, axis=0), 0)).tolist()
    return Spread(item, judgment, rater) if item + judgment > 1e-9 else None


class _PilotMean:
    """One pair's mean preference or one system's mean rating, with what its spread depends on."""

    def __init__(self, ratings: Ratings, mean: Mean) -> None:
        (self.influence,) = influences_of(ratings, [(mean,)])
        items, raters = self.influence.items, self.influence.raters
        self.usable = items.fewest[0] >= MIN_ITEMS and raters.fewest[0] >= MIN_RATERS

        judgment = group(ratings.judgment[mean.rows])  # [rows]
        # The other arrays are [judgments]. A judgment's score is its mean over the criteria.
        scores = np.bincount(judgment, mean.values) / np.bincount(judgment)
        first_rating = np.unique(judgment, return_index=True)[1]
        task = group(ratings.task[mean.rows][first_rating])
        residuals = scores - (sum_by(task, scores) / np.bincount(task))[task]
        self.judgments = len(scores)
        # This is the pooled variance of the scores within a task. If each task has one judgment it
        # is 0, and all the spread is put down to the items.
        self.within_task = float(residuals @ residuals) / max(len(scores) - task.max() - 1, 1)


def _variances(influence: Influence, within_task: float, judgments: float) -> list[float]:
    """Split a comparison's variance into its item, judgment and rater parts, as in `Spread`.

    This is the method of moments: it solves the formulas of `power_of_study` for the variances that
    were seen. The item and rater parts can come out negative.
    """
    items, raters = influence.items, influence.raters
    item_variance = items.variance.item()
    # When the same raters score both systems, part of their disagreement cancels.
    within_task = min(within_task, item_variance * judgments)
    by_item = (item_variance - within_task / judgments) * items.effective_count.item()
    beyond_chance = (raters.variance - sums_of_squares(influence.cells)).item()
    # This is the factor by which `power_of_study` multiplies the raters' variance.
    taste_factor = 1 / raters.effective_count.item() - 1 / judgments
    return [by_item, within_task, beyond_chance / taste_factor if taste_factor > 1e-9 else 0.0]
