"""Agreement between raters, by Fleiss' kappa and Krippendorff's alpha.

The *unit* that raters agree on is one criterion of one task.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
from scipy import special

from evalsite.stats.influence import Basis, Influence, sum_by
from evalsite.stats.intervals import Bounds, Interval, Method, two_way_intervals
from evalsite.stats.ratings import Floats, Ints, Ratings, group

_DECIMALS = 13  # beyond these, a coefficient of exactly 0 or 1 would show the errors of rounding

Level = Literal["nominal", "ordinal", "interval"]


@dataclass
class Agreement:
    """How well the raters agree on one criterion, or on the criteria pooled.

    Where the coefficients or their intervals are missing, `note` says why.
    """

    criterion: str
    units: int  # those with two ratings or more
    units_rated_once: int  # these are left out of the coefficients
    fleiss_kappa: float | None = None
    fleiss_kappa_3: float | None = None  # pairwise designs, collapsed to win / tie / loss
    alpha_nominal: float | None = None
    alpha_ordinal: float | None = None
    alpha_interval: float | None = None
    ci: dict[str, Bounds | None] = field(
        default_factory=dict
    )  # keyed by coefficient, as named above
    note: str = ""


def measure_agreement(ratings: Ratings, rows: Ints, criterion: str, method: Method) -> Agreement:
    """Compute every coefficient, with its interval, on the ratings in `rows`.

    `criterion` only labels the result.
    """
    sizes = np.bincount(ratings.unit[rows])  # [units]: how many ratings each has
    result = Agreement(criterion, int(np.sum(sizes > 1)), int(np.sum(sizes == 1)))
    rows = rows[sizes[ratings.unit[rows]] > 1]
    if not result.units:
        result.note = "no task has two ratings"
    elif np.ptp(ratings.value[rows]) == 0:
        result.note = "every rating is the same, so chance alone would give full agreement"
    else:
        names = []

        def influences() -> Iterator[Influence]:
            for name, influence in _coefficients(ratings, rows):
                names.append(name)
                yield influence

        intervals = two_way_intervals(influences(), method, ratings.has_raters, of_pairs=True)
        for name, interval in zip(names, intervals, strict=True):
            setattr(result, name, interval.estimate)
            result.ci[name] = _fisher_bounds(interval, per_unit=len(rows) / result.units)
            result.note = interval.note
    return result


def _fisher_bounds(interval: Interval, per_unit: float) -> Bounds | None:
    """Lay a coefficient's symmetric interval out on Fisher's scale for intraclass correlations.

    With m ratings `per_unit`, agreement lies between -1 / (m - 1) and 1, and is less certain the
    further it is from those limits. Fisher's scale is the logit of its position between them. An
    estimate within 2% of a limit keeps its symmetric interval, cut off at -1 and 1.
    """
    floor = -1 / (per_unit - 1)
    position = (interval.estimate - floor) / (1 - floor)  # 0 at the lower limit, 1 at the upper
    if interval.ci is None or not 0.02 < position < 0.98:
        return interval.within(min(-1, interval.estimate), 1).ci
    # The delta method carries the margin over to the logit scale.
    margin = (interval.ci[1] - interval.estimate) / (1 - floor) / (position * (1 - position))
    logits = special.logit(position) + np.array([-margin, margin])
    ends = floor + (1 - floor) * special.expit(logits)
    return float(ends[0]), float(ends[1])


def _coefficients(ratings: Ratings, rows: Ints) -> Iterator[tuple[str, Influence]]:
    """Compute the coefficients that apply, and yield each with its field's name in `Agreement`."""
    basis = Basis(ratings, rows)
    unit = group(ratings.unit[rows])
    units = _Units(basis, unit, ratings.value[rows])
    yield "fleiss_kappa", units.kappa()
    for level in get_args(Level):
        yield f"alpha_{level}", units.alpha(level)
    if ratings.design == "pairwise":
        outcomes = np.sign(ratings.value[rows] - ratings.scale.midpoint)  # win, tie or loss
        if np.ptp(outcomes) > 0:
            yield "fleiss_kappa_3", _Units(basis, unit, outcomes).kappa()


class _Units:
    """The values that each unit got, from which both coefficients are computed.

    Kappa and alpha are both 1 - observed / expected disagreement, so they are linearised alike.
    Every step takes one pass over the ratings, however many different values they have.
    """

    def __init__(self, basis: Basis, unit: Ints, values: Floats) -> None:
        """Both arrays are [rows]. The units are numbered from 0, and each has two rows or more."""
        self.basis, self.unit = basis, unit
        # `domain` [values] holds the distinct values, sorted, and `value` [rows] indexes it.
        self.domain = np.unique(values)
        self.value = np.searchsorted(self.domain, values)
        self.sizes = np.bincount(unit)  # [units]
        self.others = self.sizes[unit] - 1.0  # [rows]: how many ratings each is paired with

    def kappa(self) -> Influence:
        """Compute Fleiss' kappa, in which every unit weighs the same."""
        weights = 1 / (len(self.sizes) * (self.others + 1))
        return self._influence("nominal", weights, correction=1)

    def alpha(self, level: Level) -> Influence:
        """Compute Krippendorff's alpha, in which every rating weighs the same.

        By chance it pairs a rating with any but itself, which is the `correction`.
        """
        count = len(self.unit)
        return self._influence(level, np.full(count, 1 / count), correction=(count - 1) / count)

    def _in_unit(self, values: Floats) -> Floats:
        """Sum `values` [rows] over each rating's unit."""
        return sum_by(self.unit, values)[self.unit]

    def _distances(self, level: Level, shares: Floats) -> tuple[Floats, Floats]:
        """Return two mean distances, as Krippendorff defines them, given each value's `shares`.

        The first, [rows], is from each rating to the others of its unit. The second, [values], is
        from each value to a random rating. An ordinal distance is taken between the values'
        mid-ranks among all the ratings.
        """
        if level == "nominal":
            same = group(self.unit, self.value)
            return 1 - (np.bincount(same)[same] - 1) / self.others, 1 - shares
        positions = self.domain if level == "interval" else shares.cumsum() - shares / 2
        positions = positions - shares @ positions
        # The mean squared distance to some points is that to their mean, plus their variance.
        own = positions[self.value]
        squares = np.square(own - self._in_unit(own) / (self.others + 1))
        distance = squares + (squares + self._in_unit(squares)) / self.others
        return distance, positions**2 + shares @ positions**2

    def _influence(self, level: Level, weights: Floats, correction: float) -> Influence:
        """Compute a coefficient, and split it into contributions by the delta method.

        To first order the coefficient is a sum over pairs of ratings of one unit. A pair belongs to
        its item and to both of its raters. The ratings' `weights` [rows] add up to 1.
        """
        shares = sum_by(self.value, weights)  # [values]: each value's overall share
        distance, by_chance = self._distances(level, shares)
        observed, expected = weights @ distance, shares @ by_chance
        # [rows]: `by_chance` summed over a pair, and averaged over each rating's pairs.
        chance = by_chance[self.value]
        chance += (self._in_unit(chance) - chance) / self.others
        # Each pair's contribution goes to both of its ratings, since leaving a rater out loses each
        # of their pairs whole. An item then holds its pairs twice, so its sum is halved.
        contributions = -2 * weights * (distance - observed * (chance / expected - 1)) / expected
        estimate = round(float(1 - correction * observed / expected), _DECIMALS)
        influence = self.basis.influence(estimate, contributions, resolution=2 / len(weights))
        return replace(influence, items=replace(influence.items, sums=influence.items.sums * 0.5))
