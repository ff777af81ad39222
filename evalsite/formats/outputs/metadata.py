"""Turn the columns that have no role into items' metadata, unless they vary within an item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from evalsite.formats.outputs.entries import Entry
from evalsite.formats.outputs.items import ItemRecord
from evalsite.formats.tables import column_name


@dataclass
class _Values:
    first: dict[str, Mapping[str, str]] = field(default_factory=dict)  # by item's key, then name
    varying: set[str] = field(default_factory=set)  # names with two values for some item

    def steady(self, key: str) -> dict[str, str]:
        """Return an item's values, apart from those whose name varies within any item."""
        first = self.first.get(key, {})
        return {name: value for name, value in first.items() if name not in self.varying}


def gather_metadata(pairs: Iterable[tuple[ItemRecord, Entry]]) -> list[str]:
    """Fill in the items' metadata, and return the names that vary within an item.

    Such a column is left out for every item. Entries of prompts are judged apart from entries of
    responses, so a file of prompts can still give a column that varies among the responses.
    """
    spellings: dict[str, str] = {}  # the first spelling of each name, by its column name
    names: dict[str, str] = {}  # the same, by every spelling met
    of_prompts = _Values()
    of_responses = _Values()
    items = {}
    for item, entry in pairs:
        # The further rows of a conversation give neither a prompt nor a response.
        is_of_response = entry.answers or entry.failed or not entry.messages
        values = of_responses if is_of_response else of_prompts
        first = dict(values.first.get(item.key, {}))
        for given, value in entry.metadata.items():
            if given not in names:
                names[given] = spellings.setdefault(column_name(given), given)
            if first.setdefault(names[given], value) != value:
                values.varying.add(names[given])
        values.first[item.key] = _shared(first, entry.metadata)
        items[item.key] = item
    for key, item in items.items():
        steady = of_responses.steady(key) | of_prompts.steady(key)  # the prompts' values win
        item.metadata = _shared(
            steady, of_prompts.first.get(key) or of_responses.first.get(key, {})
        )
    return sorted(of_prompts.varying | of_responses.varying)


def _shared(new: Mapping[str, str], existing: Mapping[str, str]) -> Mapping[str, str]:
    """Return `existing` in place of `new` if they are alike, since many entries may share it."""
    return existing if list(new.items()) == list(existing.items()) else new
