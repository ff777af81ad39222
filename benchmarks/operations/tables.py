"""Lay figures out in columns for the terminal."""

from collections.abc import Container, Sequence


def figure(value: float | None, places: int = 2) -> str:
    return "" if value is None else f"{value:,.{places}f}"


def as_table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Container[int]
) -> str:
    """Align the columns of text to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = [
            cell.ljust(widths[at]) if at in text_columns else cell.rjust(widths[at])
            for at, cell in enumerate(cells)
        ]
        return "  ".join(padded).rstrip()

    return "\n".join(map(line, [headings, *rows]))
