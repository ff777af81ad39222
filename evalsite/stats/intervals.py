"""Bootstrap intervals that allow for both items and raters."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from scipy import special

from evalsite.stats.influence import (
    Clusters,
    Influence,
    jackknife_factor,
    row_lengths,
    sums_of_squares,
)
from evalsite.stats.ratings import Floats, Ints
from evalsite.stats.sign_flips import Signs, Singles, sign_flip_variances

ALPHA = 0.05
DEFAULT_REPLICATES = 10_000

SUMS_AT_ONCE = 16_000_000  # estimates are bootstrapped together until they have this many clusters

Resample = Literal["both", "items", "judgments"]
Bounds = tuple[float, float]
Part = TypeVar("Part")


@dataclass(frozen=True)
class Method:
    """How intervals are made: what is resampled, how many times, and from which seed.

    "both" is a wild cluster bootstrap over items and raters. "items" and "judgments" ask for a
    plain percentile bootstrap of means, shares and differences; other figures keep the default.
    With 0 replicates, the wild bootstrap gives way to the variance that it would converge to.
    """

    resample: Resample = "both"
    replicates: int = DEFAULT_REPLICATES
    seed: int = 0

    @property
    def item_signs(self) -> Signs:
        return Signs(self.seed, 0, self.replicates)

    @property
    def rater_signs(self) -> Signs:
        return Signs(self.seed, 1, self.replicates)


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% confidence interval and a two-sided p-value against zero.

    Where there is no interval, `note` says why.
    """

    estimate: float
    ci: Bounds | None = None
    p: float | None = None
    se: float | None = None  # standard error
    df: float | None = None  # degrees of freedom
    note: str = ""

    def within(self, low: float, high: float) -> "Interval":
        """Cut the interval off at the limits of what the estimate can be."""
        if self.ci is None or (low < self.ci[0] and self.ci[1] < high):
            return self
        ci = (max(low, self.ci[0]), min(high, self.ci[1]))
        return Interval(self.estimate, ci, self.p, self.se, self.df, self.note)


@dataclass(frozen=True)
class OneWay:
    """What their items alone, or their raters alone, say of some estimates. All are [estimates]."""

    variance: Floats
    effective_count: Floats
    fewest: Ints


@dataclass(frozen=True)
class _Dimension:
    """What the bootstrap needs to know about some estimates' items, or about their raters."""

    sums: Singles  # those of one estimate after another
    lengths: Ints  # [estimates]: how many of the sums each has
    count: Ints
    effective_count: Floats
    fewest: Ints

    @classmethod
    def of(cls, clusters: Clusters) -> "_Dimension":
        return cls(
            clusters.sums.data.astype(np.float32),
            row_lengths(clusters.sums),
            clusters.count,
            clusters.effective_count,
            clusters.fewest,
        )


@dataclass(frozen=True)
class _Summary:
    """An `Influence` without its largest tables, so that many fit in memory at once."""

    estimate: Floats
    items: _Dimension
    raters: _Dimension
    cell_variance: Floats
    resolution: Floats

    @classmethod
    def of(cls, influence: Influence) -> "_Summary":
        return cls(
            influence.estimate,
            _Dimension.of(influence.items),
            _Dimension.of(influence.raters),
            sums_of_squares(influence.cells),
            influence.resolution,
        )

    def size(self) -> int:
        return len(self.items.sums) + len(self.raters.sums)


def two_way_intervals(
    influences: Iterable[Influence], method: Method, has_raters: bool = True, of_pairs: bool = False
) -> list[Interval]:
    """Return an interval for each estimate, by a wild cluster bootstrap over items and raters.

    Without `has_raters`, the intervals allow for items only. `of_pairs` is for `t_intervals`.
    """
    intervals = []
    for batch in in_batches(map(_Summary.of, influences), _Summary.size, SUMS_AT_ONCE):
        items = _bootstrap([summary.items for summary in batch], method.item_signs)
        raters = None
        if has_raters:
            raters = _bootstrap([summary.raters for summary in batch], method.rater_signs)
        intervals += t_intervals(
            np.concatenate([summary.estimate for summary in batch]),
            items,
            raters,
            np.concatenate([summary.cell_variance for summary in batch]),
            np.concatenate([summary.resolution for summary in batch]),
            of_pairs,
        )
    return intervals


