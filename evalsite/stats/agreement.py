"""Fleiss' kappa and Krippendorff's alpha. The unit is a task and criterion."""

from dataclasses import dataclass
from typing import Literal

import krippendorff
import numpy as np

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
    note: str = ""


def measure_agreement(ratings: Ratings, rows: Ints, criterion: str) -> Agreement:
    sizes = np.bincount(ratings.unit[rows])
    result = Agreement(criterion, int(np.sum(sizes > 1)), int(np.sum(sizes == 1)))
    rows = rows[sizes[ratings.unit[rows]] > 1]
    unit, values = group(ratings.unit[rows]), ratings.value[rows]
    distinct = len(np.unique(values))
    if not result.units:
        result.note = "no task has two ratings"
    elif distinct == 1:
        result.note = "every rating is the same, so chance alone would give full agreement"
    elif result.units * distinct**2 > MAX_COINCIDENCES:
        result.note = f"{distinct:,} different ratings are too many; round them"
    else:
        domain, counts = value_counts(unit, values)
        result.fleiss_kappa = fleiss_kappa(counts)
        result.alpha_nominal = _alpha(counts, domain, "nominal")
        result.alpha_ordinal = _alpha(counts, domain, "ordinal")
        result.alpha_interval = _alpha(counts, domain, "interval")
        if ratings.design == "pairwise":
            sides = np.sign(values - ratings.scale.midpoint)
            result.fleiss_kappa_3 = fleiss_kappa(value_counts(unit, sides)[1])
    return result


def value_counts(unit: Ints, values: Floats) -> tuple[Floats, Floats]:
    """The distinct values, and how often each unit got each: [units, values]."""
    domain, level = np.unique(values, return_inverse=True)
    counts = np.zeros((count_groups(unit), len(domain)))
    np.add.at(counts, (unit, level), 1)
    return domain, counts


def fleiss_kappa(counts: Floats) -> float | None:
    """Every unit weighs the same, however many ratings it has. None if all ratings are alike."""
    if counts.shape[1] < 2:
        return None
    sizes = counts.sum(axis=1)
    observed = np.mean((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1)))
    expected = np.sum(np.mean(counts / sizes[:, None], axis=0) ** 2)
    return float((observed - expected) / (1 - expected))


def _alpha(counts: Floats, domain: Floats, level: Level) -> float:
    return float(
        krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)
    )
