from typing import Any

from django.core.management import CommandParser

from evalsite.management.base import EvalsiteCommand, add_json_option, positive
from evalsite.management.summaries import study_data, study_text
from evalsite.studies.extending import extend_study
from evalsite.studies.launch import get_study


class Command(EvalsiteCommand):
    help = "Add items to a study that is collecting; after its verdict, draft a follow-up."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--items", type=positive, required=True, help="how many more")
        add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        study, warnings = extend_study(get_study(options["slug"]), options["items"])
        self.warn(warnings)
        self.report(options, study_data(study, warnings), study_text(study))
