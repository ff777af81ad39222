"""Tell whether a column holds the names of systems, where it could hold something else."""

import re
from collections.abc import Collection, Mapping

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.from_tables import headings
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables.rows import MAX_NAME_LENGTH

_IDENTIFIER = re.compile(r"[!-~]+")  # one word in ASCII, which no system message is
_ADDRESSES_A_MODEL = re.compile(
    r"\n|\b(your?|act as)[ '\u2019]|\u3042\u306a\u305f\u306f|[\u4f60\u60a8]\u662f", re.IGNORECASE
)


def holds_system_messages(
    rows: Rows, free: Collection[str], roles: Mapping[str, str], source: Source
) -> bool:
    """Say whether the column "system" holds system messages and not names, or refuse to guess."""
    if "system_prompt" in roles or {"system_prompt", "system_message"}.intersection(free):
        return False
    cells = set(rows.filled_cells("system"))
    are_identifiers = all(map(_IDENTIFIER.fullmatch, cells))
    has_names = "system" in roles or any(
        column != "system" and column in free for column in headings.NAMES
    )
    is_named = has_names or bool(source.options.systems)
    if "messages" in roles:
        needs_no_names = is_named or source.file.prompts_only
        if has_names or not cells or (needs_no_names and not are_identifiers):
            return True
        is_doubtful = bool(source.options.systems) or not are_identifiers
    elif "system" in roles or source.options.systems:
        is_doubtful = not are_identifiers
    else:
        is_doubtful = any(map(_looks_like_system_message, cells)) or (
            has_names and not are_identifiers
        )
    if is_doubtful:
        raise InputError(
            f'{source.file.name}: "system" could hold system messages, or the names of systems. '
            "Say which, with --column system_prompt=system or --column system=system."
        )
    return False


def _looks_like_system_message(cell: str) -> bool:
    return len(cell) > MAX_NAME_LENGTH or bool(_ADDRESSES_A_MODEL.search(cell))


def check_chosen_names(rows: Rows, roles: Mapping[str, str], source: Source) -> None:
    """Refuse a column given as the system that could as well hold one system's replies.

    It holds names if its heading says so, if the user has said where the replies are, if it is
    the same throughout, or if an item has several rows.
    """
    column, response = roles.get("system", ""), roles.get("response", "")
    if not response or column not in source.options.columns_for("system"):
        return
    if column in headings.NAMES or response in source.options.columns_for("response"):
        return
    item_roles = ("item", "turn", "prompt", "input", "context")
    item_columns = [roles[role] for role in item_roles if role in roles]
    items = set()
    names: set[str] = set()  # two will do, and they may be whole replies
    count = 0
    for row in rows:
        items.add(tuple(row[other] for other in item_columns))
        if len(names) < 2:
            names.add(row[column])
        count += 1
    is_constant = count > 1 and len(names) == 1
    items_repeat = bool(item_columns) and len(items) < count
    if not is_constant and not items_repeat:
        raise InputError(
            f'{source.file.name}: "{column}" could hold the names of systems, or one system\'s '
            f"replies. Add --column response={response} if it holds names, or "
            f"--column metadata={response} if it holds replies."
        )
