"""The preference between two systems at equal length and formatting.

Each pair's preference is regressed on the differences in style between its two replies, as in
Arena-Hard's style control, and is read off where those differences are zero. That answers another
question than the verdict does, so no winner is named from it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalsite.stats.comparisons import pair_preferences
from evalsite.stats.early_looks import around, claimable
from evalsite.stats.influence import Influence, sum_by
from evalsite.stats.intervals import Bounds, Method, two_way_intervals
from evalsite.stats.ratings import Floats, Ints, Rating, Ratings, Style, Text
from evalsite.stats.winners.verdicts import FEWEST_ITEMS

FEATURES = Style._fields
# Equal style counts as an extrapolation if reaching it multiplies the variance by more than this.
MOST_INFLATION = 10
_MOST_LEVERAGE = 0.9
_RIDGE = 1e-10  # lets features that always go together be fitted

# Each pattern starts with a literal character, which the search can skip ahead to.
_HEADING = re.compile(r"\n[ \t]*#{1,6}[ \t]")
_LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]")
_BOLD = re.compile(r"\*\*[^*\n]+\*\*")
_UNDERSCORED_BOLD = re.compile(r"__[^_\n]+__")
_HAS_MORE = ("is the longer", "has more headings", "has more list items", "has more bold text")


@dataclass
class EqualStyle:
    """A pair's mean preference as it is, and as it would be at equal length and formatting.

    Both are in scale points, and above zero they favour `system_a`. Where there is no figure or no
    interval, `note` says why.
    """

    criterion: str
    system_a: str
    system_b: str
    ratings: int  # those whose two replies are known, on which both figures rest
    plain: float
    difference: float | None = None
    ci: Bounds | None = None
    note: str = ""


def count_style(text: str) -> Style:
    """Measure a text's style. Nothing inside a fenced block of code counts as formatting."""
    prose = "\n" + ("".join(text.split("```")[::2]) if "`" in text else text)
    headings = len(_HEADING.findall(prose)) if "#" in prose else 0
    bold = len(_BOLD.findall(prose)) if "*" in prose else 0
    if "_" in prose:
        bold += len(_UNDERSCORED_BOLD.findall(prose))
    return Style(len(text), headings, len(_LIST_ITEM.findall(prose)), bold)


def _style_of(text: Text) -> Style:
    return count_style(text) if isinstance(text, str) else text.style


def style_gaps(ratings: Ratings, rows: Sequence[Rating]) -> Floats | None:
    """Return how far system_a's reply exceeds system_b's in each feature, relative to their sum.

    `ratings` was tabulated from `rows`. The result is [ratings, features], with NaN where a reply
    is unknown. It is None in an absolute design, or if no rating has both replies.
    """
    if ratings.design != "pairwise" or np.isnan(ratings.length).all():
        return None
    codes: dict[Text | None, int] = {None: 0}
    first = np.array([codes.setdefault(row.response_a, len(codes)) for row in rows])
    second = np.array([codes.setdefault(row.response_b, len(codes)) for row in rows])
    unknown = (np.nan,) * len(FEATURES)
    counts = np.array([unknown if text is None else _style_of(text) for text in codes], float)
    a, b = counts[first[ratings.source]], counts[second[ratings.source]]
    return np.asarray(np.where(ratings.swapped[:, None], b - a, a - b) / np.maximum(a + b, 1))


def preferences_at_equal_style(
    ratings: Ratings, gaps: Floats, rows: Ints, criterion: str, method: Method
) -> list[EqualStyle]:
    """Adjust the preference of each pair in `rows` whose replies are known, by its `style_gaps`."""
    entries: list[EqualStyle] = []
    fitted: list[tuple[EqualStyle, _Regression, float]] = []
    for a, b, pair_rows, lean in sorted(pair_preferences(ratings, rows), key=lambda pair: pair[:2]):
        known = ~np.isnan(gaps[pair_rows, 0])
        if not known.any():
            continue
        own, lean = pair_rows[known], lean[known]
        entry = EqualStyle(
            criterion, ratings.systems[a], ratings.systems[b], len(own), float(lean.mean())
        )
        entries.append(entry)
        towards_a = np.where(ratings.system_a[own, None] == a, gaps[own], -gaps[own])
        regression = _Regression(ratings, own, lean, towards_a)
        entry.note = regression.obstacle(entry.system_a, entry.system_b)
        if not entry.note:
            fitted.append((entry, regression, ratings.collected(pair_rows)))

    influences = (regression.influence() for _, regression, _ in fitted)
    intervals = two_way_intervals(influences, method, ratings.has_raters)
    limit = ratings.scale.span / 2
    for (entry, regression, collected), usual in zip(fitted, intervals, strict=True):
        entry.difference = min(max(regression.intercept, -limit), limit)
        interval = around(entry.difference, claimable(usual, collected)).within(-limit, limit)
        entry.ci, entry.note = interval.ci, interval.note
    return entries


