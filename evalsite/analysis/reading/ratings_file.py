"""Read a table of ratings into a dataset."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

from evalsite.analysis.dataset import Dataset
from evalsite.analysis.raw_export import FORMAT_VERSION
from evalsite.analysis.reading import values
from evalsite.analysis.reading.shape import Shape, read_shape
from evalsite.analysis.reading.texts import Texts
from evalsite.raters.models import MAX_ID_LENGTH
from evalsite.stats.ratings import Rating, Scale
from evalsite.studies.models import pseudonym
from evalsite.systems.outputs_file import MAX_NAME_LENGTH
from evalsite.tables import Row
from generation.errors import InputError

MAX_SYSTEMS = 100
MAX_CRITERIA = 50
SOLE_CRITERION = "Rating"

_CHOICE_COLUMNS = ("winner", "choice", "preference")
_LEFT_OUT = ("rejected", "surplus", "check")


@dataclass(frozen=True)
class Reading:
    """What the user says about a file."""

    scale: Scale | None = None
    columns: dict[str, str] = field(default_factory=dict)  # role -> heading
    ratings: Sequence[str] = ()
    wide: str | None = None
    higher: str | None = None  # "a" or "b": the system that a higher number favours
    renames: dict[str, str] = field(default_factory=dict)
    texts: Sequence[Path] = ()
    encoding: str | None = None


def read_ratings(path: Path, reading: Reading) -> Dataset:
    shape = read_shape(path, reading.columns, reading.ratings, reading.wide, reading.encoding)
    reader = _Reader(path, shape)
    for row in shape.table.rows:
        reader.add(row)
    excluded = reader.settle_exclusions()
    notes = [f"Left out: {count:,} {reason}." for reason, count in sorted(reader.left_out.items())]
    if not reader.rows:
        raise InputError(" ".join([f"{path}: has no ratings.", *notes]))
    for extra in reading.texts:
        reader.texts.add_file(extra, reading.columns, reading.encoding)

    direction = reader.direction(reading.higher)
    scale, scale_notes = reader.scale(reading.scale)
    if reading.higher == "b":
        reader.rows = [
            row._replace(value=scale.low + scale.high - row.value) for row in reader.rows
        ]
    spelling = _spellings(row.rater for row in reader.rows)
    if "" in spelling and len(spelling) > 1:
        raise InputError(f'{reader.first_unnamed}: the "rater" is missing.')
    names = _pseudonyms(set(spelling.values()))
    pseudonyms = {rater: names[usual] for rater, usual in spelling.items()}
    rows = _finished_rows(path, reader, pseudonyms, reading.renames)
    return Dataset(
        name=path.name,
        design="pairwise" if shape.is_pairwise else "absolute",
        scale=scale,
        rows=rows,
        rater_ids={name: real for real, name in names.items()},
        excluded={pseudonyms[rater] for rater in excluded & pseudonyms.keys()},
        contexts=reader.texts.contexts,
        documents=reader.texts.documents,
        notes=scale_notes + notes + _repeats(path, rows, shape, bool(reading.columns)),
        reading=shape.remarks + direction,
        interim=reader.interim,
    )


class _Reader:
    def __init__(self, path: Path, shape: Shape) -> None:
        self.path, self.shape = path, shape
        self.rows: list[Rating] = []
        self.texts = Texts()
        self.left_out: Counter[str] = Counter()
        self.marked_excluded: set[int] = set()  # indexes of rows
        self.first_unnamed = ""
        self.direction_in_doubt = False
        self.interim = False
        self.scales: dict[Scale | None, str] = {}  # that rows state or imply -> the first place
        self.places: dict[float, str] = {}  # each value -> the first place

    def add(self, row: Row) -> None:
        shape = self.shape
        cells = {role: row.cells.get(column, "") for role, column in shape.roles.items()}
        status = cells.get("status", "").lower()
        stated = self._stated_scale(cells, row.place)
        if shape.roles.get("criterion") == "turn":
            cells["criterion"] = f"turn{cells['criterion']}"
        for column in shape.rating_columns:
            if shape.headings_name:
                cells[shape.headings_name] = shape.table.columns[column]
            if status in _LEFT_OUT:
                self.left_out[f'ratings with the status "{status}"'] += 1
            elif values.is_missing(row[column]) and not _names_a_side(row[column], cells):
                self.left_out["blank ratings"] += 1
            else:
                self._add_rating(cells, column, row[column], stated, row.place)

    def settle_exclusions(self) -> set[str]:
        """A rater is excluded if all their rows say so. Otherwise just those rows are left out."""
        marked = self.marked_excluded
        raters = {self.rows[index].rater for index in marked} - {""}
        raters -= {
            row.rater for index, row in enumerate(self.rows) if marked and index not in marked
        }
        if single := {index for index in marked if self.rows[index].rater not in raters}:
            self.left_out['ratings with the status "excluded"'] = len(single)
            self.rows = [row for index, row in enumerate(self.rows) if index not in single]
        return raters

    def direction(self, higher: str | None) -> list[str]:
        if not self.shape.is_pairwise or None not in self.scales:
            if higher:
                raise InputError(f"{self.path}: --higher is for pairwise ratings given as numbers.")
            return []
        if self.direction_in_doubt and not higher:
            raise InputError(
                f"{self.path}: its numbers could favour either system. Add --higher a or --higher "
                "b, with --scale. If they are codes (1 = first, 2 = second, 0 = tie), replace them "
                "with A, B and tie."
            )
        return [f"A higher rating was taken to favour system_{higher or 'a'}."]

    def _stated_scale(self, cells: dict[str, str], place: str) -> Scale | None:
        if "scale_max" not in cells:
            return None
        if values.parse_number(cells.get("format_version") or "1") != FORMAT_VERSION:
            raise InputError(f"{place}: this Evalsite reads format_version {FORMAT_VERSION}.")
        self.interim |= values.parse_number(cells.get("interim", "")) == 1
        low, high = (values.parse_number(cells.get(end, "")) for end in ("scale_min", "scale_max"))
        return None if low is None or high is None or low >= high else Scale(low, high)

    def _add_rating(
        self, cells: dict[str, str], column: str, text: str, scale: Scale | None, place: str
    ) -> None:
        item = _name(cells, "item", place) if "item" in cells else _item_for(cells, place)
        if cells.get("turn"):
            item = _name({"item": f"{item}:{cells['turn']}"}, "item", place)
        rater = _name(cells, "rater", place, MAX_ID_LENGTH) if cells.get("rater") else ""
        if not rater:
            self.first_unnamed = self.first_unnamed or place
        criterion = _name(cells, "criterion", place) if "criterion" in cells else SOLE_CRITERION
        if self.shape.is_pairwise:
            a, b = _name(cells, "system_a", place), _name(cells, "system_b", place)
        else:
            a, b = _name(cells, "system", place), ""
        if a.casefold() == b.casefold():
            self.left_out["ratings of a system compared with itself"] += 1
            return

        value = values.parse_number(text)
        # A system may be called "13": in a column of winners that is a name, not a number.
        if value is None or (b and text in (a, b) and column == "winner"):
            if (a.lower(), b.lower(), text.lower() in ("a", "b")) == ("b", "a", True):
                raise InputError(
                    f'{place}: "{text}" could be a system or a side. Rename the systems.'
                )
            word = values.parse_word(text, a, b)
            if word is None:
                raise InputError(f'{place}: "{text[:60]}" is not a rating.')
            value, scale = word
        elif b and (column in _CHOICE_COLUMNS or "better" in text.lower()):
            self.direction_in_doubt = True
        if cells.get("status", "").lower() == "excluded":
            self.marked_excluded.add(len(self.rows))
        self.scales.setdefault(scale, place)
        self.places.setdefault(value, place)
        self.texts.add(item, a, b, cells)
        seconds = values.parse_number(cells["seconds"]) if "seconds" in cells else None
        a_first = _a_first(cells.get("shown_first", ""), a, b, place) if b else None
        self.rows.append(Rating(item, rater, criterion, a, b, value, a_first, seconds))

    def scale(self, given: Scale | None) -> tuple[Scale, list[str]]:
        if len(self.scales) > 1:
            first, second, *_ = self.scales.values()
            raise InputError(f"{second}: this rating is not on the same scale as at {first}.")
        (own,) = self.scales
        if own and given and own != given:
            raise InputError(f"{self.path}: its ratings run from {own}, not {given}. Omit --scale.")
        scale = own or given
        if scale is None:
            scale = self._scale_in_use()
            return scale, [f"The scale was taken to be {scale}, the range of the ratings."]
        for value, place in self.places.items():
            if not scale.low <= value <= scale.high:
                raise InputError(f"{place}: the rating {value:g} is off the scale of {scale}.")
        return scale, []

    def _scale_in_use(self) -> Scale:
        scale = Scale(min(self.places), max(self.places))
        if self.shape.is_pairwise:
            raise InputError(
                f"{self.path}: add --scale, as in --scale 1-5, since a pairwise rating means "
                f"nothing without its midpoint. The ratings run from {scale}. Higher is taken to "
                "favour system_a, unless you add --higher b."
            )
        if not scale.span:
            raise InputError(f"{self.path}: every rating is {scale.low:g}, so add --scale.")
        stray = values.stray_value(Counter(row.value for row in self.rows))
        if stray is not None:
            raise InputError(
                f"{self.places[stray]}: the rating {stray:g} looks off the scale of the others. "
                "Correct it, or confirm it with --scale."
            )
        return scale


def _name(cells: dict[str, str], role: str, place: str, limit: int = MAX_NAME_LENGTH) -> str:
    name = cells[role]
    if not name:
        raise InputError(f'{place}: the "{role}" is missing.')
    if len(name) > limit:
        raise InputError(f"{place}: the {role} is over {limit} characters long.")
    return intern(name if name.isascii() else unicodedata.normalize("NFC", name))


def _names_a_side(text: str, cells: dict[str, str]) -> bool:
    return bool(text) and text in (cells.get("system_a"), cells.get("system_b"))


def _repeats(path: Path, rows: list[Rating], shape: Shape, columns_named: bool) -> list[str]:
    """Many repeats beside an unread column suggest that it is what tells them apart."""
    repeats = len(rows) - len({hash(row[:5]) for row in rows}) if rows[0].rater else 0
    if 3 * repeats >= len(rows) and shape.unused and not columns_named:
        raise InputError(
            f"{path}: {repeats:,} ratings repeat a rater, item, system and criterion. If one of "
            f"{', '.join(shape.unused)[:300]} tells them apart, name it, as in --column "
            "criterion=HEADING or --column turn=HEADING. If not, add --column item=HEADING."
        )
    note = f"Ratings that repeat a rater on a task and criterion, all counted: {repeats:,}."
    return [note] if repeats else []


def _item_for(cells: dict[str, str], place: str) -> str:
    """With no id, rows that share a context share an item."""
    if not cells["context"]:
        raise InputError(f'{place}: the "context" is missing.')
    return intern(hashlib.sha256(cells["context"].encode()).hexdigest()[:12])


def _a_first(shown_first: str, a: str, b: str, place: str) -> bool | None:
    if not shown_first:
        return None
    choice = values.parse_word(shown_first, a, b)
    if choice not in ((3, values.CHOICE_SCALE), (1, values.CHOICE_SCALE)):
        raise InputError(f'{place}: shown_first is "{shown_first[:60]}", not {a} or {b}.')
    return choice == (3, values.CHOICE_SCALE)


def _pseudonyms(raters: set[str]) -> dict[str, str]:
    if all(re.fullmatch(r"rater-\d{4,9}|", rater) for rater in raters):
        return {rater: rater for rater in raters}
    return {rater: pseudonym(number) for number, rater in enumerate(sorted(raters), 1)}


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Names that differ only in letter case all become the commonest of them."""
    counts = Counter(names)
    ranked = sorted(counts, key=lambda name: (counts[name], name))
    commonest = {name.casefold(): name for name in ranked}
    return {name: commonest[name.casefold()] for name in counts}


