"""Read a table of ratings into a dataset."""

import hashlib
import re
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

_LEFT_OUT = ("rejected", "surplus", "check")


@dataclass(frozen=True)
class Reading:
    """What the user says about a file."""

    scale: Scale | None = None
    columns: dict[str, str] = field(default_factory=dict)  # role -> heading
    ratings: Sequence[str] = ()
    wide: str | None = None
    renames: dict[str, str] = field(default_factory=dict)
    texts: Sequence[Path] = ()
    encoding: str | None = None


def read_ratings(path: Path, reading: Reading) -> Dataset:
    shape = read_shape(path, reading.columns, reading.ratings, reading.wide, reading.encoding)
    reader = _Reader(path, shape)
    for row in shape.table.rows:
        reader.add(row)
    notes = [f"Left out: {count:,} {reason}." for reason, count in sorted(reader.left_out.items())]
    if not reader.rows:
        raise InputError(" ".join([f"{path}: has no ratings.", *notes]))
    for extra in reading.texts:
        reader.texts.add_file(extra, reading.columns, reading.encoding)

    scale, scale_notes = reader.scale(reading.scale)
    pseudonyms = _pseudonyms({row.rater for row in reader.rows})
    return Dataset(
        name=path.name,
        design="pairwise" if shape.is_pairwise else "absolute",
        scale=scale,
        rows=_finished_rows(path, reader, pseudonyms, reading.renames),
        rater_ids={name: real for real, name in pseudonyms.items()},
        excluded={pseudonyms[rater] for rater in reader.excluded & pseudonyms.keys()},
        contexts=reader.texts.contexts,
        documents=reader.texts.documents,
        notes=shape.notes + scale_notes + notes,
        interim=reader.interim,
    )


class _Reader:
    def __init__(self, path: Path, shape: Shape) -> None:
        self.path, self.shape = path, shape
        self.rows: list[Rating] = []
        self.texts = Texts()
        self.left_out: Counter[str] = Counter()
        self.excluded: set[str] = set()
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
            elif values.is_missing(row[column]):
                self.left_out["blank ratings"] += 1
            else:
                self._add_rating(cells, row[column], stated, row.place)
        if status == "excluded":
            self.excluded.add(cells.get("rater", ""))

    def _stated_scale(self, cells: dict[str, str], place: str) -> Scale | None:
        if "scale_max" not in cells:
            return None
        if values.parse_number(cells.get("format_version") or "1") != FORMAT_VERSION:
            raise InputError(f"{place}: this Evalsite reads format_version {FORMAT_VERSION}.")
        self.interim |= values.parse_number(cells.get("interim", "")) == 1
        low, high = (values.parse_number(cells.get(end, "")) for end in ("scale_min", "scale_max"))
        return None if low is None or high is None or low >= high else Scale(low, high)

    def _add_rating(
        self, cells: dict[str, str], text: str, scale: Scale | None, place: str
    ) -> None:
        item = _name(cells, "item", place) if "item" in cells else _item_for(cells, place)
        rater = _name(cells, "rater", place, MAX_ID_LENGTH) if "rater" in cells else ""
        criterion = _name(cells, "criterion", place) if "criterion" in cells else SOLE_CRITERION
        if self.shape.is_pairwise:
            a, b = _name(cells, "system_a", place), _name(cells, "system_b", place)
        else:
            a, b = _name(cells, "system", place), ""
        if a.casefold() == b.casefold():
            self.left_out["ratings of a system compared with itself"] += 1
            return

        value = values.parse_number(text)
        # A system may be called "13b": in a column of winners that is a name, not a number.
        if value is None or (b and text in (a, b) and self.shape.roles.get("rating") == "winner"):
            word = values.parse_word(text, a, b)
            if word is None:
                raise InputError(f'{place}: "{text[:60]}" is not a rating.')
            value, scale = word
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
                f"nothing without its midpoint. The ratings run from {scale}."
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
    return intern(name)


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
