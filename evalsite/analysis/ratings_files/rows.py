"""Turn a table's rows into ratings.

The methods text imports this module in the Python API's own process, so it must not load Django.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from sys import intern

from evalsite.analysis.export_columns import (
    ABSOLUTE_MESSAGES,
    FORMAT_VERSION,
    PAIRWISE_MESSAGES,
    PLANNED_ALONE,
    metadata_name,
)
from evalsite.analysis.plans import MAX_PLANNED
from evalsite.analysis.ratings_files import values
from evalsite.analysis.ratings_files.agreement_levels import is_level
from evalsite.analysis.ratings_files.cells import InvalidCells, Value, quoted
from evalsite.analysis.ratings_files.metadata import MetadataReader
from evalsite.analysis.ratings_files.scales import ScaleReader
from evalsite.analysis.ratings_files.shape import Shape
from evalsite.analysis.ratings_files.sheet import LEFT_OUT
from evalsite.analysis.ratings_files.texts import Texts
from evalsite.analysis.ratings_files.worded_columns import advice_on_pair
from evalsite.formats.errors import InputError
from evalsite.formats.tables.rows import MAX_NAME_LENGTH, Row, checked_name
from evalsite.stats.ratings import Rating, Scale

SOLE_CRITERION = "Rating"  # the criterion's name in a table that names none

# Under these headings, a number may be a code for a side and not a point on a scale.
_CHOICE_COLUMNS = ("winner", "choice", "preference")
_LEFT_OUT_STATUSES = ("rejected", "surplus", "check")
_TRUTHS = {"false": 0.0, "true": 1.0}


class RowReader:
    """Collects the ratings and texts of a table, one row at a time.

    After the last `add`, the `settle_` methods decide what only the whole table can tell. A *place*
    says where a row is in its file, for error messages.
    """

    def __init__(self, shape: Shape, longest_id: int) -> None:
        self.path = shape.path
        self.shape = shape
        self._longest_id = longest_id  # of a rater
        self._is_export = shape.is_export
        self._is_pairwise = shape.is_pairwise
        self._invalid = InvalidCells()
        self.rows: list[Rating] = []  # each with the responses that its own row gives, or ""
        self.texts = Texts()
        self.scales = ScaleReader(shape)
        self.metadata_names = _metadata_names(shape)  # by column
        named = [shape.sheet.table.columns[column] for column in shape.described]
        self.metadata = MetadataReader(self.metadata_names, [*named, *shape.reading.describing])
        self.planned_alone: dict[int, int] = {}  # by index into `rows`
        self.left_out: Counter[str] = Counter()  # how many ratings, by reason
        self.marked_excluded: set[int] = set()  # indexes into `rows` with the status "excluded"
        self.models: set[str] = set()  # in a model's votes, the names that the rows give it
        self.first_place_without_rater = ""
        self.interim = False

    def add(self, row: Row) -> None:
        """Take the ratings in a row, and count those that are left out."""
        shape = self.shape
        cells = {role: row.cells.get(column, "") for role, column in shape.roles.items()}
        status = cells.get("status", "").lower()
        reason = f'ratings with the status "{status}"' if status in _LEFT_OUT_STATUSES else ""
        if reason := reason or row[LEFT_OUT]:
            self.left_out[reason] += len(shape.rating_columns)
            return
        stated_scale = self._stated_scale(cells, row.place)
        self._complete(cells, row)
        for column in shape.rating_columns:
            cells |= shape.heading_cells.get(column, {})
            pair = (cells["system_a"], cells["system_b"]) if self._is_pairwise else ("", "")
            if shape.parser.is_blank(row[column], *pair):
                self.left_out["blank ratings"] += 1
            else:
                self._add_rating(cells, column, stated_scale, row)

    def _complete(self, cells: dict[str, str], row: Row) -> None:
        """Add to a row's cells, by role, what its id and the options say."""
        shape = self.shape
        if shape.roles.get("criterion") == "turn":
            # MT-Bench asks about each turn, so the criteria become "turn1" and "turn2".
            cells["criterion"] = f"turn{cells['criterion']}"
        if shape.sole_system:
            cells["system"] = shape.sole_system
        if shape.sole_pair:
            cells["system_a"], cells["system_b"] = shape.sole_pair
        if shape.sheet.model_column and not cells.get("rater"):
            self.models.add(row[shape.sheet.model_column])
        if pattern := shape.reading.ids:
            parts = pattern.split(cells["item"], row.place)
            if parts is None:
                raise InputError(
                    f'{row.place}: the id "{cells["item"][:80]}" doesn\'t fit {pattern.text}.'
                )
            cells |= parts

    def settle_invalid_cells(self) -> None:
        """Refuse the cells that aren't ratings or, if the user asked for that, leave them out."""
        if count := self._invalid.counts.total():
            skips = self.shape.reading.skip_invalid
            unknown = list(filter(self.shape.parser.is_unknown_level, self._invalid.counts))
            has_numbers = self.shape.parser.codes_are_numbers
            if unknown and (skips or (not has_numbers and any(map(is_level, unknown)))):
                raise self._question_on_levels(unknown)
            if not skips:
                raise self._invalid.refusal(advice_on_pair(self.shape, self.shape.rating_columns))
            self.left_out["invalid ratings"] = count

    def _question_on_levels(self, unknown: list[str]) -> InputError:
        """Ask for every level's number. Leaving one out would move the others, and the means."""
        sample, columns = self.shape.sheet.sample, self.shape.rating_columns
        cells = dict.fromkeys(row[column] for row in sample for column in columns)
        labels = dict.fromkeys([*filter(is_level, cells), *unknown])
        return InputError(
            f'{self.path}: "{unknown[0]}" is a level of a scale whose points aren\'t certain. Its '
            f"labels are {quoted(labels)}. To give every one of them its number, add --values "
            "CODE=MEANING."
        )

    def settle_exclusions(self) -> set[str]:
        """Return the excluded raters: those whose ratings all have the status "excluded".

        Any other rating with that status is dropped, and its rater still counts.
        """
        marked = self.marked_excluded
        if not marked:
            return set()
        raters = {self.rows[index].rater for index in marked} - {""}
        raters -= {row.rater for index, row in enumerate(self.rows) if index not in marked}
        if dropped := {index for index in marked if self.rows[index].rater not in raters}:
            self.left_out['ratings with the status "excluded"'] = len(dropped)
            kept = [index for index in range(len(self.rows)) if index not in dropped]
            self.rows = [self.rows[index] for index in kept]
            alone = self.planned_alone
            self.planned_alone = {new: alone[old] for new, old in enumerate(kept) if old in alone}
        return raters

    def _stated_scale(self, cells: dict[str, str], place: str) -> Scale | None:
        """Return the scale that a row states, as the rows of Evalsite's own exports do, or None.

        This also checks such a row's format version, and notes whether it is marked as interim.
        """
        if "scale_max" not in cells:
            return None
        if values.parse_number(cells.get("format_version") or "1") != FORMAT_VERSION:
            raise InputError(f"{place}: this Evalsite reads format_version {FORMAT_VERSION}.")
        self.interim |= values.parse_number(cells.get("interim", "")) == 1
        low, high = (values.parse_number(cells.get(end, "")) for end in ("scale_min", "scale_max"))
        return None if low is None or high is None or low >= high else Scale(low, high)

    def _add_rating(
        self, cells: dict[str, str], column: str, scale: Scale | None, row: Row
    ) -> None:
        """Parse the cell of one rating `column`, and add the rating. `cells` is by role."""
        place = row.place
        item = _item(cells, place, from_heading="item" in self.shape.heading_cells.get(column, ()))
        if cells.get("turn"):
            item = _name({"item": f"{item}:{cells['turn']}"}, "item", place)
        rater = _name(cells, "rater", place, self._longest_id) if cells.get("rater") else ""
        if not rater:
            self.first_place_without_rater = self.first_place_without_rater or place
        criterion = _name(cells, "criterion", place) if "criterion" in cells else SOLE_CRITERION
        if self._is_pairwise:
            a, b = _name(cells, "system_a", place), _name(cells, "system_b", place)
        else:
            a, b = _name(cells, "system", place), ""
        if a.casefold() == b.casefold():
            self.left_out["ratings of a system compared with itself"] += 1
            return

        value = self._valid_value(row, column, a, b, scale)
        if value is None:
            return
        if cells.get("status", "").lower() == "excluded":
            self.marked_excluded.add(len(self.rows))
        self.scales.add(value.number, value.scale, place, column)
        self.texts.add(item, a, b, cells, exact=self._is_export)
        self.metadata.add(item, intern(rater.casefold()), row)
        if planned_alone := _planned(cells, PLANNED_ALONE, place):
            self.planned_alone[len(self.rows)] = planned_alone
        seconds = values.parse_number(cells["seconds"]) if "seconds" in cells else None
        a_first = _a_first(cells.get("shown_first", ""), a, b, place) if b else None
        # Interned, so that the many ratings of one response share its text.
        response_a = intern(cells.get("response_a" if b else "response", ""))
        response_b = intern(cells.get("response_b", "") if b else "")
        self.rows.append(
            Rating(
                item,
                rater,
                criterion,
                a,
                b,
                value.number,
                a_first,
                seconds,
                response_a,
                response_b,
                _planned(cells, "planned", place),
                _by_hand(cells, place),
            )
        )

    def _valid_value(
        self, row: Row, column: str, a: str, b: str, stated: Scale | None
    ) -> Value | None:
        """Return a cell's value and the scale that its row or words give, or count it invalid."""
        shape, text = self.shape, row[column]
        is_coded = shape.parser.has_meaning_for(text)
        if (a.lower(), b.lower()) == ("b", "a") and text.lower() in ("a", "b") and not is_coded:
            raise InputError(
                f'{row.place}: "{text}" could be a system or a side. If it is a side, add --values '
                "a=a,b=b."
            )
        value = shape.parser.parse(text, a, b, names_first=column == "winner")
        if value is None or shape.usual_scales.get(column, value.scale) != value.scale:
            self._add_invalid(row, column, f'"{text[:60]}" is not a rating')
            return None
        if value.scale:
            return value
        if "," in text and values.may_have_thousands(text):
            self.scales.comma_in_doubt = self.scales.comma_in_doubt or row.place
        scale = stated or self.scales.given or shape.sheet.scale
        if scale and not scale.low <= value.number <= scale.high:
            fault = f"the rating {value.number:g} is off the scale of {scale}"
            self._add_invalid(row, column, fault)
            return None
        if b and not is_coded and (column in _CHOICE_COLUMNS or "better" in text.lower()):
            self.scales.direction_in_doubt = True
        return Value(value.number, stated)

    def _add_invalid(self, row: Row, column: str, fault: str) -> None:
        sheet = self.shape.sheet
        heading = sheet.table.columns[column] if sheet.numbered else sheet.written(column)[0]
        self._invalid.add(row[column], f'{row.place}: {fault}, in the column "{heading[:80]}".')


