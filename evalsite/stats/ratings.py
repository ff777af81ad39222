"""Ratings as arrays, in a form that doesn't depend on the order they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Design = Literal["pairwise", "absolute"]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @property
    def midpoint(self) -> float:
        return (self.low + self.high) / 2

    @property
    def span(self) -> float:
        return self.high - self.low

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True, slots=True)
class Rating:
    """One rater's answer on one criterion. With a `system_b`, higher favours `system_a`."""

    item: str
    rater: str  # empty if unknown
    criterion: str
    system_a: str
    system_b: str  # empty in an absolute design
    value: float


@dataclass(frozen=True)
class Ratings:
    """One entry a rating. The integer columns index the sorted lists of names."""

    design: Design
    scale: Scale
    item: Ints
    rater: Ints
    criterion: Ints
    system_a: Ints
    system_b: Ints  # equal to system_a in an absolute design
    value: Floats
    item_names: Sequence[str] = field(repr=False)
    rater_names: Sequence[str] = field(repr=False)
    criteria: Sequence[str]
    systems: Sequence[str]

    def __len__(self) -> int:
        return len(self.value)

    @property
    def has_raters(self) -> bool:
        return any(self.rater_names)

    @cached_property
    def pair(self) -> Ints:
        """Which systems are rated, in either order."""
        first = np.minimum(self.system_a, self.system_b)
        return group(first, self.system_a + self.system_b - first)

    @cached_property
    def task(self) -> Ints:
        return group(self.item, self.pair)

    @cached_property
    def unit(self) -> Ints:
        """A task and criterion: what raters can agree on."""
        return group(self.task, self.criterion)

    @cached_property
    def cell(self) -> Ints:
        return group(self.item, self.rater)

    @cached_property
    def judgment(self) -> Ints:
        """One rater's answers to one task. A rater's second answer on a unit starts another."""
        answer = group(self.unit, self.rater)
        order = np.argsort(answer, kind="stable")
        repeat = np.empty_like(answer)
        repeat[order] = np.arange(len(answer)) - np.searchsorted(answer[order], answer[order])
        return group(self.task, self.rater, repeat)

    @cached_property
    def step(self) -> float:
        """The least by which two ratings can differ."""
        gaps = np.diff(np.unique(self.value))
        return float(min(gaps.min(initial=1.0), self.scale.span or 1.0))


def group(*columns: Ints) -> Ints:
    """Number the distinct combinations from 0, in sorted order."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes = np.unique(codes * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return codes


def count_groups(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def tabulate(rows: Sequence[Rating], design: Design, scale: Scale) -> Ratings:
    item_names, (item,) = _coded([row.item for row in rows])
    rater_names, (rater,) = _coded([row.rater for row in rows])
    criteria, (criterion,) = _coded([row.criterion for row in rows])
    systems, (a, b) = _coded(
        [row.system_a for row in rows], [row.system_b or row.system_a for row in rows]
    )
    value = np.array([row.value for row in rows], dtype=np.float64)

    swap = _must_swap(group(item, criterion, np.minimum(a, b), np.maximum(a, b)), a > b)
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    value = np.where(swap, scale.low + scale.high - value, value)

    order = np.lexsort((value, rater, item, b, a, criterion))
    item, rater, criterion, a, b = (column[order] for column in (item, rater, criterion, a, b))
    return Ratings(
        design,
        scale,
        item,
        rater,
        criterion,
        a,
        b,
        value[order],
        item_names,
        rater_names,
        criteria,
        systems,
    )


def _must_swap(unit: Ints, against_alphabet: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A unit keeps the order of systems that all its rows share, else takes the alphabet's."""
    shared = np.bincount(unit, against_alphabet) == np.bincount(unit)
    return np.asarray(against_alphabet & ~shared[unit])


def _coded(*columns: list[str]) -> tuple[list[str], list[Ints]]:
    names = sorted(set().union(*columns))
    index = {name: code for code, name in enumerate(names)}
    return names, [np.array([index[name] for name in column], np.int64) for column in columns]
