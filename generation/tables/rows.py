import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from generation.errors import InputError

MAX_LINES_ABOVE_HEADER = 50
MAX_NAME_LENGTH = 200

# What a spreadsheet would run, or such text behind the apostrophe that our exports give it.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

HeaderTest = Callable[[set[str]], bool]  # given a row's cells as column names


@dataclass(slots=True)
class Row:
    place: str
    cells: dict[str, str]  # by column name

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]  # name -> the heading as written
    rows: Iterator[Row]


def column_name(heading: str) -> str:
    """ "System A" and "system-a" are both system_a."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def checked_name(name: str, role: str, place: str, limit: int = MAX_NAME_LENGTH) -> str:
    if not name:
        raise InputError(f'{place}: the "{role}" is missing.')
    if len(name) > limit:
        raise InputError(f"{place}: the {role} is over {limit} characters long.")
    return name


def turn_number(row: Row) -> int:
    if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", row["turn"])):
        raise InputError(f'{row.place}: the turn must be a whole number, not "{row["turn"][:50]}".')
    return int(match[1])


def as_header(cells: Sequence[str], is_header: HeaderTest, place: str) -> list[str] | None:
    """The headings, if this row is the header."""
    headings = [_unguarded(cell.strip()).replace("\n", " ") for cell in cells]
    columns = [column_name(heading) for heading in headings]
    if not is_header(set(columns)):
        return None
    if repeated := {column for column in columns if column and columns.count(column) > 1}:
        raise InputError(f'{place}: two columns are "{min(repeated)}".')
    return headings


def make_table(
    headings: list[str], records: Iterable[tuple[str, list[str]]], advice: str = ""
) -> Table:
    """From each row's place and cells, without blank rows and repeats of the header."""
    columns = [column_name(heading) for heading in headings]

    def rows() -> Iterator[Row]:
        for place, raw in records:
            cells = [_unguarded(cell.strip()) if "'" in cell else cell.strip() for cell in raw]
            # The first letter settles most rows quickly.
            alike = cells and cells[0][:1].lower() == columns[0][:1]
            if not any(cells) or (alike and list(map(column_name, cells)) == columns):
                continue
            if any(cells[len(columns) :]):
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(columns)} columns.{advice}"
                )
            yield Row(place, dict(zip(columns, cells, strict=False)))

    return Table(dict(zip(columns, headings, strict=True)), rows())


def find_roles(
    columns: Iterable[str], aliases: Mapping[str, Sequence[str]], name: str
) -> dict[str, str]:
    """The column for each role that has one: the role's own name, or its only alias there."""
    present, roles = set(columns), dict[str, str]()
    for role, others in aliases.items():
        found = [role] if role in present else [other for other in others if other in present]
        if len(found) > 1:
            raise InputError(
                f'{name}: "{found[0]}" and "{found[1]}" could each be the {role}. '
                f'Rename the right one "{role}".'
            )
        roles |= {role: found[0]} if found else {}
    return roles


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
