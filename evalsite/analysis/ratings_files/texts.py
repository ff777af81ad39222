"""Collect the contexts and responses that ratings were about, from the same table or others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evalsite.analysis.ratings_files.headings import find_roles
from evalsite.analysis.ratings_files.lists import Lists
from evalsite.analysis.ratings_files.metadata import MetadataReader
from evalsite.formats.errors import InputError
from evalsite.formats.tables import read_table
from evalsite.formats.tables.blocks import Block, feed

TEXT_ROLES = {"context", "document", "response", "response_a", "response_b"}

_WANTED = "item and context, item and metadata, or item, system and response"


@dataclass
class Texts:
    """The contexts, documents and responses that have been read so far."""

    contexts: dict[str, str] = field(default_factory=dict)  # by item
    documents: dict[str, str] = field(default_factory=dict)  # by item
    responses: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and system
    # Each item and system whose rows give different responses, as when every rater held their own
    # conversation.
    varying: set[tuple[str, str]] = field(default_factory=set)

    def add(self, item: str, a: str, b: str, cells: Mapping[str, str], exact: bool = False) -> None:
        """Take a row's texts, in such a way that the order of the rows changes nothing.

        `a` and `b` are the row's systems, and `b` is empty in an absolute design. Of differing
        contexts, the last in the alphabet is kept. Unless the table is `exact`, as an export is, a
        response may be given in only one of its rows, and may differ in white space.
        """
        if TEXT_ROLES.isdisjoint(cells):
            return
        for role, by_item in (("context", self.contexts), ("document", self.documents)):
            by_item[item] = max(by_item.get(item, ""), cells.get(role, ""))
        sides = (("response_a", a), ("response_b", b)) if b else (("response", a),)
        for role, system in sides:
            if role in cells:
                given = cells[role]
                known = self.responses.get((item, system), given)
                if known != given and (exact or _differ_in_words(known, given)):
                    self.varying.add((item, system))
                self.responses[item, system] = max(known, given)

    def add_file(
        self, path: Path, named: Mapping[str, str], metadata: Collection[str], encoding: str | None
    ) -> dict[str, dict[str, str]]:
        """Take the texts from a separate table, and return its metadata, by heading and item.

        `named` has the user's headings by role, and `metadata` those that the user says are such.
        """

        def has_texts(roles: Collection[str]) -> bool:
            has_responses = "system" in roles and "response" in roles
            return has_responses or "context" in roles or "document" in roles

        def is_header(columns: set[str]) -> bool:
            roles = find_roles(columns, named)
            return "item" in roles and (has_texts(roles) or len(columns - {""}) > len(roles))

        table = read_table(path, is_header, _WANTED, encoding)
        roles = find_roles(table.columns, named)
        further = {
            column: heading
            for column, heading in table.columns.items()
            if column and column not in roles.values()
        }
        reader = MetadataReader(further, metadata)

        def take(block: Block) -> None:
            lists = Lists({role: block.column(column) for role, column in roles.items()})
            for row in zip(*map(lists.get, roles), strict=True):
                cells = dict(zip(roles, row, strict=True))
                self.add(cells["item"], cells.get("system", ""), "", cells)
            reader.add(block, range(len(block)), lists["item"], lists.get("rater"))

        for block in table.blocks():
            feed(block, take)
        found = reader.about_items(trusted=() if "rater" in roles else further)
        if not found and not has_texts(roles):
            known = ", ".join(filter(None, table.columns.values()))[:300]
            raise InputError(f"{path}: expected {_WANTED}; found {known}.")
        return {further[column]: values for column, values in found.items()}

    def own_response(self, item: str, system: str, given: str) -> str:
        """Return the response that a rating was about, from the text that its own row gives."""
        return given if (item, system) in self.varying else self.responses[item, system]

    def responses_by(self, final_names: Mapping[str, str]) -> dict[tuple[str, str], str]:
        """Return the responses for rows that give none, by item and by a system's final name.

        A response that varies is unknown, since any one of its texts could be tied to a rating that
        was about another. If every response is empty, they are all taken to be unknown.
        """
        if not any(self.responses.values()):
            return {}
        names = {name.casefold(): final for name, final in final_names.items() if name}
        # Sorted by text, so that the order of the rows doesn't matter where two names become one.
        return {
            (item, names[system.casefold()]): text
            for (item, system), text in sorted(self.responses.items(), key=lambda entry: entry[1])
            if system.casefold() in names and (item, system) not in self.varying
        }


def _differ_in_words(first: str, second: str) -> bool:
    """Tell whether two texts are both given, and differ in more than white space."""
    return bool(first and second) and first.split() != second.split()
