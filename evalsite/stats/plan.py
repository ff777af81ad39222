"""How much of what was planned the judgments so far amount to.

Each judgment says how many were planned for its comparison when it was given. A comparison with
several such numbers was enlarged, perhaps because its results had been seen. The judgments that
came after a change then share, between them, the weight of those that were still to come before it
(Cui, Hung and Wang 1999). A larger plan so makes the test sharper, but gives it no second try.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Plan:
    """What each rating counts for. A *pair* is a single system in an absolute design."""

    complete: NDArray[np.bool_]  # [pairs]: whether nothing more was planned
    part: NDArray[np.float64]  # [ratings]: its judgment's share of all that its pair will tell
    weight: NDArray[np.float64] | None  # [ratings]: its weight in tests; None if all are equal


def weigh(
    pair: NDArray[np.int64], opens_judgment: NDArray[np.bool_], planned: NDArray[np.float64]
) -> Plan:
    """Work out the plan from three arrays of shape [ratings].

    `opens_judgment` marks one rating of each judgment. `planned` is the number of judgments that
    were planned for the rating's pair, and is NaN if they are all there.
    """
    complete = np.ones(pair.max(initial=-1) + 1, dtype=bool)
    part = np.zeros(len(pair))
    if np.isnan(planned).all():
        return Plan(complete, part, None)
    weight = np.ones(len(pair))
    has_plan = np.zeros_like(complete)
    has_plan[pair[~np.isnan(planned)]] = True
    planned_rows = np.flatnonzero(has_plan[pair])
    by_pair = planned_rows[np.argsort(pair[planned_rows], kind="stable")]
    codes, starts = np.unique(pair[by_pair], return_index=True)
    for code, rows in zip(codes, np.split(by_pair, starts)[1:], strict=True):
        own = np.nan_to_num(planned[rows], nan=np.nanmax(planned[rows]))
        sizes, stage = np.unique(own, return_inverse=True)
        given = np.bincount(stage, opens_judgment[rows]).astype(np.float64)
        weights = _stage_weights(sizes, given)
        complete[code] = given.sum() >= sizes[-1]
        part[rows] = weights[stage] ** 2 / sizes[0]
        weight[rows] = weights[stage] / weights[stage].mean()
    return Plan(complete, part, None if np.allclose(weight, 1) else weight)


def _stage_weights(sizes: NDArray[np.float64], given: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the weight of a judgment in each stage, from each stage's plan and its judgments."""
    given_before = np.cumsum(given)[:-1]  # [changes]
    to_come_before = np.maximum(sizes[:-1] - given_before, 1)
    to_come_after = np.maximum(sizes[1:] - given_before, 1)
    return np.cumprod([1.0, *np.sqrt(to_come_before / to_come_after)])
