"""The Bradley-Terry model, with the uncertainty of its strengths and of their differences."""

from functools import cached_property

import numpy as np
from scipy import sparse, special

from evalsite.stats.influence import (
    Table,
    jackknife_factor,
    row_lengths,
    share_of_others,
    sum_by,
    sums_of_squares,
)
from evalsite.stats.intervals import SUMS_AT_ONCE, Interval, Method, OneWay, t_intervals
from evalsite.stats.ratings import Floats, Ints, Ratings, split_by
from evalsite.stats.sign_flips import Signs, sign_flip_variances

# Every rating bears on every strength, so a bootstrap of their differences costs the number of
# pairs times the size of the whole study. With more systems than this, the differences take the
# variances that it would converge to, which all follow from one small matrix.
MOST_SYSTEMS_BOOTSTRAPPED = 16

Pairs = tuple[Ints, Ints]  # the first and the second system of each


class Fit:
    """A Bradley-Terry model of one linked group, in which P(i beats j) = expit(s_i - s_j).

    A tie is half a win for each system. Each pair that met gets one extra tie, which keeps the
    strength of an unbeaten system finite. Here a system is known by its index in `systems`.
    `emphasis` [rows] weights the ratings unequally.
    """

    def __init__(
        self, ratings: Ratings, rows: Ints, systems: Ints, emphasis: Floats | None = None
    ) -> None:
        self.ratings = ratings
        self.rows = rows
        self.emphasis = np.broadcast_to(1.0, len(rows)) if emphasis is None else emphasis
        # These three are [rows]. The outcome is 1 if `a` won, 0.5 for a tie and 0 if `b` won.
        self.a = np.searchsorted(systems, ratings.system_a[rows]).astype(np.int32)
        self.b = np.searchsorted(systems, ratings.system_b[rows]).astype(np.int32)
        outcome = (np.sign(ratings.value[rows] - ratings.scale.midpoint) + 1) / 2

        size = len(systems)
        self.wins = (  # [winner, loser]
            sum_by(self.a * size + self.b, self.emphasis * outcome, size**2)
            + sum_by(self.b * size + self.a, self.emphasis * (1 - outcome), size**2)
        ).reshape(size, size)
        self.met = self.wins + self.wins.T > 0  # [systems, systems]: whether the two were compared
        self.strengths, self.inverse_information = _newton(self.wins + self.met / 2)
        self.final_inverse = self._final_inverse(systems)
        expected = special.expit(self.strengths[self.a] - self.strengths[self.b])
        self._residuals = self.emphasis * (outcome - expected)
        first, second = np.triu_indices(size, 1)
        self.pairs = first, second  # every two systems, whether or not they met

    def _final_inverse(self, systems: Ints) -> Floats:
        """Return the inverse information that is expected once all that was planned is in."""
        ratings = self.ratings
        if ratings.plan.complete.all():
            return self.inverse_information
        games = self.wins + self.wins.T + self.met
        for _, rows in split_by(ratings.pair, self.rows):
            a, b = np.searchsorted(systems, [ratings.system_a[rows[0]], ratings.system_b[rows[0]]])
            games[a, b] = games[b, a] = games[a, b] / ratings.collected(rows)
        return _inverse_information(games, self.strengths)

    def collected(self) -> Floats:
        """Return how much is known of each strength, as a share of what will be known.

        It rests on several pairs, which may be unequally far on, so this is a ratio of variances.
        """
        return np.diag(self.final_inverse) / np.diag(self.inverse_information)

    def collected_of_differences(self) -> Floats:
        """Return the same as `collected`, for the difference in each of the `pairs`."""
        final = _of_differences(self.final_inverse, self.pairs)
        return final / _of_differences(self.inverse_information, self.pairs)

    def intervals(self, method: Method) -> list[Interval]:
        """Return each strength's interval, by the wild bootstrap."""
        return t_intervals(
            self.strengths.round(12),
            self._items.of_strengths(method.item_signs),
            self._raters.of_strengths(method.rater_signs) if self.ratings.has_raters else None,
            np.diag(self._cell_covariance),
            np.abs(self._moves()).max(axis=1),
        )

    def differences(self, method: Method) -> list[Interval]:
        """Return the interval for the difference in strength in each of the `pairs`."""
        first, second = self.pairs
        strengths, moves = self.strengths.round(12), self._moves()
        raters = None
        if self.ratings.has_raters:
            raters = self._raters.of_differences(self.pairs, method.rater_signs)
        resolutions = [
            np.abs(own - moves[i + 1 :]).max(axis=1, initial=0) for i, own in enumerate(moves)
        ]
        return t_intervals(
            strengths[first] - strengths[second],
            self._items.of_differences(self.pairs, method.item_signs),
            raters,
            _of_differences(self._cell_covariance, self.pairs),
            np.concatenate(resolutions),
        )

    def items_of_systems(self) -> Ints:
        """Count the items on which each system was rated."""
        return self._items.count

    def _moves(self) -> Floats:
        """Return how far one win turned into a loss moves each strength, as [systems, met]."""
        a, b = np.nonzero(np.triu(self.met))
        return self.inverse_information[:, a] - self.inverse_information[:, b]

    def _by_system(self, codes: Ints, values: Floats) -> tuple[Table, Table]:
        """Sum `values` [rows] into [systems, clusters], once by `a` and once by `b`.

        `codes` [ratings] gives each rating's cluster.
        """
        clusters = codes[self.rows].astype(np.int32)
        shape = len(self.wins), int(clusters.max()) + 1
        # By way of columns, each row's entries arrive in order, and needn't be sorted.
        by_a, by_b = (
            sparse.csc_array((values, (own, clusters)), shape=shape).tocsr()
            for own in (self.a, self.b)
        )
        return by_a, by_b

    def gradients(self, codes: Ints) -> Table:
        """Return each cluster's part of the log-likelihood's gradient, as [systems, clusters]."""
        by_a, by_b = self._by_system(codes, self._residuals)
        return Table(by_a - by_b)

    def amounts(self, codes: Ints) -> Table:
        """Return how many of each system's ratings are in each cluster, as [systems, clusters]."""
        by_a, by_b = self._by_system(codes, self.emphasis)
        return Table(by_a + by_b)

    @cached_property
    def _items(self) -> "_Clustering":
        return _Clustering(self, self.ratings.item)

    @cached_property
    def _raters(self) -> "_Clustering":
        return _Clustering(self, self.ratings.rater)

    @cached_property
    def _cell_covariance(self) -> Floats:
        return _covariance(self.inverse_information, self.gradients(self.ratings.cell))

    def note(self, system: int) -> str:
        """Return a warning if the system won every time or lost every time, or else nothing."""
        if self.wins[system].any() and self.wins[:, system].any():
            return ""
        record = "won" if self.wins[system].any() else "lost"
        return f"it {record} every time, so its true strength may be much further from the others"


