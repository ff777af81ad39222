from typing import Any, get_args

from django.core.management import CommandParser

from evalsite.analysis.judgments import analyse_study
from evalsite.analysis.terminal import as_text
from evalsite.management.base import EvalsiteCommand, add_json_option, natural, positive
from evalsite.stats.intervals import DEFAULT_REPLICATES, Method, Resample
from evalsite.studies.launch import get_study


class Command(EvalsiteCommand):
    help = "Preferences, intervals and agreement for a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--resample", choices=get_args(Resample), default="both")
        parser.add_argument("--replicates", type=positive, default=DEFAULT_REPLICATES)
        parser.add_argument("--seed", type=natural, default=0)
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        method = Method(options["resample"], options["replicates"], options["seed"])
        report = analyse_study(get_study(options["slug"]), method)
        self.report(options, report.as_json(), as_text(report))
