"""Read a table of ready responses."""

from dataclasses import dataclass, field
from pathlib import Path

from evalsite.tables import checked_name, read_table
from generation.errors import InputError

MAX_RESPONSE_LENGTH = 50_000


@dataclass
class Outputs:
    """Items and systems are as first spelt in the file."""

    has_contexts: bool
    responses: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and system
    contexts: dict[str, str] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)  # each item's first row


def read_outputs(path: Path, encoding: str | None = None) -> Outputs:
    table = read_table(
        path, {"item", "system", "response"}.issubset, "item, system and response", encoding
    )
    outputs = Outputs(has_contexts="context" in table.columns)
    spellings: dict[str, str] = {}
    for row in table.rows:
        item, system = (checked_name(row[role], role, row.place) for role in ("item", "system"))
        system = spellings.setdefault(system.casefold(), system)
        if "response" not in row.cells:
            raise InputError(f'{row.place}: has no "response", not even an empty one.')
        if len(row["response"]) > MAX_RESPONSE_LENGTH:
            raise InputError(
                f"{row.place}: the response is over {MAX_RESPONSE_LENGTH:,} characters long."
            )
        if outputs.responses.setdefault((item, system), row["response"]) != row["response"]:
            raise InputError(f'{row.place}: a second, different response by {system} to "{item}".')
        outputs.places.setdefault(item, row.place)
        # People often fill these in on an item's first row only.
        for column, by_item in (("context", outputs.contexts), ("document", outputs.documents)):
            if row[column] and by_item.setdefault(item, row[column]) != row[column]:
                raise InputError(
                    f'{row.place}: item "{item}" has another {column} at {outputs.places[item]}.'
                )
    if not outputs.responses:
        raise InputError(f"{path}: has a header but no responses.")
    return outputs
