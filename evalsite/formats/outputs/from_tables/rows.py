"""The rows of a table of outputs, which are read again for each question about them."""

from collections.abc import Iterator
from itertools import islice

from evalsite.formats.tables import Block, Row, Table

FIRST_ROWS = 20


class Rows:
    """A table's rows, of which only the first few are held.

    A workbook is slow to read and has its texts in memory anyway, so all its rows are `held`.
    """

    def __init__(self, table: Table, held: bool) -> None:
        self._table = table
        self._held = list(table.blocks()) if held else None
        self.first = list(islice(self, FIRST_ROWS))

    def blocks(self) -> Iterator[Block]:
        return self._table.blocks() if self._held is None else iter(self._held)

    def __iter__(self) -> Iterator[Row]:
        return (row for block in self.blocks() for row in block.rows())

    def cells(self, column: str) -> Iterator[str]:
        return (cell for block in self.blocks() for cell in block.column(column))

    def filled_cells(self, column: str) -> Iterator[str]:
        """Yield a column's cells that aren't blank, trimmed."""
        return filter(None, map(str.strip, self.cells(column)))
