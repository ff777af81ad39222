"""Compare each operation's cost at two sizes, flag what grows too fast, and put the worst first."""

from dataclasses import asdict, dataclass, field
from typing import Any

from benchmarks.operations.meter import Cost
from benchmarks.operations.tables import as_table, figure

MOST_TIME_GROWTH = 13
# Below these, a difference may be noise or the warming of a cache with a fixed size.
FEWEST_FLAGGED_SECONDS = 0.25
FEWEST_FLAGGED_MEGABYTES = 30
MOST_STREAMING_GROWTH = 1.25

_HEADINGS = (
    "Operation", "Texts", "Start s", "s", "CPU s", "MB", "Again s",
    "10x s", "CPU s", "MB", "Again s", "Time x", "MB x", "Flags",
)  # fmt: skip


@dataclass
class Row:
    """One operation with one kind of text, and its cost at each size that was measured."""

    operation: str
    texts: str
    streams: bool
    costs: dict[str, Cost] = field(default_factory=dict)

    def growth(self, name: str) -> float | None:
        """Return how many times a figure of `Cost` grew, if it is known at both sizes."""
        usual, tenfold = (getattr(cost, name) for cost in self._both())
        return tenfold / usual if usual and tenfold else None

    @property
    def failures(self) -> list[str]:
        return [f"FAILED ({size}): {c.failure}" for size, c in self.costs.items() if c.failure]

    @property
    def flags(self) -> list[str]:
        usual, tenfold = self._both()
        flags = []
        for name, flag in (("seconds", "TIME GROWS"), ("again_seconds", "TIME GROWS AGAIN")):
            is_steep = (self.growth(name) or 0) > MOST_TIME_GROWTH
            if is_steep and getattr(tenfold, name) >= FEWEST_FLAGGED_SECONDS:
                flags.append(flag)
        if self.streams and usual.megabytes and tenfold.megabytes:
            allowed = usual.megabytes * MOST_STREAMING_GROWTH
            if tenfold.megabytes > max(allowed, usual.megabytes + FEWEST_FLAGGED_MEGABYTES):
                flags.append("MEMORY GROWS")
        return flags

    def as_json(self) -> dict[str, Any]:
        growth = {name: self.growth(name) for name in ("seconds", "cpu_seconds", "megabytes")}
        return asdict(self) | {"growth": growth, "flags": self.flags}

    def cells(self) -> list[str]:
        start_ups = [cost.start_up_seconds for cost in self.costs.values() if cost.start_up_seconds]
        cells = [self.operation, self.texts, figure(min(start_ups, default=None))]
        for cost in self._both():
            cells += [figure(cost.seconds), figure(cost.cpu_seconds), figure(cost.megabytes, 0)]
            cells.append(figure(cost.again_seconds))
        cells += [figure(self.growth("seconds"), 1), figure(self.growth("megabytes"), 1)]
        skipped = [f"not run ({size}): {c.skipped}" for size, c in self.costs.items() if c.skipped]
        return [*cells, "; ".join([*self.failures, *self.flags, *skipped])]

    def _both(self) -> tuple[Cost, Cost]:
        return self.costs.get("usual", Cost()), self.costs.get("tenfold", Cost())


def worst_first(rows: list[Row]) -> list[Row]:
    """Put failures first, then flagged rows, and the slowest first among each."""

    def badness(row: Row) -> tuple[bool, bool, float]:
        longest = max((cost.seconds or 0 for cost in row.costs.values()), default=0)
        return bool(row.failures), bool(row.flags), longest

    return sorted(rows, key=badness, reverse=True)


def growth_table(rows: list[Row]) -> str:
    return as_table(_HEADINGS, [row.cells() for row in rows], text_columns=(0, 1, 13))
