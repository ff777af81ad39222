"""Django in this process, on a database that is thrown away."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.management import call_command


@contextmanager
def scratch_site() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"EVALSITE_HOME": home, "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        yield
