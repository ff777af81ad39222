"""Fleiss' kappa and Krippendorff's alpha. The unit is a task and criterion."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import krippendorff
import numpy as np
from scipy import special

from evalsite.stats.influence import Clusters, Influence
from evalsite.stats.intervals import Bounds, Interval, Method, two_way_intervals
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
        intervals = two_way_intervals(
            coefficients.values(), method, ratings.has_raters, of_pairs=True
        )
        for name, interval in zip(coefficients, intervals, strict=True):
            setattr(result, name, interval.estimate)
            result.ci[name] = _skewed(interval, per_unit=len(rows) / result.units)
            result.note = interval.note
    return result


def _skewed(interval: Interval, per_unit: float) -> Bounds | None:
    """Agreement is less certain the further it is from its limits, -1 / (m - 1) and 1, so the
    interval is laid out on Fisher's scale for intraclass correlations: the logit between them."""
    floor = -1 / (per_unit - 1)
    place = (interval.estimate - floor) / (1 - floor)
    if interval.ci is None or not 0.02 < place < 0.98:
        return interval.within(min(-1, interval.estimate), 1).ci
    margin = (interval.ci[1] - interval.estimate) / (1 - floor) / (place * (1 - place))
    ends = floor + (1 - floor) * special.expit(special.logit(place) + np.array([-margin, margin]))
    return float(ends[0]), float(ends[1])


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
        shape = count_groups(self.unit), len(self.domain)
        cells = np.bincount(self.unit * shape[1] + self.level, minlength=shape[0] * shape[1])
        self.counts = cells.reshape(shape).astype(np.float64)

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
        """To first order the coefficient is a sum over pairs of ratings of one unit. A pair moves
        with its item, and with both of its raters."""
        distances, sizes = self._distances(level), self.counts.sum(axis=1)
        weights = np.ones(len(sizes)) if equal_units else sizes
        weights = weights / weights.sum()
        overall = weights @ (self.counts / sizes[:, None])  # each value's share
        by_chance = distances @ overall  # each value's mean distance from a random rating
        expected = overall @ by_chance

        unit, value, others = self.unit, self.level, sizes[self.unit] - 1
        # For each rating, the means over its pairs.
        distance = (self.counts @ distances)[unit, value] / others
        chance = by_chance[value] + ((self.counts @ by_chance)[unit] - by_chance[value]) / others
        row_weights = (weights / sizes)[unit]
        observed = row_weights @ distance
        # Half of each pair goes to each of its ratings.
        halves = -row_weights * (distance - observed * (chance / expected - 1)) / expected

        ratings, rows = self.ratings, self.rows
        influence = Influence.of(ratings, rows, estimate, 2 * halves, resolution=2 / len(rows))
        items = Clusters.of(ratings.item[rows], len(ratings.item_names), halves)
        return replace(influence, items=items)
