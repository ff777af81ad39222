from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.corpora.scripts import import_scripts
from evalsite.management.base import EvalsiteCommand, add_encoding_option, add_json_option


class Command(EvalsiteCommand):
    help = "Import user turns (item, text), which run_generation then plays through systems."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("corpus")
        parser.add_argument("file", type=Path)
        add_encoding_option(parser)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        corpus = import_scripts(options["corpus"], options["file"], options["encoding"])
        count = corpus.items.count()
        self.report(
            options, {"corpus": corpus.name, "items": count}, f"{corpus}: {count:,} scripts."
        )
