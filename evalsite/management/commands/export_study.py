from typing import Any

from django.core.management import CommandParser

from evalsite.analysis.judgments import EXPORT_COLUMNS, export_rows
from evalsite.management.base import EvalsiteCommand
from evalsite.studies.launch import get_study
from evalsite.tables import write_csv


class Command(EvalsiteCommand):
    help = "Print a study's judgments as CSV, a row for each judgment and criterion."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--all", action="store_true", help="add what the results leave out")
        parser.add_argument("--rater-ids", action="store_true", help="real ids, not pseudonyms")

    def handle(self, *args: Any, **options: Any) -> None:
        rows = export_rows(get_study(options["slug"]), options["all"], options["rater_ids"])
        write_csv(self.stdout, EXPORT_COLUMNS, rows)
