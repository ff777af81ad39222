"""How much each item and each rater moves some estimates.

To first order, an estimate's error is a sum of one *contribution* from each rating (its influence
function). For a mean, a contribution is the rating's residual divided by n. This module sums the
contributions by item and by rater, and `intervals` turns the sums into variances.

A hundred systems make thousands of estimates that each rest on a few ratings. So many estimates are
handled at once, as the rows of sparse tables.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalsite.stats.ratings import Floats, Ints, Ratings, count_groups, group

Table = sparse.csr_array


@dataclass(frozen=True)
class Clusters:
    """Some estimates' contributions, summed either by item or by rater.

    A cluster is the ratings of one item, or by one rater. Both tables are [estimates, clusters].
    """

    # Each cluster's summed contributions, divided by 1 - its share. This is how far the estimate
    # would move if the cluster were left out.
    sums: Table
    shares: Table  # each cluster's share of the ratings that the estimate rests on
    fewest: Ints  # [estimates]: how many clusters have a share; for a difference, the lower count

    @classmethod
    def joined(cls, parts: Sequence["Clusters"]) -> "Clusters":
        return cls(
            _stacked([part.sums for part in parts]),
            _stacked([part.shares for part in parts]),
            np.concatenate([part.fewest for part in parts]),
        )

    def combined(self, signs: Table) -> "Clusters":
        """Return the clusters of the estimates that `Influence.combined` makes."""
        terms = row_lengths(signs)
        average = _with_entries(signs, np.repeat(1 / terms, terms))
        fewest = np.minimum.reduceat(self.fewest[signs.indices], signs.indptr[:-1])
        return Clusters(signs @ self.sums, average @ self.shares, fewest)

    @property
    def count(self) -> Ints:
        """How many clusters have a share in each estimate."""
        return row_lengths(self.shares)

    @property
    def effective_count(self) -> Floats:
        """Kish's effective number of clusters, 1 / sum(share^2). Uneven shares lower it."""
        return 1 / sums_of_squares(self.shares)

    @property
    def variance(self) -> Floats:
        """Each estimate's leave-one-cluster-out jackknife variance."""
        return sums_of_squares(self.sums) * jackknife_factor(self.count)


@dataclass(frozen=True)
class Influence:
    """Some estimates, with all that is needed to work out their standard errors."""

    estimate: Floats  # [estimates]
    items: Clusters
    raters: Clusters
    # [estimates, cells]: the contributions summed for each combination of item and rater.
    cells: Table
    # [estimates]: how far one rating could move each. No standard error is taken to be smaller, so
    # unanimous ratings never give an interval of zero width.
    resolution: Floats

    @classmethod
    def of(
        cls,
        ratings: Ratings,
        rows: Ints,
        estimate: float,
        contributions: Floats,
        resolution: float,
        emphasis: Floats | None = None,
    ) -> "Influence":
        """Sum one estimate's `contributions`, of shape [rows], by item, by rater and by cell."""
        return Basis(ratings, rows, emphasis=emphasis).influence(
            estimate, contributions, resolution
        )

    @classmethod
    def joined(cls, parts: Sequence["Influence"]) -> "Influence":
        """Return the estimates of all the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.estimate for part in parts]),
            Clusters.joined([part.items for part in parts]),
            Clusters.joined([part.raters for part in parts]),
            _stacked([part.cells for part in parts]),
            np.concatenate([part.resolution for part in parts]),
        )

    def combined(self, terms: Sequence[Sequence[int]]) -> "Influence":
        """Return an estimate for each of `terms`, which holds the indices of one or two of these.

        Two stand for the first less the second. What an item or rater adds to both cancels, so the
        comparison is paired wherever the two share items or raters.
        """
        indices = np.array([index for own in terms for index in own], dtype=np.int32)
        starts = np.cumsum([0, *map(len, terms)], dtype=np.int32)
        sign = np.full(len(indices), -1.0)
        sign[starts[:-1]] = 1
        signs = Table((sign, indices, starts), shape=(len(terms), len(self.estimate)))
        return Influence(
            signs @ self.estimate,
            self.items.combined(signs),
            self.raters.combined(signs),
            signs @ self.cells,
            np.maximum.reduceat(self.resolution[indices], starts[:-1]),
        )

    def resting_on(self, basis: "Basis") -> "Influence":
        """Count only the items and raters of `basis`, though other ratings contribute too.

        Those counts decide the degrees of freedom, and whether there is an interval at all.
        """
        return replace(
            self,
            items=Clusters(self.items.sums, basis.items.shares, basis.items.count),
            raters=Clusters(self.raters.sums, basis.raters.shares, basis.raters.count),
        )


class Basis:
    """The ratings that some estimates rest on, sorted into each one's items, raters and cells.

    The arguments are [rows]. `owner` says which estimate each row belongs to, if there are several,
    and each must have a row. With `emphasis`, the ratings count that unequally towards the
    clusters' shares.
    """

    def __init__(
        self,
        ratings: Ratings,
        rows: Ints,
        owner: Ints | None = None,
        emphasis: Floats | None = None,
    ) -> None:
        self.items = _Tally(owner, ratings.item[rows], len(ratings.item_names), emphasis)
        self.raters = _Tally(owner, ratings.rater[rows], len(ratings.rater_names), emphasis)
        # There are no more cells than ratings.
        self.cells = _Places(owner, ratings.cell[rows], len(ratings))

    def influence(
        self, estimate: Floats | float, contributions: Floats, resolution: Floats | float
    ) -> Influence:
        """Sum the estimates' `contributions`, of shape [rows], by item, by rater and by cell."""
        return Influence(
            np.atleast_1d(estimate),
            self.items.clusters(contributions),
            self.raters.clusters(contributions),
            self.cells.table(contributions),
            np.atleast_1d(resolution),
        )


