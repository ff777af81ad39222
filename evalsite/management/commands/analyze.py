from typing import Any

from django.core.management import CommandParser

from evalsite.formats.garbage import collection_paused
from evalsite.management import sources
from evalsite.management.base import EvalsiteCommand, add_json_option
from evalsite.reports.plain_text import report_as_text


class Command(EvalsiteCommand):
    help = (
        "Print the results of studies or files of ratings: preferences or scores, confidence "
        "intervals, and agreement between raters."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        sources.add_analysis_options(parser)
        add_json_option(parser)

    @collection_paused()  # Each collection would walk through all the ratings.
    def handle(self, *args: Any, **options: Any) -> None:
        dataset = sources.load_sources(options["sources"], options)
        report = dataset.analyse(sources.method_from(options), options["by"])
        # With many systems either form takes as long as the statistics, so only one is made.
        if options["json"]:
            self.report(options, report.as_json(), "")
        else:
            self.report(options, None, report_as_text(report))
