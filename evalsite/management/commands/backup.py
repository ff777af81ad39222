from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.backup.writing import write_backup
from evalsite.management.base import EvalsiteCommand, add_json_option


class Command(EvalsiteCommand):
    help = "Write the whole site to a zip file. The server can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        sizes = write_backup(options["file"])
        self.report(options, sizes, f"{options['file']}: {sizes['studies.judgment']:,} judgments.")
