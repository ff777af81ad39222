from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.management.base import EvalsiteCommand, add_encoding_option, add_json_option
from evalsite.systems.outputs import import_outputs
from evalsite.systems.outputs_file import read_outputs


class Command(EvalsiteCommand):
    help = (
        "Import ready responses from a table with the columns item, system and response. With a "
        "context column (and document, if any) it also creates the corpus."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("corpus")
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="overwrite differing responses")
        add_encoding_option(parser)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        outputs = read_outputs(options["file"], options["encoding"])
        summary = import_outputs(options["corpus"], outputs, options["replace"])
        self.warn(summary.warnings)
        text = (
            f"{summary.corpus}: responses of {', '.join(summary.systems)} to {summary.items:,} "
            f"items: {summary.added:,} added, {summary.replaced:,} replaced, "
            f"{summary.unchanged:,} already there."
        )
        self.report(options, asdict(summary), text)
