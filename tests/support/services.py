"""The PostgreSQL, Redis and RabbitMQ that `.ci/run` provides. Tests that need one skip without."""

import os
import secrets
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psycopg2
import pytest

# The whole suite uses PostgreSQL in place of SQLite.
ON_POSTGRES = os.environ.get("EVALSITE_TEST_DATABASE") == "postgres"


def service_url(name):
    variable = f"EVALSITE_TEST_{name.upper()}_URL"
    return os.environ.get(variable) or pytest.skip(f"no {name}; set {variable}")


def run_sql(url, statement):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def scratch_database(like=None):
    server, name = service_url("postgres"), f"evalsite_test_{secrets.token_hex(6)}"
    template = f" TEMPLATE {urlsplit(like).path[1:]}" if like else ""
    run_sql(server, f"CREATE DATABASE {name}{template}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        run_sql(server, f"DROP DATABASE {name} WITH (FORCE)")