class _Places:
    """Where each of some rows falls in a sparse table of shape [owners, codes].

    Only the places that some row falls in are kept, in order of owner and then of code.
    """

    def __init__(self, owner: Ints | None, codes: Ints, size: int) -> None:
        owners = 1 if owner is None else count_groups(owner)
        keys, self.place = distinct(codes if owner is None else owner * size + codes)
        starts = np.searchsorted(keys, np.arange(owners + 1) * size)
        self.count = np.diff(starts)  # [owners]: how many places each has
        columns = keys - np.repeat(np.arange(owners) * size, self.count)
        # Indices of 32 bits halve the memory that they take, and the time to multiply tables.
        layout = columns.astype(np.int32), starts.astype(np.int32)
        self._empty = Table((np.zeros(len(keys)), *layout), shape=(owners, size))

    def table(self, values: Floats) -> Table:
        """Sum `values` [rows] into their places."""
        return _with_entries(self._empty, sum_by(self.place, values))


class _Tally(_Places):
    """The places of ratings among items or among raters, and each place's share of its owner."""

    def __init__(
        self, owner: Ints | None, codes: Ints, size: int, emphasis: Floats | None = None
    ) -> None:
        super().__init__(owner, codes, size)
        amounts = np.bincount(self.place, emphasis)
        totals = np.add.reduceat(amounts, self._empty.indptr[:-1])
        self.shares = _with_entries(self._empty, amounts / np.repeat(totals, self.count))

    def clusters(self, contributions: Floats) -> Clusters:
        sums = sum_by(self.place, contributions) / share_of_others(self.shares.data)
        return Clusters(_with_entries(self._empty, sums), self.shares, self.count)


def share_of_others(shares: Floats) -> Floats:
    """Return what each cluster's sum is divided by: 1 - its share, or 1 if it is the only one."""
    return np.where(shares < 1, 1 - shares, 1)


def jackknife_factor(count: Ints) -> Floats:
    """Return (G - 1) / G, which turns the sum of G clusters' squared sums into a variance."""
    return (count - 1) / count


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Return the distinct `keys` in order, and the index of each key among them."""
    index = group(keys)
    found = np.empty(count_groups(index), dtype=np.int64)
    found[index] = keys
    return found, index


def sum_by(codes: NDArray[np.integer], values: Floats, size: int = 0) -> Floats:
    """Sum the values that share a code. The result is indexed by code, and at least `size` long."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def row_lengths(table: Table) -> Ints:
    return np.diff(table.indptr).astype(np.int64)


def sums_of_squares(table: Table) -> Floats:
    """Return the sum of the squares in each of a table's rows."""
    filled = row_lengths(table) > 0
    sums = np.zeros(len(filled))
    sums[filled] = np.add.reduceat(np.square(table.data), table.indptr[:-1][filled])
    return sums


def _with_entries(table: Table, entries: Floats) -> Table:
    """Return a table that has other entries in the same places."""
    other = copy(table)  # this shares the places, and doesn't check them again
    other.data = entries
    return other


def _stacked(tables: Sequence[Table]) -> Table:
    return sparse.vstack(tables, format="csr")