class _Clustering:
    """How each item, or each rater, moves a fit's strengths.

    A cluster's sums are its part of the gradient, multiplied by the inverse information matrix.
    `codes` [ratings] gives each rating's cluster.
    """

    def __init__(self, fit: Fit, codes: Ints) -> None:
        self.inverse = fit.inverse_information
        amounts = fit.amounts(codes)
        self.gradients = fit.gradients(codes)
        overall_shares = amounts.sum(axis=0) / amounts.sum()
        self.used = np.flatnonzero(overall_shares)
        self.gradients.data /= share_of_others(overall_shares)[self.gradients.indices]
        # A system that few raters or items saw gets no more confidence from the other pairs, so
        # its clusters are counted in its own ratings alone.
        self.count = row_lengths(amounts)
        amounts.data /= np.repeat(amounts.sum(axis=1), self.count)
        self.shares = amounts

    def _bootstrap(self, sensitivities: Floats, signs: Signs) -> Floats:
        """Return the variances of some estimates, given their `sensitivities` [estimates, systems].

        A sensitivity is how far the estimate moves for one more win by a system.
        """
        by_cluster = self.gradients.T.tocsr()[self.used]
        clusters = by_cluster.shape[0]
        at_once = max(1, SUMS_AT_ONCE // 2 // clusters)
        variances = []
        for start in range(0, len(sensitivities), at_once):
            sums = (by_cluster @ sensitivities[start : start + at_once].T).T
            flat = sums.astype(np.float32, order="C").ravel()
            variances.append(sign_flip_variances(flat, np.full(len(sums), clusters), signs))
        return np.concatenate(variances)

    def of_strengths(self, signs: Signs) -> OneWay:
        variance = self._bootstrap(self.inverse, signs) * jackknife_factor(self.count)
        return OneWay(variance, 1 / sums_of_squares(self.shares), self.count)

    def of_differences(self, pairs: Pairs, signs: Signs) -> OneWay:
        first, second = pairs
        is_used = self.shares.sign()
        in_both = (is_used @ is_used.T).toarray()[first, second].astype(np.int64)
        count = self.count[first] + self.count[second] - in_both
        if len(self.inverse) <= MOST_SYSTEMS_BOOTSTRAPPED:
            variance = self._bootstrap(self.inverse[first] - self.inverse[second], signs)
        else:
            variance = _of_differences(_covariance(self.inverse, self.gradients), pairs)
        # A cluster's share in a difference is the mean of its shares in the two strengths.
        products = (self.shares @ self.shares.T).toarray()
        squares = (products[first, first] + products[second, second]) / 4 + products[pairs] / 2
        fewest = np.minimum(self.count[first], self.count[second])
        return OneWay(variance * jackknife_factor(count), 1 / squares, fewest)


def _covariance(inverse: Floats, gradients: Table) -> Floats:
    """Return the strengths' sandwich covariance, from their `gradients` [systems, clusters]."""
    return np.asarray(inverse @ (gradients @ gradients.T).toarray() @ inverse)


def _of_differences(covariance: Floats, pairs: Pairs) -> Floats:
    """Return the variance of the difference in each pair."""
    first, second = pairs
    return covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]


def _newton(wins: Floats) -> tuple[Floats, Floats]:
    """Find the maximum-likelihood strengths for `wins` [winner, loser], by Newton's method.

    Return the strengths [systems], which sum to zero, and the pseudo-inverse of their information
    matrix [systems, systems].
    """
    games = wins + wins.T
    strengths = np.zeros(len(wins))
    for _ in range(200):
        chance = special.expit(strengths[:, None] - strengths)
        inverse = _inverse_information(games, strengths)
        step = inverse @ (wins - games * chance).sum(axis=1)
        largest = np.abs(step).max()
        strengths += step / max(1.0, largest)  # a full step can overshoot when results are lopsided
        if largest < 1e-11:
            break
    return strengths, inverse


def _inverse_information(games: Floats, strengths: Floats) -> Floats:
    chance = special.expit(strengths[:, None] - strengths)
    weight = games * chance * (1 - chance)
    # Only differences in strength matter, so the information matrix is singular.
    return np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, rtol=1e-11, hermitian=True)
