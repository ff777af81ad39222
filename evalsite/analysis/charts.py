"""Figures, drawn with Matplotlib."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from evalsite.stats.comparisons import Comparison

# Blue and orange stay apart under every common form of colour blindness.
FIRST, NEUTRAL, SECOND = "#0b6aa8", "#d5d9de", "#e69f00"
INK = "#1c2430"

_STYLE: Any = {
    "font.size": 9.5,
    "font.family": "sans-serif",
    "text.color": INK,
    "text.parse_math": False,  # a "$" in a system's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "evalsite",
}
_METADATA = ("Creator", "Date", "Format", "Type")
_style_lock = threading.Lock()  # Matplotlib's settings are global, and the server has threads


def preference_chart(comparisons: Sequence[Comparison]) -> str:
    """A diverging bar for each comparison, centred on its neutral share, as inline SVG."""
    with _style_lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has the fonts
        file = io.StringIO()
        _draw(comparisons).savefig(file, format="svg", metadata=dict.fromkeys(_METADATA))
    svg = file.getvalue()
    return svg[svg.index("<svg") :]


def _draw(comparisons: Sequence[Comparison]) -> Figure:
    criteria = list(dict.fromkeys(entry.criterion for entry in comparisons))
    height = 0.75 + 0.3 * (len(comparisons) + len(criteria))
    figure = Figure(figsize=(10, height), layout="constrained")
    axes = figure.subplots()
    places, reach = [], 0.5
    for index, entry in enumerate(comparisons):
        y = index + criteria.index(entry.criterion) + 1
        places.append(y)
        if index == 0 or comparisons[index - 1].criterion != entry.criterion:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(
                0, y - 0.85, entry.criterion, ha="center", va="center", weight="bold", bbox=box
            )
        win, tie, loss = entry.win or 0, entry.tie or 0, entry.loss or 0
        reach = max(reach, tie / 2 + max(win, loss))
        left = -tie / 2 - win
        for share, colour, ink in ((win, FIRST, "white"), (tie, NEUTRAL, INK), (loss, SECOND, INK)):
            axes.barh(y, share, 0.78, left, color=colour, edgecolor="white", zorder=2)
            if share >= 0.06:
                axes.text(left + share / 2, y, f"{share:.0%}", ha="center", va="center", color=ink)
            left += share

    axes.set(xlim=(-reach * 1.02, reach * 1.02), ylim=(places[-1] + 0.6, -0.4))
    axes.axvline(0, color="#9aa3ad", linewidth=0.8, zorder=1)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
    axes.set_yticks(places, [_short(entry.system_a) for entry in comparisons])
    opposite = axes.secondary_yaxis("right")
    opposite.set_yticks(places, [_short(entry.system_b) for entry in comparisons])
    for side in (axes, opposite):
        side.spines[:].set_visible(False)
        side.tick_params(length=0, labelcolor=INK)
    keys = {"Left system preferred": FIRST, "Neutral": NEUTRAL, "Right system preferred": SECOND}
    handles = [Patch(color=colour, label=text) for text, colour in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 36 else f"{name[:17]}…{name[-18:]}"