def _metadata_names(shape: Shape) -> dict[str, str]:
    """Return the name that each column that may be metadata would have."""
    if shape.reading.headings and "item" in shape.reading.headings.roles:
        return {}  # A row spans many items, so its other cells describe the rater.
    if not shape.is_export:
        return shape.further
    return {
        column: metadata_name(heading)
        for column, heading in shape.further.items()
        if column not in PAIRWISE_MESSAGES | ABSOLUTE_MESSAGES
    }


def _planned(cells: dict[str, str], role: str, place: str) -> int | None:
    """Return the planned size that a row of an export gives, or None if it gives none."""
    if values.is_missing(text := cells.get(role, "")):
        return None
    number = values.parse_number(text)
    # A spreadsheet may write a thousand as 1,000 or 1.000, which would pass for 1.
    if (
        number is None
        or not re.fullmatch(r"\d+(?:[.,]00?)?", text)
        or not 1 <= number <= MAX_PLANNED
    ):
        raise InputError(
            f'{place}: {role} is "{text[:60]}", not a number of judgments in plain digits.'
        )
    return int(number)


def _by_hand(cells: dict[str, str], place: str) -> bool:
    """Tell whether a row of an export counts, or doesn't, only by a researcher's choice."""
    text = cells.get("by_hand") or "0"
    number = _TRUTHS.get(text.lower(), values.parse_number(text))
    if number not in (0, 1):
        raise InputError(f'{place}: by_hand is "{text[:60]}", not 0 or 1.')
    return number == 1


