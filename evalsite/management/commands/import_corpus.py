from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.formats.corpora.options import ROLES, CorpusOptions, parse_splits
from evalsite.formats.corpora.reading import FORMATS
from evalsite.formats.errors import InputError
from evalsite.formats.tables.column_matching import parse_choice
from evalsite.management.base import (
    EvalsiteCommand,
    add_encoding_option,
    add_json_option,
    add_project_option,
    chosen_project,
    natural,
)
from evalsite.management.column_option import add_column_option
from evalsite.systems.corpus_import import import_corpus
from generation.data.corpus_files import prepare_files


class Command(EvalsiteCommand):
    help = "Import dialogues from a file, folder or zip archive."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="a name for the corpus")
        parser.add_argument("path", type=Path, help="the file, folder or zip archive")
        parser.add_argument(
            "--format",
            choices=FORMATS,
            help="the corpus's format (default: work it out from the files)",
        )
        add_column_option(parser, ROLES)
        parser.add_argument(
            "--key",
            default="",
            metavar="PATH",
            help='where JSON keeps its dialogues, such as "data" or "data/*" (default: find them)',
        )
        parser.add_argument(
            "--split",
            action="append",
            default=[],
            metavar="SPLIT=FILE",
            help="put a file's dialogues in train, valid or test, whatever its name",
        )
        parser.add_argument(
            "--seed",
            type=natural,
            default=0,
            metavar="N",
            help=(
                "the random seed for dividing a corpus that has no splits into train, valid and "
                "test (default: 0)"
            ),
        )
        add_encoding_option(parser)
        add_project_option(parser)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        columns: dict[str, str] = {}
        for choice in options["column"]:
            role, heading = parse_choice(choice, ROLES)
            if columns.setdefault(role, heading) != heading:
                raise InputError(f'"{columns[role]}" and "{heading}" can\'t both be the {role}.')
        corpus_options = CorpusOptions(
            format=options["format"],
            encoding=options["encoding"],
            columns=columns,
            key=options["key"],
            splits=parse_splits(options["split"]),
            seed=options["seed"],
        )
        project = chosen_project(options)
        prepared = prepare_files(options["path"], corpus_options)
        summary = import_corpus(options["name"], prepared, project=project)
        self.report(options, asdict(summary), str(summary))
