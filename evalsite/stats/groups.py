"""Break the comparisons down by the items' metadata, with the criteria pooled.

Two questions are kept apart. One is which system wins within a group. The other is whether a group
differs from the rest, which a winner in one group and none in another doesn't show. Each question
is one family of tests over all groups and pairs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evalsite.stats.comparisons import (
    Comparison,
    Extent,
    comparison_of,
    contrasts_by_pair,
    differences,
)
from evalsite.stats.early_looks import around, claimable, claimable_intervals
from evalsite.stats.influence import Basis, Influence
from evalsite.stats.intervals import Bounds, Interval, Method, in_batches, two_way_intervals
from evalsite.stats.means import Contrast, estimates_of, influences_of, with_stages_weighted
from evalsite.stats.ratings import Ints, Ratings, split_by
from evalsite.stats.winners.conditions import Condition
from evalsite.stats.winners.verdicts import FEWEST_ITEMS, give_verdicts, why_no_verdicts
from evalsite.stats.wording import listed

# Past these, the correction leaves little to find and the table is unreadable.
MAX_GROUPS = 30
MAX_GROUP_COMPARISONS = 5_000
_ROWS_AT_ONCE = 4_000_000

Pair = tuple[int, int]  # two systems' codes


@dataclass(frozen=True)
class Grouping:
    """One piece of the items' metadata. An item with no value, or an empty one, is in no group."""

    name: str
    value_by_item: Mapping[str, str]


@dataclass
class GroupComparison(Comparison):
    """How two systems compare on one group's items, and how that departs from the other groups.

    `departure` is the difference here less the difference on the other groups' items. It is None
    unless both have enough items.
    """

    group: str = ""
    departure: float | None = None
    departure_ci: Bounds | None = None
    departure_p_adjusted: float | None = None
    stands_out: bool = False  # whether the departure is significant, in every recount too

    @property
    def key(self) -> tuple[str, frozenset[str]]:
        return self.group, frozenset((self.system_a, self.system_b))


@dataclass
class Breakdown:
    """The comparisons within each group of items, and whether the groups differ."""

    name: str
    items: dict[str, int]  # how many rated items each group has
    items_without_value: int
    summary: str = ""
    comparisons: list[GroupComparison] = field(default_factory=list)


def break_down(
    ratings: Ratings,
    grouping: Grouping,
    method: Method,
    interim: bool,
    conditions: Sequence[Condition] = (),
) -> Breakdown:
    """Compare the systems in each group, under the same rules as their verdicts on all items."""
    split = _Split(ratings, grouping)
    sizes = {group: split.count_items(rows) for group, rows in split.rows.items()}
    breakdown = Breakdown(grouping.name, sizes, len(ratings.item_names) - sum(sizes.values()))
    if obstacle := _obstacle(grouping.name, len(sizes), len(split.collected)):
        breakdown.summary = obstacle
        return breakdown

    refusal = why_no_verdicts(ratings, interim)
    others = [(condition, _Split(condition.ratings, grouping)) for condition in conditions]
    breakdown.comparisons = split.comparisons(method)
    within: list[Comparison] = list(breakdown.comparisons)
    recounts: dict[str, list[Comparison]] = {
        condition.words: list(other.comparisons(condition.method)) for condition, other in others
    }
    give_verdicts(within, ratings.scale, interim, refusal, recounts)

    departures = split.departures(method)
    recounts = {condition.words: other.departures(method) for condition, other in others}
    give_verdicts(departures, ratings.scale, interim=True, refusal=refusal, recounts=recounts)
    _record_departures(breakdown.comparisons, departures)
    breakdown.summary = _summarise(breakdown, refusal)
    return breakdown


def _obstacle(name: str, groups: int, pairs: int) -> str:
    """Return why there is no breakdown, or "" if there can be one."""
    if not groups:
        return f"No rated item has a value for {name}."
    if groups > MAX_GROUPS:
        return f"There are {groups:,} values of {name}, and at most {MAX_GROUPS} can be compared."
    if groups * pairs > MAX_GROUP_COMPARISONS:
        return (
            f"With {pairs:,} pairs of systems in each of {groups} groups, there would be more than "
            f"the {MAX_GROUP_COMPARISONS:,} comparisons that a breakdown can have."
        )
    return ""