def _finished_rows(
    path: Path, reader: _Reader, pseudonyms: dict[str, str], renames: dict[str, str]
) -> list[Rating]:
    rows = reader.rows
    criteria = _spellings(row.criterion for row in rows)
    systems = _spellings(name for row in rows for name in (row.system_a, row.system_b))
    for old, new in renames.items():
        matching = [name for name in systems if name.casefold() == old.casefold()]
        if not matching:
            raise InputError(f'{path}: has no system "{old}" to rename.')
        systems |= dict.fromkeys(matching, new)
    for kind, names, limit in (
        ("systems", systems, MAX_SYSTEMS),
        ("criteria", criteria, MAX_CRITERIA),
    ):
        if len(set(names.values()) - {""}) > limit:
            raise InputError(f"{path}: has over {limit} {kind}. Is the right column being read?")
    for a, b in {row[3:5] for row in rows}:
        if systems[a] == systems[b]:
            raise InputError(f"{path}: after renaming, {a} and {b} are one system against itself.")

    responses = reader.texts.responses_by(systems)
    for index, (item, rater, criterion, a, b, *rest, _, _) in enumerate(rows):
        a, b = systems[a], systems[b]
        texts = responses.get((item, a)), responses.get((item, b))
        rows[index] = Rating._make(
            (item, pseudonyms[rater], criteria[criterion], a, b, *rest, *texts)
        )
    return rows
