"""Ratings in the form in which an export takes them, which is a page at a time."""

from collections.abc import Iterable
from typing import Protocol

from evalsite.analysis.dataset import Dataset


class Pages(Protocol):
    """Gives each kind of rating in pages. A page is a dataset with the metadata of its items."""

    outline: Dataset  # tells all that is the same for every page

    def metadata_names(self) -> set[str]: ...

    def has_documents(self) -> bool: ...

    def of_rows(self) -> Iterable[Dataset]: ...

    def of_surplus(self) -> Iterable[Dataset]: ...

    def of_checks(self) -> Iterable[Dataset]: ...


class OnePage:
    """A dataset that is already in memory, as `Pages`."""

    def __init__(self, dataset: Dataset) -> None:
        self.outline = dataset

    def metadata_names(self) -> set[str]:
        return {name for metadata in self.outline.metadata.values() for name in metadata}

    def has_documents(self) -> bool:
        return bool(self.outline.items_with_documents())

    def of_rows(self) -> Iterable[Dataset]:
        return [self.outline]

    of_surplus = of_checks = of_rows
