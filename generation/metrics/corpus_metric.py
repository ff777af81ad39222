"""A corpus score is a function of summed per-item statistics, which makes resampling cheap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Statistics = NDArray[np.float64]


@dataclass(frozen=True)
class CorpusMetric:
    statistics: Statistics  # [items, fields]
    formula: Callable[[Statistics], float]  # of their column sums
    signature: str

    @property
    def value(self) -> float:
        return float(self.formula(self.statistics.sum(axis=0)))

    def interval(self, replicates: int, seed: int) -> tuple[float, float] | None:
        """A 95% percentile bootstrap over items; None if resampling can't move the score."""
        rng, items = np.random.default_rng(seed), len(self.statistics)
        draws = (
            np.bincount(rng.integers(items, size=items), minlength=items) for _ in range(replicates)
        )
        values = [self.formula(weights @ self.statistics) for weights in draws]
        low, high = np.quantile(values, [0.025, 0.975]).tolist()
        return (low, high) if high - low > 1e-12 else None


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0
