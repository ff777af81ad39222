"""Tell the systems from the other columns, in a table with a column for each system."""

from dataclasses import dataclass

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.from_tables import headings
from evalsite.formats.outputs.from_tables.cells import Kind, Tally
from evalsite.formats.outputs.from_tables.rows import Rows
from evalsite.formats.outputs.source import Source
from evalsite.formats.tables import column_name

LONG_TEXT = 80  # characters, on average


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    kind: Kind
    mean_length: float  # of the cells that aren't blank
    is_given: bool  # whether the user or the corpus has a system of its name

    @property
    def is_known(self) -> bool:
        return self.is_given or headings.is_system_name(self.name)


def find_systems(
    free: dict[str, str], rows: Rows, source: Source, has_prompts: bool
) -> dict[str, str]:
    """Pick the systems from the `free` columns, which have no role. Return their names by column.

    A column that could as well describe the items is refused, and never guessed at. Columns that
    are passed over are reported.
    """
    given = set(map(column_name, (*source.options.systems, *source.options.known_systems)))
    tallies = {name: Tally() for name in free}
    for block in rows.blocks() if free else ():
        for name, tally in tallies.items():
            tally.add(block.column(name))
    filled = [
        _Column(name, tally.kind, tally.characters / tally.cells, name in given)
        for name, tally in tallies.items()
        if tally.cells
    ]
    candidates = _candidates(filled)
    for column in candidates:
        if not column.name:
            place = next(row.place for row in rows if row[""].strip())
            raise InputError(f"{place}: there is text in a column with no heading.")
        if _is_doubtful(column, candidates, rows, has_prompts or len(free) == 1):
            heading = free[column.name]
            if len(candidates) == 1:
                raise InputError(
                    f'{source.file.name}: "{heading}" is the only column that could hold '
                    f'responses. If they are a system\'s, add --column "system={heading}". If it '
                    f'only describes the prompts, add --column "metadata={heading}".'
                )
            raise InputError(
                f'{source.file.name}: "{heading}" could be a system, or something about the '
                f'items. Say which, with --column "metadata={heading}", or with '
                "--column system=HEADING for each column that is a system."
            )
    systems = {column.name: free[column.name] for column in candidates}
    for column in filled:
        if column.name not in systems and not column.name.startswith(headings.METADATA_PREFIX):
            source.outputs.ignored_columns.append(free[column.name] or "(no heading)")
    if systems:
        source.outputs.inferred_systems[source.file.name] = list(systems.values())
    if "reasoning" in systems and "reasoning" not in given:
        source.warn(
            f'"{systems["reasoning"]}" was taken for a system, like the columns beside it. If it '
            "is none, import into a new corpus with --column metadata=reasoning."
        )
    return systems


def _candidates(columns: list[_Column]) -> list[_Column]:
    """List the columns that could be systems.

    Numbers and data are replies only under a system's name, and only where no other system
    writes sentences. Beside sentences they are likelier to be that model's verdicts.
    """
    possible = [
        column for column in columns if column.is_given or not _has_another_meaning(column.name)
    ]
    has_texts = any(column.kind == "text" for column in possible)
    found = [
        column
        for column in possible
        if column.kind in ("text", "label") or (column.is_known and not has_texts)
    ]
    if len(found) == 1 and found[0].name == "reasoning" and not found[0].is_given:
        return []
    return found


def _has_another_meaning(column: str) -> bool:
    is_thought = column in headings.ALIASES["reasoning"]
    return is_thought or headings.is_about_items(column) or headings.is_about_responses(column)


def _is_doubtful(
    column: _Column, candidates: list[_Column], rows: Rows, may_be_unanswered: bool
) -> bool:
    """Tell whether a column that could be a system could as well describe the items.

    A column with a system's name never could. A lone column could, in what may be a file of prompts
    alone. A column of labels could if it stands beside long texts, or if its labels recur, unless
    no other candidate holds sentences and the others mostly give the same answers.
    """
    others = [other for other in candidates if other is not column]
    if column.is_known:
        return False
    if not others:
        return may_be_unanswered
    if column.name == "reasoning" and len(others) == 1:  # it may be what that system thought
        return True
    if column.kind != "label":
        return False
    if any(other.mean_length > LONG_TEXT for other in others):
        return True
    labels = list(rows.filled_cells(column.name))
    if len(set(labels)) == len(labels):
        return False
    if any(other.kind == "text" for other in others):
        return True
    their_answers = {cell.casefold() for other in others for cell in rows.filled_cells(other.name)}
    return 2 * sum(label.casefold() in their_answers for label in labels) <= len(labels)
