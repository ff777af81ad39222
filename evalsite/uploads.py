import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from generation.errors import InputError


@contextmanager
def uploaded_file(upload: "UploadedFile[Any]") -> Iterator[Path]:
    """As a file of its own name, which is all of its path that an error then shows."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, str(upload.name)[-60:])  # Django has reduced it to a base name
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from error