class _Split:
    """Some ratings, divided into the groups of their items."""

    def __init__(self, ratings: Ratings, grouping: Grouping) -> None:
        self.ratings = ratings
        of_items = [grouping.value_by_item.get(item, "") for item in ratings.item_names]
        values = sorted(set(of_items), key=_natural_order)
        code = {value: index for index, value in enumerate(values)}
        codes = np.array([code[value] for value in of_items], dtype=np.int64)[ratings.item]
        self.rows = {
            values[index]: rows
            for index, rows in split_by(codes, ratings.all_rows)
            if values[index]
        }
        # A group has no plan of its own. It is as far on as its pair's comparison on all items.
        wholes = differences(ratings, ratings.all_rows, "", Method(replicates=0))
        system = {name: index for index, name in enumerate(ratings.systems)}
        self.collected = {
            (system[whole.system_a], system[whole.system_b]): whole.collected for whole in wholes
        }

    def count_items(self, rows: Ints) -> int:
        return int(np.count_nonzero(Extent.of(self.ratings, rows).items))

    def comparisons(self, method: Method) -> list[GroupComparison]:
        """Compare each pair within each group. The result is in order of pair, and then group."""
        found: dict[Pair, list[GroupComparison]] = defaultdict(list)
        for group, rows in self.rows.items():
            contrasts = contrasts_by_pair(self.ratings, rows)
            shares = [self.collected[pair] for pair in contrasts]
            tested = [contrast for contrast, _ in contrasts.values()]
            intervals = claimable_intervals(self.ratings, tested, shares, method)
            for (pair, (contrast, basis)), interval in zip(
                contrasts.items(), intervals, strict=True
            ):
                limit = self.ratings.scale.span * len(contrast) / 2
                entry = self._entry(group, pair, _rows_of(contrast), interval.within(-limit, limit))
                found[pair].append(replace(entry, basis=basis))
        return [entry for pair in sorted(found) for entry in found[pair]]

    def departures(self, method: Method) -> list[Comparison]:
        """Test each pair's difference in each group against that in the other groups together.

        If a pair is in only two groups, the two tests would be the same, so only the first is made.
        """
        within = {group: contrasts_by_pair(self.ratings, rows) for group, rows in self.rows.items()}
        groups_of = defaultdict(list)
        for group, contrasts in within.items():
            for pair in contrasts:
                groups_of[pair].append(group)
        grouped = np.concatenate([self.ratings.all_rows[:0], *self.rows.values()])
        found: list[Comparison] = []
        for group, rows in self.rows.items():
            outside = contrasts_by_pair(self.ratings, np.setdiff1d(grouped, rows, True))
            sides = {
                pair: (contrast, outside[pair][0])
                for pair, (contrast, _) in within[group].items()
                if pair in outside and groups_of[pair][1:] != [group]
            }
            found += self._test_departures(group, sides, method)
        return found

    def _test_departures(
        self, group: str, sides: Mapping[Pair, tuple[Contrast, Contrast]], method: Method
    ) -> list[GroupComparison]:
        # The side with fewer items is the less certain, so it decides the degrees of freedom.
        smaller = {
            pair: min(map(_rows_of, both), key=self.count_items) for pair, both in sides.items()
        }
        pairs = [pair for pair in sides if self.count_items(smaller[pair]) >= FEWEST_ITEMS]

        def size(pair: Pair) -> int:
            return sum(len(mean) for contrast in sides[pair] for mean in contrast)

        return [
            entry
            for some in in_batches(pairs, size, _ROWS_AT_ONCE)
            for entry in self._test_some(group, some, sides, smaller, method)
        ]

    def _test_some(
        self,
        group: str,
        pairs: Sequence[Pair],
        sides: Mapping[Pair, tuple[Contrast, Contrast]],
        smaller: Mapping[Pair, Ints],
        method: Method,
    ) -> list[GroupComparison]:
        # The contrasts inside the group come first, and then those outside it.
        contrasts = [sides[pair][side] for side in (0, 1) for pair in pairs]
        terms = [(index, len(pairs) + index) for index in range(len(pairs))]
        tested = with_stages_weighted(self.ratings, contrasts)
        influence = Influence.joined(list(influences_of(self.ratings, tested))).combined(terms)
        rows = [smaller[pair] for pair in pairs]
        owner = np.repeat(np.arange(len(pairs)), list(map(len, rows)))
        influence = influence.resting_on(Basis(self.ratings, np.concatenate(rows), owner))
        intervals = two_way_intervals([influence], method, self.ratings.has_raters)
        estimates = estimates_of(contrasts)
        found = []
        for pair, usual, (inside, outside) in zip(pairs, intervals, terms, strict=True):
            departure = estimates[inside] - estimates[outside]
            interval = around(departure, claimable(usual, self.collected[pair]))
            limit = self.ratings.scale.span * len(sides[pair][0])
            found.append(self._entry(group, pair, smaller[pair], interval.within(-limit, limit)))
        return found

    def _entry(self, group: str, pair: Pair, rows: Ints, interval: Interval) -> GroupComparison:
        ratings = self.ratings
        entry = comparison_of(
            ratings,
            ratings.pooled_name,
            *pair,
            Extent.of(ratings, rows),
            interval,
            self.collected[pair],
        )
        return GroupComparison(**vars(entry), group=group)


