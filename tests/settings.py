"""The product's settings in a scratch home, so that tests never touch a real site."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="evalsite-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in ("DATABASE_URL", "CELERY_BROKER_URL", "EVALSITE_URL"):
    os.environ.pop(_name, None)
os.environ["EVALSITE_HOME"] = _home

from evalsite.settings import *  # noqa: E402, F403
from evalsite.settings import DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
