"""Write a backup of a site, which may be running."""

import json
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone
from tqdm import tqdm

from evalsite import __version__
from evalsite.backup import FORMAT_VERSION, MANIFEST, kept_models
from evalsite.formats.errors import InputError
from evalsite.snapshots import snapshot
from evalsite.systems import checkpoints
from evalsite.systems.models import System
from evalsite.tokens import new_token
from evalsite.writes.turns import turn

ROWS_AT_ONCE = 2000


def write_backup(path: Path) -> dict[str, int]:
    """Write a backup to a new file, and return each table's row count.

    Raters can go on working meanwhile. The file gets its name only once it is complete.
    """
    if path.exists():
        raise InputError(f"{path} exists, and a backup never overwrites. Choose another name.")
    partial = path.with_name(f"{path.name}.{new_token()[:8]}.tmp")
    try:
        partial.touch(mode=0o600)  # it holds password hashes and raters' links
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            sizes = _fill_archive(archive)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
    return sizes


def _fill_archive(archive: zipfile.ZipFile) -> dict[str, int]:
    """Write the tables, the checkpoints and the manifest, and return each table's row count."""
    with _snapshot(), tqdm(desc="Backing up", unit=" rows", leave=False, disable=None) as bar:
        applied = sorted(MigrationRecorder.Migration.objects.values_list("app", "name"))
        sizes = {}
        for label, model in kept_models(apps).items():
            with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as file:
                for number, line in enumerate(_lines(model)):
                    file.write(json.dumps(line, default=datetime.isoformat).encode() + b"\n")
                    sizes[label] = number  # line 0 has the field names, so this counts rows
                    bar.update()
        trained = System.objects.filter(kind=System.Kind.TRAINED, base=None)
        names = list(map(checkpoints.stored_name, trained))
    for name in filter(default_storage.exists, names):
        entry = zipfile.ZipInfo(name)  # not compressed: weights hardly shrink
        with (
            default_storage.open(name) as source,
            archive.open(entry, "w", force_zip64=True) as copy,
        ):
            shutil.copyfileobj(source, copy)
    manifest = {
        "format_version": FORMAT_VERSION,
        "evalsite": __version__,
        "taken_at": timezone.now().isoformat(),
        "migrations": applied,
        "tables": sizes,
    }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return sizes


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read the database as it stood at one moment, which is not in the middle of a change."""
    with ExitStack() as stack:
        with turn():
            stack.enter_context(snapshot())
            MigrationRecorder.Migration.objects.exists()  # The first read fixes the moment.
        yield


def _lines(model: type[Model]) -> Iterator[tuple[object, ...]]:
    """Yield a table's field names, and then each of its rows."""
    names = tuple(field.attname for field in model._meta.concrete_fields)
    yield names
    rows = model._base_manager.order_by("pk").values_list(*names)
    id_column = names.index("id")
    page = list(rows[:ROWS_AT_ONCE])
    while page:
        yield from page
        page = list(rows.filter(pk__gt=page[-1][id_column])[:ROWS_AT_ONCE])
