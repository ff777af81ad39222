import os
import signal
from argparse import SUPPRESS
from typing import Any

from django.core.management import CommandParser

from evalsite.management.base import EvalsiteCommand
from evalsite.systems.worker import run_worker
from generation.lifetime import when_parent_exits


class Command(EvalsiteCommand):
    help = "Run a Celery worker that trains and decodes. Start one for each GPU."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--exit-with-parent", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["exit_with_parent"]:
            when_parent_exits(lambda: os.kill(os.getpid(), signal.SIGTERM))
        run_worker()
