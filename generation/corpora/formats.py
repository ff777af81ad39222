"""Find the files under a path and hand them to the reader of their format."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from generation.corpora import cmu_dog, jsonl
from generation.corpora.records import Dialogue
from generation.errors import InputError
from generation.files import Source

FORMATS = ("cmu_dog", "jsonl")
MAX_UNPACKED_BYTES = 8 * 2**30


def read_corpus(
    path: Path, corpus_format: str | None = None, encoding: str | None = None
) -> Iterator[Dialogue]:
    with _files_under(path) as files:
        if corpus_format == "cmu_dog" or (corpus_format is None and cmu_dog.recognise(files)):
            if not cmu_dog.recognise(files):
                raise InputError(f"{path}: has no Conversations/train, valid or test folder.")
            yield from cmu_dog.read(files, encoding)
            return

        if files != [path]:
            files = [file for file in files if file.name.lower().endswith((".jsonl", ".ndjson"))]
        elif corpus_format is None and path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
            raise InputError(f"{path}: a table is not a corpus. For responses, use import_outputs.")
        if not files:
            raise InputError(
                f"{path}: found neither .jsonl files nor CMU_DoG's Conversations and WikiData."
            )
        for file in files:
            yield from jsonl.read(file, encoding)


@contextmanager
def _files_under(path: Path) -> Iterator[list[Source]]:
    """An archive is read in place, so nothing in it is ever written to disk."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if path.is_dir():
        found = sorted(file for file in path.rglob("*") if file.is_file())
        yield [file for file in found if _is_visible(file.relative_to(path).as_posix())]
    elif path.suffix.lower() == ".zip":
        with _open_zip(path) as archive:
            names = sorted(info.filename for info in archive.infolist() if not info.is_dir())
            root = zipfile.Path(archive)
            yield [root / name for name in names if _is_visible(name)]
    else:
        yield [path]


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{path}: not a whole zip archive ({error}).") from error
    if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
        archive.close()
        raise InputError(f"{path}: unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
    return archive


def _is_visible(name: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