def _name(cells: dict[str, str], role: str, place: str, limit: int = MAX_NAME_LENGTH) -> str:
    """Return the checked name in a role's cell, normalised, and interned to save memory."""
    name = checked_name(cells[role], role, place, limit)
    return intern(name if name.isascii() else unicodedata.normalize("NFC", name))


def _item(cells: dict[str, str], place: str, from_heading: bool) -> str:
    """Return a rating's item. Rows that have none share an item if they share a context.

    A survey's question may be too long for an id, and then stands for its item as a context does.
    """
    if "item" in cells and not (from_heading and len(cells["item"]) > MAX_NAME_LENGTH):
        return _name(cells, "item", place)
    text = cells.get("item") or cells["context"]
    if not text:
        raise InputError(f'{place}: the "context" is missing.')
    return intern(hashlib.sha256(text.encode()).hexdigest()[:12])


def _a_first(shown_first: str, a: str, b: str, place: str) -> bool | None:
    """Tell from a `shown_first` cell whether system A was shown first, or None if it is empty."""
    if not shown_first:
        return None
    choice = values.parse_word(shown_first, a, b)
    if choice == (values.A_WINS, values.CHOICE_SCALE):
        return True
    if choice == (values.B_WINS, values.CHOICE_SCALE):
        return False
    raise InputError(f'{place}: shown_first is "{shown_first[:60]}", not {a} or {b}.')
