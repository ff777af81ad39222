"""Pool the ratings of several sources, with their plans added up and their second tries marked."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from evalsite.analysis.dataset import Dataset
from evalsite.analysis.plans import pooled_stages
from evalsite.analysis.stored_texts import read_in_twos
from evalsite.stats.planned_sizes import Pair, pair_of, planned_sizes, sizes_reached
from evalsite.stats.ratings import Rating, Text


@dataclass
class Pooled:
    rows: list[Rating] = field(default_factory=list)
    latest_try: list[Rating] = field(default_factory=list)  # as in `Dataset`
    notes: list[str] = field(default_factory=list)


def pool(sources: Mapping[str, Dataset]) -> Pooled:
    """Join the ratings of sources whose names already agree, given from earliest to latest."""
    plans = {label: planned_sizes(source.rows) for label, source in sources.items()}
    reached = {label: sizes_reached(source.counted_rows()) for label, source in sources.items()}
    labels_by_pair: defaultdict[Pair, list[str]] = defaultdict(list)
    for label, source in sources.items():
        for pair in sorted(set(map(pair_of, source.rows))):
            labels_by_pair[pair].append(label)
    stages = {}
    for pair, labels in labels_by_pair.items():
        own = [(plans[label].get(pair, []), reached[label][pair]) for label in labels]
        for label, sizes in zip(labels, pooled_stages(own), strict=True):
            stages[label, pair] = sizes

    with_plans = [label for label in sources if plans[label]]
    # If one source was still collecting to an unknown plan, then the whole has none.
    has_plan = bool(with_plans) and all(
        plans[label] for label, source in sources.items() if source.interim and source.rows
    )
    latest, notes = _latest_tries(list(sources), labels_by_pair, with_plans)
    pooled = Pooled(notes=notes + _notes_on_responses(sources))
    for label, source in sources.items():
        for row in source.rows:
            pair = pair_of(row)
            planned = max(stages[label, pair][row.planned], 1) if has_plan else None
            pooled.rows.append(row._replace(planned=planned))
            if latest.get(pair) == label:
                alone = row.planned or max(reached[label][pair], 1)
                pooled.latest_try.append(row._replace(planned=alone))
    return pooled


def _latest_tries(
    order: list[str], labels_by_pair: Mapping[Pair, list[str]], with_plans: Collection[str]
) -> tuple[dict[Pair, str], list[str]]:
    """Return the source of each pair's ratings in `Dataset.latest_try`, and notes that explain it.

    A source with a plan was a study, with a verdict of its own, so to repeat its pair is a second
    try. Files that have no plan are only parts of one collection.
    """
    if apart := _never_rated_together(labels_by_pair):
        note = (
            "These systems were never rated in the same source, so their differences include any "
            f"between the sources' raters: {'; '.join(apart)[:400]}."
        )
        if not with_plans:
            return {}, [note]
        last = max((labels[-1] for labels in labels_by_pair.values()), key=order.index)
        rule = f"A winner is therefore named only if it also wins in {last} alone."
        in_last = [pair for pair, labels in labels_by_pair.items() if last in labels]
        return dict.fromkeys(in_last, last), [note, rule]

    repeated = {
        pair: labels[-1]
        for pair, labels in labels_by_pair.items()
        if len(labels) > 1 and any(label in with_plans for label in labels)
    }
    if not repeated:
        return {}, []
    later = ", ".join(label for label in order if label in repeated.values())
    note = (
        "To repeat a comparison gives chance a second try, so its winner must also win in the "
        f"latest study that made it: {later}."
    )
    scored = {pair: labels[-1] for pair, labels in labels_by_pair.items() if not all(pair)}
    return scored | repeated, [note]


def _never_rated_together(labels_by_pair: Mapping[Pair, list[str]]) -> list[str]:
    """In an absolute design, name every two systems that have no source in common."""
    labels = {system: set(found) for (other, system), found in labels_by_pair.items() if not other}
    return [f"{a} and {b}" for a, b in combinations(sorted(labels), 2) if not labels[a] & labels[b]]


def _notes_on_responses(sources: Mapping[str, Dataset]) -> list[str]:
    """Name the systems whose response to an item isn't the same in every source."""
    first_seen: dict[tuple[str, str], tuple[str, Text]] = {}  # the label and the text
    unequal: defaultdict[str, set[tuple[Text, Text]]] = defaultdict(set)  # by system
    for label, source in sources.items():
        if source.display.whole_conversations:  # in which each rater may have held their own
            continue
        for row in source.rows:
            for system, text in ((row.system_a, row.response_a), (row.system_b, row.response_b)):
                if system and text:
                    where, known = first_seen.setdefault((row.item, system), (label, text))
                    if where != label and known != text:
                        unequal[system].add((known, text))
    changed = [
        system
        for system, twos in unequal.items()
        if any((one or "").split() != (other or "").split() for one, other in read_in_twos(twos))
    ]
    if not changed:
        return []
    return [
        "Systems that count as one each, though they gave an item different responses in "
        f"different sources: {', '.join(sorted(changed))}."
    ]
