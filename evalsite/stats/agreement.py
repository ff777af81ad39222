"""Fleiss' kappa and Krippendorff's alpha. The unit is a task and criterion."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import krippendorff
import numpy as np

from evalsite.stats.influence import Clusters, Influence
from evalsite.stats.intervals import Bounds, Method, two_way_intervals
from evalsite.stats.ratings import Floats, Ints, Ratings, count_groups, group

# The krippendorff package holds several arrays of units x values x values.
MAX_COINCIDENCES = 30_000_000

Level = Literal["nominal", "ordinal", "interval"]


@dataclass
class Agreement:
    criterion: str
    units: int
    units_rated_once: int  # left out
    fleiss_kappa: float | None = None
    fleiss_kappa_3: float | None = None  # pairwise designs, collapsed to win / tie / loss
    alpha_nominal: float | None = None
    alpha_ordinal: float | None = None
    alpha_interval: float | None = None
    ci: dict[str, Bounds | None] = field(default_factory=dict)  # by the names above
    note: str = ""


def measure_agreement(ratings: Ratings, rows: Ints, criterion: str, method: Method) -> Agreement:
    sizes = np.bincount(ratings.unit[rows])
    result = Agreement(criterion, int(np.sum(sizes > 1)), int(np.sum(sizes == 1)))
    rows = rows[sizes[ratings.unit[rows]] > 1]
    distinct = len(np.unique(ratings.value[rows]))
    if not result.units:
        result.note = "no task has two ratings"
    elif distinct == 1:
        result.note = "every rating is the same, so chance alone would give full agreement"
    elif result.units * distinct**2 > MAX_COINCIDENCES:
        result.note = f"{distinct:,} different values are too many for so many units; round them"
    else:
        coefficients = _coefficients(ratings, rows)
        intervals = two_way_intervals(coefficients.values(), method, ratings.has_raters)
        for name, interval in zip(coefficients, intervals, strict=True):
            setattr(result, name, interval.estimate)
            result.ci[name] = interval.within(min(-1, interval.estimate), 1).ci
            result.note = interval.note
    return result


def _coefficients(ratings: Ratings, rows: Ints) -> dict[str, Influence]:
    units = _Units(ratings, rows, ratings.value[rows])
    found = {"fleiss_kappa": units.kappa()}
    found |= {f"alpha_{level}": units.alpha(level) for level in get_args(Level)}
    if ratings.design == "pairwise":
        sides = np.sign(ratings.value[rows] - ratings.scale.midpoint)
        if np.ptp(sides):
            found["fleiss_kappa_3"] = _Units(ratings, rows, sides).kappa()
    return found


def fleiss_kappa(counts: Floats) -> float:
    """From [units, values] counts. Every unit weighs the same, however many ratings it has."""
    sizes = counts.sum(axis=1)
    observed = np.mean((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1)))
    expected = np.sum(np.mean(counts / sizes[:, None], axis=0) ** 2)
    return float((observed - expected) / (1 - expected))


class _Units:
    """Both coefficients are 1 - observed / expected disagreement, and are linearised alike."""

    def __init__(self, ratings: Ratings, rows: Ints, values: Floats) -> None:
        self.ratings, self.rows = ratings, rows
        self.unit = group(ratings.unit[rows])
        self.domain, self.level = np.unique(values, return_inverse=True)
        self.counts = self._count(self.unit)
        # An answer is all that one rater said of one unit. Unnamed raters each said one thing.
        raters = ratings.rater[rows] if ratings.has_raters else np.arange(len(rows))
        self.answer = group(self.unit, raters)
        self.unit_of_answer = self.unit[np.unique(self.answer, return_index=True)[1]]
        self.counts_without_answer = self.counts[self.unit_of_answer] - self._count(self.answer)

    def _count(self, codes: Ints) -> Floats:
        shape = count_groups(codes), len(self.domain)
        cells = np.bincount(codes * shape[1] + self.level, minlength=shape[0] * shape[1])
        return cells.reshape(shape).astype(np.float64)

    def kappa(self) -> Influence:
        return self._influence(fleiss_kappa(self.counts), "nominal", equal_units=True)

    def alpha(self, level: Level) -> Influence:
        estimate = krippendorff.alpha(
            value_counts=self.counts, value_domain=self.domain, level_of_measurement=level
        )
        return self._influence(float(estimate), level, equal_units=False)

    def _distances(self, level: Level) -> Floats:
        if level == "nominal":
            return 1 - np.eye(len(self.domain))
        totals = self.counts.sum(axis=0)
        places = self.domain if level == "interval" else totals.cumsum() - totals / 2
        return (places[:, None] - places) ** 2

    def _influence(self, estimate: float, level: Level, equal_units: bool) -> Influence:
        distances = self._distances(level)

        def summarise(counts: Floats) -> tuple[Floats, Floats, Floats]:
            """Each unit's weight, shares of the values, and mean distance between two ratings."""
            sizes = counts.sum(axis=1)
            weight = (sizes > 1) * (1.0 if equal_units else sizes)
            distance = np.einsum("uv,uv->u", counts @ distances, counts)
            sizes = np.maximum(sizes, 2)
            return weight, counts / sizes[:, None], distance / (sizes * (sizes - 1))

        whole = weights, shares, distance = summarise(self.counts)
        total = weights.sum()
        overall = weights @ shares / total
        observed, expected = weights @ distance / total, overall @ distances @ overall

        def score(weight: Floats, shares: Floats, distance: Floats) -> Floats:
            """How much each unit raises the coefficient."""
            by_chance = 2 * (shares @ (distances @ overall) / expected - 1)
            change = distance - observed - observed * by_chance
            return np.asarray(-weight * change / (total * expected))

        by_unit = score(*whole)
        # Without a rater, their units would still be there, with one answer fewer.
        by_answer = by_unit[self.unit_of_answer] - score(*summarise(self.counts_without_answer))
        ratings, rows = self.ratings, self.rows
        influence = Influence.of(
            ratings, rows, estimate, _spread(by_answer, self.answer), resolution=2 / len(rows)
        )
        items = Clusters.of(
            ratings.item[rows], len(ratings.item_names), _spread(by_unit, self.unit)
        )
        return replace(influence, items=items)


def _spread(totals: Floats, codes: Ints) -> Floats:
    """Share each group's total equally among its rows."""
    return np.asarray((totals / np.bincount(codes))[codes])
