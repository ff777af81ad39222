"""Checkpoints live in Django's storage. From S3, a worker keeps a copy in its home folder."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from evalsite.systems.models import System
from evalsite.tokens import new_token

FILE_NAME = "checkpoint.safetensors"  # `generation.checkpoint` would load torch


def is_remote() -> bool:
    return not isinstance(default_storage, FileSystemStorage)


def stored_name(system: System) -> str:
    return f"{system.storage_folder}/{FILE_NAME}"


def local_folder(system: System) -> Path:
    if is_remote():
        return Path(settings.EVALSITE_HOME, "cache", system.storage_folder)
    return Path(default_storage.path(system.storage_folder))


def fetch(system: System) -> None:
    """Bring the local copy up to date with the storage's, if there is one."""
    if not is_remote() or not default_storage.exists(name := stored_name(system)):
        return
    folder, version = local_folder(system), _version(name)
    if (folder / "version").exists() and (folder / "version").read_text() == version:
        return
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{new_token()}.tmp"
    with default_storage.open(name) as stored, partial.open("wb") as copy:
        shutil.copyfileobj(stored, copy)
    partial.replace(folder / FILE_NAME)
    (folder / "version").write_text(version)


def publish(system: System) -> None:
    path = local_folder(system) / FILE_NAME
    if is_remote() and path.exists():
        with path.open("rb") as file:
            default_storage.save(stored_name(system), File(file))
        path.with_name("version").write_text(_version(stored_name(system)))


def discard(system: System) -> None:
    default_storage.delete(stored_name(system))
    shutil.rmtree(local_folder(system), ignore_errors=True)


def _version(name: str) -> str:
    return f"{default_storage.get_modified_time(name).isoformat()} {default_storage.size(name)}"
