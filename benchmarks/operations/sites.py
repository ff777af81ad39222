"""A scratch site, and the processes that the measured checkout runs on it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.operations.databases import ScratchDatabases
from benchmarks.operations.meter import Cost, Limits, OperationError, end_family, metered
from benchmarks.operations.stages import CREDENTIALS

# Variables that would take a site away from its default settings.
_SETTINGS = ("EVALSITE_", "DATABASE_URL", "CELERY_", "PROLIFIC_", "DJANGO_")
# These files change though nobody has stored anything.
_RESTLESS = ("*.log", "*.lock", "*-shm", "broker.sqlite3*")


@dataclass
class Site:
    """A home folder and, on PostgreSQL, a database."""

    home: Path
    python_path: str
    databases: ScratchDatabases | None
    database: str = ""

    def copy_to(self, home: Path) -> "Site":
        shutil.copytree(self.home, home, copy_function=_copy_to_disk)
        database = self.databases.create(self.database) if self.databases else ""
        return Site(home, self.python_path, self.databases, database)

    def remove(self) -> None:
        shutil.rmtree(self.home)
        if self.databases:
            self.databases.drop(self.database)

    def fingerprint(self) -> object:
        """Return something that changes when anything is stored, a kept result included."""
        stored = {
            path: (status.st_size, status.st_mtime_ns)
            for path in self.home.rglob("*")
            if not any(map(path.match, _RESTLESS))
            and path.is_file()
            and (status := path.stat()).st_size
        }
        return stored, self.databases and self.databases.next_transaction()

    def credential(self, name: str) -> str:
        return str(json.loads((self.home / CREDENTIALS).read_text())[name])

    def environment(self) -> dict[str, str]:
        inherited = {key: text for key, text in os.environ.items() if not key.startswith(_SETTINGS)}
        return inherited | {
            "EVALSITE_HOME": str(self.home),
            "DATABASE_URL": self.databases.url_of(self.database) if self.databases else "",
            "PYTHONPATH": self.python_path,
        }

    def run(self, start_up: str, work: str, folder: Path, limits: Limits, cost: Cost) -> Path:
        """Run code in a new process, note what it cost, and return the file of what it printed."""
        printed, errors = folder / "printed", folder / "errors"
        ours, theirs = socket.socketpair()
        program = [sys.executable, "-m", "benchmarks.operations.child", str(theirs.fileno())]
        started = time.perf_counter()
        with theirs, printed.open("wb") as stdout, errors.open("wb") as stderr:
            child = psutil.Popen(
                [*program, start_up, work],
                cwd=folder,
                env=self.environment(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

        def wait_for_pause() -> None:
            if not ours.recv(1):
                child.wait()
                raise OperationError(last_line(errors) or f"ended with status {child.returncode}")

        try:
            with metered(child, limits._replace(seconds=max(limits.seconds, 60)), Cost()):
                wait_for_pause()
            cost.start_up_seconds = time.perf_counter() - started
            with metered(child, limits, cost):
                ours.sendall(b".")
                wait_for_pause()
        finally:
            end_family(child)
            child.wait()
            ours.close()
        return printed


def command_code(arguments: list[str]) -> tuple[str, str]:
    """Return the start-up and the work of a command, as `Site.run` takes them."""
    return f"load_command({arguments[0]!r})", f"run_command({arguments!r})"


def last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2][:300]


def _copy_to_disk(source: str, target: str) -> None:
    """Copy a file and flush it, or else an operation's first commit would pay for the copy."""
    shutil.copy(source, target)
    with open(target, "rb") as file:
        os.fsync(file.fileno())