def _natural_order(value: str) -> tuple[bool, int, str]:
    """Sort whole numbers by their size, and before other values."""
    return (False, len(value), value) if value.isdecimal() else (True, 0, value)


def _rows_of(contrast: Contrast) -> Ints:
    return np.concatenate([mean.rows for mean in contrast])


def _record_departures(entries: Sequence[GroupComparison], tests: Sequence[Comparison]) -> None:
    """Copy each test of a departure to its group's entry, and mirror it for a second of two."""
    test_of = {test.key: test for test in tests}
    by_pair = defaultdict(list)
    for entry in entries:
        by_pair[entry.key[1]].append(entry)
    for own in by_pair.values():
        for entry in own:
            mirrored = len(own) == 2 and entry is own[1]
            if test := test_of.get(own[0].key if mirrored else entry.key):
                entry.departure, entry.departure_ci = test.difference, test.ci
                if mirrored:
                    entry.departure = -test.difference
                    entry.departure_ci = test.ci and (-test.ci[1], -test.ci[0])
                entry.departure_p_adjusted = test.p_adjusted
                entry.stands_out = bool(test.winner)


def _summarise(breakdown: Breakdown, refusal: str) -> str:
    """Say how many comparisons have a winner, and whether the groups can be said to differ."""
    entries = breakdown.comparisons
    if not entries:
        return "No group has two systems to compare."
    if refusal:
        return f"No winner can be named in any group: {refusal}."
    winners = sum(bool(entry.winner) for entry in entries)
    count = f"A winner is named in {winners:,} of the {len(entries):,} comparisons within groups."
    phrases = []
    for entry in entries:
        if entry.stands_out and entry.departure:
            pair = (entry.system_a, entry.system_b)
            better, worse = pair if entry.departure > 0 else reversed(pair)
            phrases.append(f"for {better} against {worse} on {entry.group}")
    if phrases:
        return (
            f"The groups differ. Ratings are more favourable than in the other groups "
            f"{listed(phrases, 'more such cases')}. {count}"
        )
    if all(entry.departure_p_adjusted is None for entry in entries):
        return (
            f"Whether the groups differ can't be tested, which takes at least {FEWEST_ITEMS} items "
            f"and two raters both in a group and outside it. {count}"
        )
    return (
        "No group is shown to differ from the others. A winner in one group and none in another "
        f"is no evidence that they do. {count}"
    )
