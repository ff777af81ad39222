"""What a file's name and folder say about it."""

from pathlib import PurePosixPath

from generation.corpora.records import Split
from generation.files import Source

SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}


def path_parts(file: Source) -> tuple[str, ...]:
    return PurePosixPath(str(file).lower()).parts


def split_of(file: Source) -> Split | None:
    """From `test.src` or `test/2017-04.convos.txt`."""
    *_, folder, name = ("", *path_parts(file))
    return SPLIT_NAMES.get(name.partition(".")[0]) or SPLIT_NAMES.get(folder)
