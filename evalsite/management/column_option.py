"""The option with which an import command is told what a column holds."""

from collections.abc import Iterable

from django.core.management import CommandParser


def add_column_option(parser: CommandParser, roles: Iterable[str]) -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=HEADING",
        help=(
            "say what a column, or a key in JSON, holds; may be repeated. The roles are "
            + ", ".join(roles)
        ),
    )
