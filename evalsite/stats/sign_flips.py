"""The wild bootstrap: the variance of a total whose terms are given random signs.

The signs are +1 or -1 with equal chance (Rademacher weights), and every estimate gets the same
ones. They go to its clusters in order of size, not of name, so renaming raters or items changes no
figure.

Beyond the largest 2,048 clusters, neighbours in that order hardly differ. Each eight of them then
count as their root mean square, and only the sum of their signs is needed. That leaves the variance
which the bootstrap converges to as it is, at an eighth of the cost.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from evalsite.stats.ratings import Floats, Ints

Singles = NDArray[np.float32]

_TERMS_AT_ONCE = 256  # a term is a cluster or, beyond the single ones, eight clusters
_SINGLE_CLUSTERS = 8 * _TERMS_AT_ONCE
_FEWEST_CLUSTERS = 16  # an estimate with fewer is padded with zeros
_ESTIMATES_AT_ONCE = 512
# A product with this many totals stays in the processor's cache. It is also too small for BLAS to
# share among threads, which would spend longer waiting for each other than multiplying.
_TOTALS_IN_A_PRODUCT = 1024
_MOST_ESTIMATES_IN_A_PRODUCT = 16
_BITS = np.array([[128], [64], [32], [16], [8], [4], [2], [1]], dtype=np.uint8)


@dataclass(frozen=True)
class Signs:
    """One sequence of random signs. `stream` gives items and raters their own from one seed."""

    seed: int
    stream: int
    replicates: int

    def blocks(self, terms: int) -> Iterator[NDArray[np.int8]]:
        """Yield what multiplies each of the first `terms`, as [some terms, replicates]."""
        source = np.random.PCG64([self.seed, self.stream])
        for start in range(0, terms, _TERMS_AT_ONCE):
            count = min(_TERMS_AT_ONCE, terms - start)
            # Each random byte holds the signs of eight clusters in one replicate.
            if start < _SINGLE_CLUSTERS:
                packed = self._bytes(source, math.ceil(count / 8))
                bits, clusters = (packed[:, None] & _BITS).reshape(-1, self.replicates)[:count], 1
            else:
                bits, clusters = self._bytes(source, count), 8
            # In place, since fresh memory would cost more than the arithmetic.
            sums = np.bitwise_count(bits, out=bits).view(np.int8)
            sums += sums
            sums -= clusters
            yield sums

    def _bytes(self, source: np.random.PCG64, rows: int) -> NDArray[np.uint8]:
        size = rows * self.replicates
        words = source.random_raw(math.ceil(size / 8)).astype("<u8", copy=False)
        return words.view(np.uint8)[:size].reshape(rows, self.replicates)


def sign_flip_variances(sums: Singles, lengths: Ints, signs: Signs) -> Floats:
    """Return the variance of each estimate's total, under random signs.

    `sums` has the clusters' sums of one estimate after another, and `lengths` [estimates] says how
    many each has. With no replicates, the result is the variance that they would converge to.
    """
    variances = np.zeros(len(lengths))
    starts = np.cumsum(lengths) - lengths
    for chosen in _of_like_length(lengths):
        magnitudes = _largest_first(sums, starts[chosen], lengths[chosen])
        if not signs.replicates:
            variances[chosen] = np.square(magnitudes).sum(axis=1, dtype=np.float64)
        elif magnitudes.shape[1] <= _TERMS_AT_ONCE:
            variances[chosen] = _from_products(magnitudes, signs)
        else:
            variances[chosen] = _from_totals(_as_terms(magnitudes), signs)
    return variances


def _of_like_length(lengths: Ints) -> Iterator[Ints]:
    """Yield the estimates' indices in groups that need little padding to be equally long."""
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        group = waiting[:_ESTIMATES_AT_ONCE]
        longest = lengths[group[0]]
        if longest > _FEWEST_CLUSTERS:
            group = group[lengths[group] > longest // 4]
        yield group
        waiting = waiting[len(group) :]


def _largest_first(sums: Singles, starts: Ints, lengths: Ints) -> Singles:
    """Return some estimates' absolute sums in falling order, as [estimates, clusters]."""
    table = np.zeros((len(lengths), lengths.max()), dtype=np.float32)
    for row, start, length in zip(table, starts.tolist(), lengths.tolist(), strict=True):
        row[:length] = sums[start : start + length]
    table = -np.abs(table)
    table.sort(axis=1)
    return -table


def _as_terms(magnitudes: Singles) -> Singles:
    """Replace each eight clusters after the single ones with their root mean square."""
    single, rest = np.split(magnitudes, [_SINGLE_CLUSTERS], axis=1)
    squares = np.pad(np.square(rest), [(0, 0), (0, -rest.shape[1] % 8)])
    return np.hstack(
        [single, np.sqrt(squares.reshape(len(rest), squares.shape[1] // 8, 8).mean(axis=2))]
    )


def _from_totals(terms: Singles, signs: Signs) -> Floats:
    """Work out each estimate's total in every replicate, and return the mean of its squares."""
    estimates, width = terms.shape
    together = min(estimates, _MOST_ESTIMATES_IN_A_PRODUCT)
    step = _TOTALS_IN_A_PRODUCT // together // 16 * 16  # replicates, in whole vector registers
    grouped = np.pad(terms, [(0, -estimates % together), (0, 0)]).reshape(-1, together, width)
    parts = [slice(first, first + step) for first in range(0, signs.replicates, step)]
    totals = np.zeros((len(parts), len(grouped), together, step), dtype=np.float32)
    start = 0
    for block in signs.blocks(width):
        own_terms = grouped[..., start : start + len(block)]
        for own_totals, part in zip(totals, parts, strict=True):
            products = own_terms @ block[:, part].astype(np.float32)
            own_totals[..., : products.shape[-1]] += products
        start += len(block)
    squares = np.square(totals, out=totals).sum(axis=(0, 3), dtype=np.float64)
    return np.asarray(squares.ravel()[:estimates] / signs.replicates)


def _from_products(magnitudes: Singles, signs: Signs) -> Floats:
    """Return what `_from_totals` does, but average over the replicates first.

    The mean square of a total needs only the mean product of every two signs. With few clusters
    that table is small, and serves all estimates at a cost that doesn't depend on the replicates.
    """
    clusters = magnitudes.shape[1]
    next_power_of_two = 1 << (max(clusters, _FEWEST_CLUSTERS) - 1).bit_length()
    products = _mean_products(signs, next_power_of_two)[:clusters, :clusters]
    return np.asarray(((magnitudes @ products) * magnitudes).sum(axis=1))


@lru_cache(maxsize=16)
def _mean_products(signs: Signs, clusters: int) -> Floats:
    drawn = next(signs.blocks(clusters)).astype(np.float32)
    return np.asarray((drawn @ drawn.T).astype(np.float64) / signs.replicates)
