from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.formats.outputs.options import ROLES, GivenFile, Options
from evalsite.management.base import (
    EvalsiteCommand,
    add_encoding_option,
    add_json_option,
    add_project_option,
    chosen_project,
    positive,
)
from evalsite.management.column_option import add_column_option
from evalsite.systems.outputs import import_files


class Command(EvalsiteCommand):
    help = (
        "Import prompts and ready responses, from tables or from the files of MT-Bench, "
        "AlpacaEval, Arena-Hard, Inspect, lm-evaluation-harness, promptfoo or an OpenAI batch. "
        "If the corpus is new, the files' prompts or contexts become its items."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("corpus", help="the corpus's name")
        parser.add_argument(
            "files",
            type=Path,
            nargs="+",
            metavar="file",
            help="a file of responses, prompts or both",
        )
        parser.add_argument(
            "--prompts", type=Path, metavar="FILE", help="a file to take only the prompts from"
        )
        parser.add_argument(
            "--system",
            action="append",
            default=[],
            metavar="NAME",
            help=(
                "the system that wrote a file's responses; give it once for each file of "
                "responses, in their order"
            ),
        )
        add_column_option(parser, ROLES)
        parser.add_argument(
            "--turns",
            type=positive,
            metavar="N",
            help="keep only the first N exchanges of each conversation",
        )
        parser.add_argument(
            "--conversations",
            action="store_true",
            help="have each chat record rated whole, not only its last reply",
        )
        parser.add_argument(
            "--drop-system-messages",
            action="store_true",
            help=(
                "leave system messages out, for example when each system was given a different one"
            ),
        )
        parser.add_argument(
            "--replace",
            action="store_true",
            help="overwrite stored responses that differ from those in the files",
        )
        add_encoding_option(parser)
        add_project_option(parser)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        files = [GivenFile.at(path) for path in options["files"] if path != options["prompts"]]
        if options["prompts"]:
            files.insert(0, GivenFile.at(options["prompts"], prompts_only=True))
        summary = import_files(
            options["corpus"], files, Options.from_choices(options), chosen_project(options)
        )
        self.warn(summary.warnings)
        self.report(options, asdict(summary), "\n".join(summary.lines()))
