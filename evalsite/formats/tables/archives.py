"""Open zip archives, and read a table that comes alone in a zip or gzip archive."""

import re
import zipfile
from pathlib import Path, PurePosixPath

from evalsite.formats.errors import InputError
from evalsite.formats.files import copy_to_scratch
from evalsite.formats.scratch import Scratch

_ABOUT = re.compile(r"(?:readme|licen[cs]e)(?:\.txt|\.md)?", re.IGNORECASE)


def read_unpacked(path: Path) -> tuple[PurePosixPath, Scratch]:
    """Return the name and the bytes of a file, or of the one file that it holds beside a README."""
    if path.suffix.lower() != ".zip":
        return PurePosixPath(path.name.removesuffix(".gz")), copy_to_scratch(path)
    with open_zip(path) as archive:
        names = tables_in(archive)
        if len(names) != 1:
            raise InputError(
                f"{path}: this zip archive holds {len(names):,} files, and a table must be alone "
                "in one. Unpack it, and give the files themselves."
            )
        data = copy_to_scratch(zipfile.Path(archive, names[0]))
        return PurePosixPath(names[0].removesuffix(".gz")), data


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path}: not a whole zip archive ({error}).") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def tables_in(archive: zipfile.ZipFile) -> list[str]:
    """List an archive's visible files, without a README or LICENSE that sits beside others."""
    names = visible_files(archive)
    return [name for name in names if not _ABOUT.fullmatch(PurePosixPath(name).name)] or names


def visible_files(archive: zipfile.ZipFile) -> list[str]:
    return sorted(
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and is_visible(member.filename)
    )


def is_visible(name: str) -> bool:
    """Tell whether a path is free of hidden parts: names with a leading dot, and __MACOSX."""
    return not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
