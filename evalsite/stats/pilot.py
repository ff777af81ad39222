"""What a pilot study says about the spread of judgments, with its criteria pooled."""

from itertools import combinations

import numpy as np

from evalsite.stats.comparisons import pair_preferences, system_means
from evalsite.stats.influence import Influence, sum_by
from evalsite.stats.means import Mean
from evalsite.stats.power import Spread
from evalsite.stats.ratings import Ratings, group

MIN_ITEMS = 10
MIN_RATERS = 3


def estimate_spread(ratings: Ratings) -> Spread | None:
    """Averaged over the pilot's comparisons. None if none of them is large enough to tell."""
    rows = np.arange(len(ratings))
    if ratings.design == "pairwise":
        pairs = pair_preferences(ratings, rows)
        sides = [_Side(ratings, Mean(own, lean, ratings.step)) for _, _, own, lean in pairs]
        found = [_variances(s.influence, s.within_task, s.judgments) for s in sides if s.usable]
    else:
        sides = [_Side(ratings, mean) for mean in system_means(ratings, rows).values()]
        found = [
            _variances(
                a.influence - b.influence,
                a.within_task + b.within_task,
                2 / (1 / a.judgments + 1 / b.judgments),
            )
            for a, b in combinations([side for side in sides if side.usable], 2)
        ]
    if not found:
        return None
    item, judgment, rater = np.sqrt(np.maximum(np.mean(found, axis=0), 0)).tolist()
    return Spread(item, judgment, rater) if item + judgment > 1e-9 else None


class _Side:
    def __init__(self, ratings: Ratings, mean: Mean) -> None:
        self.influence = influence = mean.influence(ratings)
        self.usable = influence.items.fewest >= MIN_ITEMS and influence.raters.fewest >= MIN_RATERS

        judgment = group(ratings.judgment[mean.rows])
        scores = sum_by(judgment, mean.values) / np.bincount(judgment)
        task = group(ratings.task[mean.rows][np.unique(judgment, return_index=True)[1]])
        residuals = scores - (sum_by(task, scores) / np.bincount(task))[task]
        self.judgments = len(scores)
        # With one judgment a task this is 0, and all the spread is put down to the items.
        self.within_task = float(residuals @ residuals) / max(len(scores) - task.max() - 1, 1)


def _variances(influence: Influence, within_task: float, judgments: float) -> list[float]:
    items, raters = influence.items, influence.raters
    # When the same raters score both systems, part of their disagreement cancels.
    within_task = min(within_task, items.variance * judgments)
    by_item = (items.variance - within_task / judgments) * items.effective_count
    beyond_chance = raters.variance - float(influence.cells @ influence.cells)
    room = 1 / raters.effective_count - 1 / judgments
    return [by_item, within_task, beyond_chance / room if room > 1e-9 else 0.0]
