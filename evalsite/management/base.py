"""The base class of every command, and the options and argument types that commands share."""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock
from pydantic_core import from_json, to_json

from evalsite.accounts.log.recording import recording
from evalsite.accounts.log.wording import describe
from evalsite.accounts.log.writing import write_entries
from evalsite.accounts.models import DEFAULT_SLUG, Event, Project
from evalsite.accounts.projects import get_project
from evalsite.formats.errors import InputError
from evalsite.studies.tasks.showing.renderings import wait_for_rendering
from evalsite.writes.turns import clear_leftovers

LARGEST_NUMBER = 2**31 - 1  # the most that an integer column holds on every database
# These run for as long as a site does, or replace its log along with all else.
NOT_LOGGED = ("demo", "restore", "serve", "worker")


class EvalsiteCommand(BaseCommand):
    """A command that sets up the database first, and reports errors without a traceback.

    A command that needs no database, or that prepares it itself, sets `needs_database` to False.
    """

    requires_system_checks: list[str] = []
    needs_database = True
    # Django's own options still work, but --help doesn't list them.
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8")  # exports are UTF-8, whatever the locale
        try:
            if self.needs_database:
                prepare_database()
            with self._logged(options):
                output = super().execute(*args, **options)
            wait_for_rendering()  # a launch renders the study's texts in another thread
            return output
        except InputError as error:
            raise CommandError(str(error)) from error
        except DatabaseError as error:
            raise CommandError(f"The database failed: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to carry on.", returncode=130) from None
        except BrokenPipeError:  # the reader has gone, as in `export_study ... | head`
            # Discard further output, or Python's last flush at exit would fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None

    @contextmanager
    def _logged(self, options: dict[str, Any]) -> Iterator[None]:
        """Log the command if it changes something or gives real ids, even if it then fails."""
        name = type(self).__module__.rpartition(".")[2]
        if name in NOT_LOGGED:
            yield
            return
        with recording() as recorded:
            try:
                yield
            finally:
                # A command that only reads files has no subject, and may have no database.
                is_on_site = self.needs_database or recorded.subjects
                gave_real_ids = options.get("rater_ids") and recorded.subjects
                if gave_real_ids or (is_on_site and recorded.has_changed):
                    action = describe(name, [key for key in options if options[key]])
                    write_entries(recorded, action, Event.Door.COMMAND, None)

    def report(self, options: dict[str, Any], data: Any, text: str) -> None:
        """Print `data` as JSON if --json was given, and otherwise print `text`."""
        if options["json"]:  # Python's own encoder is slow when it indents.
            text = to_json(data, indent=2, ensure_ascii=True).decode()
            from_json(text, allow_inf_nan=False)  # A figure that isn't finite is our own fault.
        self.stdout.write(text)

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            self.stderr.write(f"Warning: {warning}", self.style.WARNING)


def prepare_database(upgrade: bool = False) -> None:
    """Create the tables of a new database, or check that an existing database is up to date.

    A database from an earlier version is migrated if `upgrade` is true, and refused otherwise.
    """
    clear_leftovers()
    with FileLock(settings.EVALSITE_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if executor.loader.applied_migrations and not upgrade:
            raise InputError("The database is from an earlier version. Run: evalsite migrate")
        call_command("migrate", verbosity=0, interactive=False)


def add_json_option(parser: CommandParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_project_option(parser: CommandParser, default: str = DEFAULT_SLUG) -> None:
    parser.add_argument(
        "--project", metavar="SLUG", help=f"the project to make it in (default: {default})"
    )


def chosen_project(options: dict[str, Any]) -> Project | None:
    return get_project(options["project"]) if options["project"] else None


def add_encoding_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--encoding", help="the input's encoding, if it isn't UTF-8, UTF-16 or Windows-1252"
    )


def positive(text: str) -> int:
    """Parse an argument that is a whole number of at least 1."""
    return _whole_number(text, lowest=1)


def natural(text: str) -> int:
    """Parse an argument that is a whole number of at least 0."""
    return _whole_number(text, lowest=0)


def _whole_number(text: str, lowest: int) -> int:
    if not text.isdecimal() or not lowest <= int(text) <= LARGEST_NUMBER:
        raise ArgumentTypeError(
            f'"{text}" is not a whole number from {lowest} to {LARGEST_NUMBER:,}'
        )
    return int(text)


def names(text: str) -> list[str]:
    """Parse an argument that is a list of names, separated by commas."""
    found = [name.strip() for name in text.split(",") if name.strip()]
    if not found:
        raise ArgumentTypeError("give at least one name, and separate several with commas")
    return found