def in_batches(
    parts: Iterable[Part], size: Callable[[Part], int], most: int
) -> Iterator[list[Part]]:
    """Yield the parts in order, in lists that end once their sizes add up to `most`."""
    batch, total = [], 0
    for part in parts:
        batch.append(part)
        total += size(part)
        if total >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _bootstrap(parts: list[_Dimension], signs: Signs) -> OneWay:
    sums = np.concatenate([part.sums for part in parts])
    lengths = np.concatenate([part.lengths for part in parts])
    count = np.concatenate([part.count for part in parts])
    return OneWay(
        sign_flip_variances(sums, lengths, signs) * jackknife_factor(count),
        np.concatenate([part.effective_count for part in parts]),
        np.concatenate([part.fewest for part in parts]),
    )


def t_intervals(
    estimate: Floats,
    items: OneWay,
    raters: OneWay | None,
    cell_variance: Floats,
    resolution: Floats,
    of_pairs: bool = False,
) -> list[Interval]:
    """Combine the variances by item and by rater into Student's t intervals and tests.

    The two-way variance is V_items + V_raters - V_cells, since both of the first two include the
    cells' variance. It is never taken to be less than either one alone, or than the square of the
    resolution. `raters` is None if the raters are unknown.

    Set `of_pairs` if the contributions come from pairs of ratings. A pair then counts once for each
    of its two raters, so the raters' variance alone would be too large, and is used only after the
    cells' is taken off.
    """
    notes = np.full(len(estimate), "", dtype=object)
    variance = items.variance
    df = least_df = item_df = items.effective_count - 1
    # An estimate that gets a note has no degrees of freedom, and its figures are thrown away.
    with np.errstate(divide="ignore", invalid="ignore"):
        if raters is not None:
            notes[raters.fewest < 2] = "one rater can't show how raters differ"
            rater_df = raters.effective_count - 1
            beyond_cells = raters.variance - cell_variance
            by_rater = np.maximum(beyond_cells, 0) if of_pairs else raters.variance
            variance = np.maximum(items.variance + np.maximum(beyond_cells, 0), by_rater)
            df = effective_df(variance, items.variance, item_df, by_rater, rater_df)
            least_df = np.minimum(item_df, rater_df)
        notes[items.fewest < 2] = "one item can't show how items differ"
        # One rating that differs from the rest can give just that floor, give or take rounding.
        df = np.where(variance < resolution**2 * (1 + 1e-6), least_df, df)
        se = np.sqrt(np.maximum(variance, resolution**2))
        margin = se * special.stdtrit(df, 1 - ALPHA / 2)
        p = 2 * special.stdtr(df, -np.abs(estimate) / se)

    columns = (column.tolist() for column in (estimate, margin, p, se, df, notes))
    return [
        Interval(centre, note=note) if note else Interval(centre, (centre - by, centre + by), *test)
        for centre, by, *test, note in zip(*columns, strict=True)
    ]


def effective_df(
    variance: Floats | float,
    by_item: Floats | float,
    item_df: Floats | float,
    by_rater: Floats | float,
    rater_df: Floats | float,
) -> Any:
    """Return Satterthwaite's degrees of freedom for two-way variances, at most `item_df`.

    `by_item` and `by_rater` are the one-way variances that `variance` was made from. The result is
    a number or an array, as the arguments are.
    """
    uncertainty = by_item**2 / item_df + by_rater**2 / rater_df
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin(np.divide(variance**2, uncertainty), item_df)  # fmin passes over 0 / 0


def holm(p_values: list[float | None]) -> list[float | None]:
    """Adjust p-values by Holm's step-down method, and return them in the order given.

    None stands for a comparison that couldn't be tested. It stays None and isn't counted.
    """
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, index) in enumerate(tested):
        running = max(running, min(1.0, p * (len(tested) - rank)))
        adjusted[index] = running
    return adjusted
