from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from evalsite.formats.errors import InputError
from evalsite.management import sources
from evalsite.management.base import EvalsiteCommand
from evalsite.reports.bundle import in_fixed_order, report_files, write_folder


class Command(EvalsiteCommand):
    help = "Write a report: one HTML file, with tables, figures, methods and judgments beside it."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        sources.add_analysis_options(parser)
        parser.add_argument(
            "--out",
            type=Path,
            metavar="FOLDER",
            help=(
                "a new or empty folder to write to (default: the study's or file's name, followed "
                "by -report)"
            ),
        )

    def handle(self, *args: Any, **options: Any) -> None:
        stems = "-".join(Path(source).stem for source in options["sources"])
        folder = options["out"] or Path(f"{stems[:200]}-report")
        # Writing over an old report could destroy its judgments, or mix old tables with new.
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} already exists. Remove it, or name another with --out.")
        dataset = sources.load_sources(options["sources"], options)
        if any(map(sources.names_a_file, options["sources"])):
            dataset = in_fixed_order(dataset)
        report = dataset.analyse(sources.method_from(options), options["by"])
        try:
            count = write_folder(folder, report_files(dataset, report))
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {count} files. Start with {folder / 'report.html'}")
