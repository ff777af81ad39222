"""Bring a site to the stage at which an operation begins. These run in the measured checkout.

Each stage starts from a copy of an earlier one, so a site is filled only once for each workload.
"""

import json
import os
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.operations.workloads import TENTHS_FILLED

StageName = Literal["blank", "empty", "imported", "draft", "launched", "judged"]

CREDENTIALS = "benchmark-credentials.json"  # in the site's home folder
_IDS_AT_ONCE = 5000


def _call(*arguments: str) -> str:
    from django.core.management import call_command

    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue().strip()


def _credentials_path() -> Path:
    return Path(os.environ["EVALSITE_HOME"], CREDENTIALS)


def make_account() -> None:
    """Make an administrator, with a session and a token that every copy of the site accepts."""
    from django.contrib.auth.models import User
    from django.test import Client

    _call("createsuperuser", "--no-input", "--username=staff", "--email=staff@example.org")
    (client := Client()).force_login(User.objects.get())
    session = client.cookies["sessionid"].value
    credentials = {"session": session, "token": _call("create_token", "staff")}
    _credentials_path().write_text(json.dumps(credentials))


def import_outputs() -> None:
    _call("import_outputs", "pairs", "outputs.csv")


def create_draft() -> None:
    _call("create_study", "pairs.toml")


def launch() -> None:
    """Launch through the API, which doesn't wait for the texts to be rendered as a command does."""
    from django.test import Client

    token = json.loads(_credentials_path().read_text())["token"]
    headers = {"Authorization": f"Bearer {token}", "Host": "127.0.0.1"}
    reply = Client().post("/api/studies/study/launch", headers=headers)
    assert reply.status_code == 200, reply.content


def add_judgments() -> None:
    """Fill the study with the work of raters who have finished, and are owed their pay."""
    from django.db.models import F

    from benchmarks.rating import fast_forward
    from evalsite.studies.models import Participation
    from evalsite.studies.models.people import pseudonym

    sys.argv[1:] = [str(TENTHS_FILLED)]
    fast_forward.main()
    people = list(Participation.objects.order_by("pk"))
    for number, person in enumerate(people, 1):
        person.pseudonym = pseudonym(number)
    Participation.objects.bulk_update(people, ["pseudonym"], batch_size=500)
    Participation.objects.update(code=F("own_code"), code_given_at=F("finished_at"))
    _vary_ratings()


def _vary_ratings() -> None:
    """Give the judgments ratings that vary by task, by rater and by chance."""
    from evalsite.studies.models import Judgment, Study

    names = [question.name for question in Study.objects.get().questions]
    rng = random.Random(0)
    task_leads: dict[int, float] = defaultdict(lambda: rng.gauss(0.15, 0.6))
    rater_habits: dict[int, float] = defaultdict(lambda: rng.gauss(0, 0.3))
    given = defaultdict(list)
    for pk, task, rater in Judgment.objects.order_by("pk").values_list(
        "pk", "assignment__task", "assignment__participation"
    ):
        opinion = 3 + task_leads[task] + rater_habits[rater]
        points = tuple(min(max(round(rng.gauss(opinion, 0.8)), 1), 5) for _ in names)
        given[points].append(pk)
    for points, ids in given.items():
        remaining = iter(ids)
        while batch := list(islice(remaining, _IDS_AT_ONCE)):
            Judgment.objects.filter(pk__in=batch).update(
                ratings=dict(zip(names, points, strict=True)), seconds=rng.uniform(15, 60)
            )


def settle_database() -> None:
    """Do the upkeep that the database would otherwise do in the middle of some operation."""
    from django.db import connection

    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if is_sqlite else "VACUUM ANALYZE")


class Stage(NamedTuple):
    follows: StageName
    reach: Callable[[], None]
    files: tuple[str, ...] = ()


# "blank" has no database yet, and follows nothing.
STAGES: dict[StageName, Stage] = {
    "empty": Stage("blank", make_account),
    "imported": Stage("empty", import_outputs, ("outputs.csv",)),
    "draft": Stage("imported", create_draft, ("pairs.toml",)),
    "launched": Stage("draft", launch),
    "judged": Stage("launched", add_judgments),
}
