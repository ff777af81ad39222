"""Keep scratch sites' databases on a PostgreSQL server, beside the database that an URL names."""

import secrets
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

import psycopg2


class ScratchDatabases:
    """Makes databases with names of its own, and never changes or drops any other."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._made: set[str] = set()

    def create(self, template: str = "") -> str:
        """Make a database, as a copy of `template` if that is given, and return its name."""
        name = f"evalsite_costs_{secrets.token_hex(6)}"
        self._made.add(name)
        self._execute(f"CREATE DATABASE {name}" + (f" TEMPLATE {template}" if template else ""))
        return name

    def url_of(self, name: str) -> str:
        parts = urlsplit(self._url)
        return f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}".removesuffix("?")

    def next_transaction(self) -> int:
        """Return a number that changes whenever anything on the server is written."""
        return int(self._execute("SELECT txid_snapshot_xmax(txid_current_snapshot())")[0])

    def drop(self, name: str) -> None:
        self._made.remove(name)
        self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def drop_all(self) -> None:
        for name in list(self._made):
            self.drop(name)

    def _execute(self, statement: str) -> Any:
        with closing(psycopg2.connect(self._url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchone() if cursor.description else None
