"""Say where each of many rows is in its file, without writing that out until it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol


class Places(Protocol):
    """The place of each row of a batch. A list of texts will do."""

    def __getitem__(self, index: int, /) -> str: ...

    def __iter__(self) -> Iterator[str]: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True)
class NumberedPlaces:
    """Places that differ only in the number at their end, as "a.csv, line 3" does."""

    start: str
    numbers: Sequence[int]

    def __getitem__(self, index: int) -> str:
        return f"{self.start}{self.numbers[index]}"

    def __iter__(self) -> Iterator[str]:
        return (f"{self.start}{number}" for number in self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)
