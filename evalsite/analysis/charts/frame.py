"""What every figure shares."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

# Blue and orange stay apart under every common form of colour blindness, and so do the steps of
# the cividis colour map, which was made for that.
FIRST, NEUTRAL, SECOND = "#0b6aa8", "#d5d9de", "#e69f00"
INK, RULE = "#1c2430", "#9aa3ad"
WIDTH = 10  # inches

_STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a "$" in a system's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "evalsite",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_METADATA = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["CreationDate"]),
}
_style_lock = threading.Lock()  # Matplotlib's settings are global, and the server has threads


@dataclass(frozen=True)
class Chart:
    name: str  # of the table that holds its figures
    description: str
    draw: Callable[[], Figure]

    def render(self, form: Literal["svg", "pdf"]) -> bytes:
        file = io.BytesIO()
        with _style_lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # in SVG, the browser has them
            self.draw().savefig(file, format=form, metadata=_METADATA[form])
        return file.getvalue()

    def inline_svg(self) -> str:
        svg = self.render("svg").decode()
        return svg[svg.index("<svg") :]


def new_figure(rows: int) -> Figure:
    return Figure(figsize=(WIDTH, 0.75 + 0.3 * rows), layout="constrained")


def short(name: str) -> str:
    name = "".join(filter(str.isprintable, name))  # control characters aren't valid in SVG
    return name if len(name) <= 36 else f"{name[:17]}…{name[-18:]}"
