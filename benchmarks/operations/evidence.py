"""Check, from what an operation gave back, that it really did its work."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bs4 import BeautifulSoup

from benchmarks.operations.meter import OperationError
from benchmarks.operations.workloads import Workload

KEPT_BYTES = 4 * 2**20
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Output:
    """The beginning of what was printed or sent, and the size of it all."""

    text: str
    size: int

    @classmethod
    def of(cls, chunks: Iterable[bytes]) -> "Output":
        kept, size = bytearray(), 0
        for chunk in chunks:
            size += len(chunk)
            if len(kept) < KEPT_BYTES:
                kept += chunk
        return cls(kept.decode(errors="replace"), size)

    @classmethod
    def of_file(cls, path: Path) -> "Output":
        with path.open("rb") as file:
            return cls(file.read(KEPT_BYTES).decode(errors="replace"), path.stat().st_size)

    def complaint(self) -> str:
        """Quote a page's error message or, if it has none, the beginning of the output."""
        text = self.text
        if text.lstrip().lower().startswith("<!doctype html"):
            page = BeautifulSoup(text, "lxml")
            shown = page.select(".errorlist, .error") or page.select("main") or [page]
            text = " ".join(part.get_text(" ") for part in shown)
        return " ".join(text[:5000].split())[:200]


@dataclass(frozen=True)
class Says:
    """The output matches a regular expression, which may name numbers as in `{tasks:,}`."""

    pattern: str

    def check(self, output: Output, workload: Workload, folder: Path) -> None:
        pattern = workload.fill_in(self.pattern)
        if not re.search(pattern, output.text):
            raise OperationError(f'the output lacks "{pattern}": {output.complaint()}')


@dataclass(frozen=True)
class Holds:
    """The output, or the file or folder `made`, has at least this many bytes for each task."""

    short: int
    long: int
    made: str = ""

    def check(self, output: Output, workload: Workload, folder: Path) -> None:
        size = output.size
        if self.made:
            paths = [folder / self.made, *(folder / self.made).rglob("*")]
            size = sum(path.stat().st_size for path in paths if path.is_file())
        fewest = workload.tasks * (self.long if workload.texts == "long" else self.short)
        if size < fewest:
            raise OperationError(f"it gave {size:,} bytes, where {fewest:,} or more were due")
