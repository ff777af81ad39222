"""Ratings as arrays, in a form that doesn't depend on the order they came in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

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


class Rating(NamedTuple):
    """One rater's answer on one criterion. With a `system_b`, higher favours `system_a`."""

    item: str
    rater: str  # empty if unknown
    criterion: str
    system_a: str
    system_b: str  # empty in an absolute design
    value: float
    a_first: bool | None = None
    seconds: float | None = None
    response_a: str | None = None
    response_b: str | None = None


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
    side: Floats  # 1 if system_a was shown first, -1 if second; like the next two, NaN if unknown
    seconds: Floats
    length: Floats  # in characters; in a pairwise design, system_a's less system_b's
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
    codes, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        width = count_groups(column)
        if size * width >= 2**62:
            codes, size = group(codes), len(codes)
        codes, size = codes * width + column, size * width
    return np.unique(codes, return_inverse=True)[1]


def count_groups(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def split_by(codes: Ints, rows: Ints) -> Iterator[tuple[int, Ints]]:
    """Each code that occurs among `rows`, with its rows."""
    rows = rows[np.argsort(codes[rows], kind="stable")]
    present, starts = np.unique(codes[rows], return_index=True)
    return zip(present.tolist(), np.split(rows, starts)[1:], strict=True)


def tabulate(rows: Sequence[Rating], design: Design, scale: Scale) -> Ratings:
    item_names, (item,) = _coded([row.item for row in rows])
    rater_names, (rater,) = _coded([row.rater for row in rows])
    criteria, (criterion,) = _coded([row.criterion for row in rows])
    systems, (a, b) = _coded(
        [row.system_a for row in rows], [row.system_b or row.system_a for row in rows]
    )
    value = np.array([row.value for row in rows], dtype=np.float64)
    side = 2 * np.array([row.a_first for row in rows], dtype=np.float64) - 1  # None becomes NaN
    seconds = np.array([row.seconds for row in rows], dtype=np.float64)
    length = _lengths([row.response_a for row in rows])

    if design == "pairwise":
        swap = _must_swap(group(item, criterion, np.minimum(a, b), np.maximum(a, b)), a > b)
        a, b = np.where(swap, b, a), np.where(swap, a, b)
        value = np.where(swap, scale.low + scale.high - value, value)
        side = np.where(swap, -side, side)
        length = np.where(swap, -1, 1) * (length - _lengths([row.response_b for row in rows]))

    order = np.lexsort((seconds, value, group(criterion, a, b, item, rater)))
    return Ratings(
        design=design,
        scale=scale,
        item=item[order],
        rater=rater[order],
        criterion=criterion[order],
        system_a=a[order],
        system_b=b[order],
        value=value[order],
        side=side[order],
        seconds=seconds[order],
        length=length[order],
        item_names=item_names,
        rater_names=rater_names,
        criteria=criteria,
        systems=systems,
    )


def _lengths(texts: list[str | None]) -> Floats:
    return np.array([np.nan if text is None else len(text) for text in texts], dtype=np.float64)


def _must_swap(unit: Ints, against_alphabet: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A unit keeps the order of systems that all its rows share, else takes the alphabet's."""
    shared = np.bincount(unit, against_alphabet) == np.bincount(unit)
    return np.asarray(against_alphabet & ~shared[unit])


def _coded(*columns: list[str]) -> tuple[list[str], list[Ints]]:
    names = sorted(set().union(*columns))
    index = {name: code for code, name in enumerate(names)}
    return names, [np.array([index[name] for name in column], np.int64) for column in columns]
