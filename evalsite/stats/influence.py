"""How much each item and each rater moves an estimate."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalsite.stats.ratings import Floats, Ints, Ratings, count_groups


@dataclass(frozen=True)
class Clusters:
    """One entry for each item of the study, or for each rater."""

    sums: Floats  # of contributions, over 1 - share: how far leaving the cluster out would move it
    shares: Floats  # of the ratings that the estimate rests on
    fewest: int  # clusters under the estimate or, in a difference, under its thinner side

    @classmethod
    def of(cls, codes: Ints, size: int, contributions: Floats) -> "Clusters":
        shares = np.bincount(codes, minlength=size) / max(len(codes), 1)
        sums = np.bincount(codes, contributions, size) / np.where(shares < 1, 1 - shares, 1)
        return cls(sums, shares, int(np.count_nonzero(shares)))

    def __sub__(self, other: "Clusters") -> "Clusters":
        shares = (self.shares + other.shares) / 2
        return Clusters(self.sums - other.sums, shares, min(self.fewest, other.fewest))

    @property
    def effective_count(self) -> float:
        return 1 / float(self.shares @ self.shares)

    @property
    def scaled_sums(self) -> Floats:
        """Their sum of squares is the jackknife variance."""
        count = np.count_nonzero(self.shares)
        return self.sums * math.sqrt((count - 1) / count)

    @property
    def variance(self) -> float:
        return float(np.square(self.scaled_sums).sum())

    def resting_on(self, codes: Ints) -> "Clusters":
        own = Clusters.of(codes, len(self.sums), np.zeros(len(codes)))
        return replace(own, sums=self.sums)


@dataclass(frozen=True)
class Influence:
    estimate: float
    items: Clusters
    raters: Clusters
    cells: Floats  # contributions summed by item and rater together
    # How far one rating could move the estimate. No standard error is taken to be smaller, so
    # unanimous ratings never give an interval of zero width.
    resolution: float

    @classmethod
    def of(
        cls, ratings: Ratings, rows: Ints, estimate: float, contributions: Floats, resolution: float
    ) -> "Influence":
        return cls(
            estimate,
            Clusters.of(ratings.item[rows], len(ratings.item_names), contributions),
            Clusters.of(ratings.rater[rows], len(ratings.rater_names), contributions),
            sum_by(ratings.cell[rows], contributions, count_groups(ratings.cell)),
            resolution,
        )

    def resting_on(self, ratings: Ratings, rows: Ints) -> "Influence":
        """Count only the items and raters of `rows`, though others contribute too."""
        return replace(
            self,
            items=self.items.resting_on(ratings.item[rows]),
            raters=self.raters.resting_on(ratings.rater[rows]),
        )

    def __sub__(self, other: "Influence") -> "Influence":
        """What an item or rater adds to both sides cancels, which is all that pairing means."""
        return Influence(
            self.estimate - other.estimate,
            self.items - other.items,
            self.raters - other.raters,
            self.cells - other.cells,
            max(self.resolution, other.resolution),
        )


def sum_by(codes: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(codes, values, size).astype(np.float64, copy=False)