class _Regression:
    """One pair's least-squares fit of `lean` [rows] on an intercept and `gaps` [rows, features]."""

    def __init__(self, ratings: Ratings, rows: Ints, lean: Floats, gaps: Floats) -> None:
        self.ratings, self.rows, self.lean = ratings, rows, lean
        self.item = np.unique(ratings.item[rows], return_inverse=True)[1]
        # These three are [items, features], and tell which way any of an item's replies differ.
        self.more, self.fewer, self.equal = (
            self._on_items(marks) for marks in (gaps > 0, gaps < 0, gaps == 0)
        )
        # A slope can't be told from the effects of the items unless several items bear on it.
        self.used = (self.more | self.fewer).sum(axis=0) >= FEWEST_ITEMS
        self.predictors = np.column_stack([np.ones(len(rows)), gaps[:, self.used]])
        self.inverse = self._inverse(self.predictors)
        self.intercept = float(self.inverse[0] @ (self.predictors.T @ lean))

    def _on_items(self, marks: np.ndarray) -> np.ndarray:
        marked = np.zeros((self.item.max() + 1, len(FEATURES)), dtype=bool)
        row, feature = np.nonzero(marks)
        marked[self.item[row], feature] = True
        return marked

    def _inverse(self, weighted: Floats) -> Floats:
        products = weighted.T @ self.predictors
        ridge = np.diag([0.0] + [_RIDGE * len(self.rows)] * int(self.used.sum()))
        return np.linalg.inv(products + ridge).astype(np.float64)

    def obstacle(self, system_a: str, system_b: str) -> str:
        """Return why the preference at equal style can't be given, or "" if it can."""
        if len(self.equal) < FEWEST_ITEMS * self.predictors.shape[1]:
            return "there are too few items to tell style from the systems"
        for system, exceptions in ((system_a, self.fewer), (system_b, self.more)):
            one_sided = self.used & ((exceptions | self.equal).sum(axis=0) < FEWEST_ITEMS)
            if one_sided.any():
                return (
                    f"the reply of {system} {_HAS_MORE[int(one_sided.argmax())]} on all or nearly "
                    "all items, so equal style would be an extrapolation"
                )
        if self.inverse[0, 0] * len(self.rows) > MOST_INFLATION:
            return (
                "the two systems' styles hardly overlap, so equal style would be an extrapolation"
            )
        return ""

    def influence(self) -> Influence:
        """Split the intercept into contributions. The stages of an enlarged plan are weighted."""
        weight = self.ratings.plan.weight
        emphasis = np.ones(len(self.rows)) if weight is None else weight[self.rows]
        weighted = self.predictors * emphasis[:, None]
        inverse = self.inverse if weight is None else self._inverse(weighted)
        sensitivity = weighted @ inverse  # [rows, coefficients]: how each rating moves each
        coefficients = self.lean @ sensitivity
        residuals = self.lean - self.predictors @ coefficients
        # The fit leans towards an item by its leverage, which shrinks its residuals. `Influence`
        # makes up only for the item's share, which is its leverage in a plain mean.
        leverage = sum_by(self.item, (sensitivity * self.predictors).sum(axis=1))
        share = sum_by(self.item, emphasis) / emphasis.sum()
        restored = np.maximum((1 - share) / (1 - np.minimum(leverage, _MOST_LEVERAGE)), 1)
        contributions = sensitivity[:, 0] * residuals * restored[self.item]
        resolution = self.ratings.step * float(np.abs(sensitivity[:, 0]).max())
        return Influence.of(
            self.ratings, self.rows, float(coefficients[0]), contributions, resolution, emphasis
        )
