"""Send a burst of simulated raters to a study that needs few of them, and see what it pays.

python -m benchmarks.crowd [--visitors N] [--json]

The raters come over HTTP to a real server. Some are careless, and some leave midway. Those who find
no place keep trying until the study is full, so the run lasts for a few leases of a minute each.
"""

import argparse
import json
import os
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.output import as_lines
from benchmarks.rating import load
from benchmarks.scratch_site import scratch_site
from benchmarks.simulated_raters import Kind, SimulatedRater, launch_topical_study

if TYPE_CHECKING:
    from evalsite.studies.models import Study

ITEMS = 600  # with the default keys, that is work for 48 raters
KINDS: dict[Kind, int] = {"honest": 86, "random": 7, "always the same": 7}
SHARE_LEAVING = 0.2
REQUESTS_AT_ONCE = 64
SECONDS_BETWEEN_TRIES = 10
LONGEST_RUN_SECONDS = 900

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')


class Visitor:
    """Someone with a browser of their own, who wants to take part."""

    def __init__(self, number: int, port: int, study: "Study") -> None:
        self.rng = random.Random(number)
        self.browser = load.Browser(port)
        self.link = f"{study.join_path}?rater=visitor-{number}"
        self.page = ""

    @property
    def has_joined(self) -> bool:
        return self.browser.path.startswith("/rate/")

    def open_link(self) -> None:
        self._ask(self.link)

    def consent(self) -> None:
        if form := dict(_HIDDEN.findall(self.page)):
            self._ask(self.link, form)

    def work(self) -> None:
        """Answer pages until there are no more or, for a rater who leaves, until they tire."""
        from django.db import connection

        from evalsite.rating.shown_checks import find_check
        from evalsite.studies.models import Participation

        (kind,) = self.rng.choices(list(KINDS), list(KINDS.values()))
        person = Participation.objects.get(key=self.browser.path.split("/")[2])
        rater = SimulatedRater(kind, person, self.rng)
        leaves = self.rng.random() < SHARE_LEAVING
        for _ in range(self.rng.randrange(person.tasks_due) if leaves else sys.maxsize):
            form = dict(_HIDDEN.findall(self.page))
            if "task" not in form:
                break
            check = find_check(person, form["task"])
            ratings = rater.answer_check(check) if check else rater.guess()
            answers = {f"q{number}": str(each) for number, each in enumerate(ratings.values(), 1)}
            self._ask(self.browser.path, form | answers)
        connection.close()

    def _ask(self, path: str, form: dict[str, str] | None = None) -> None:
        self.page = self.browser.ask(path, form)
        self.browser.http.close()  # the server couldn't hold so many connections open


def send_crowd(study: "Study", port: int, count: int) -> list[Visitor]:
    """Have everyone open the link, then all consent together, and repeat until the study fills.

    Return those who were let in.
    """
    from evalsite.studies.lifecycle.collecting import is_full

    waiting = [Visitor(number, port, study) for number in range(count)]
    everyone = list(waiting)
    deadline = time.monotonic() + LONGEST_RUN_SECONDS
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        while waiting and not is_full(study) and time.monotonic() < deadline:
            list(pool.map(Visitor.open_link, waiting))
            list(pool.map(Visitor.consent, waiting))
            joined = [visitor for visitor in waiting if visitor.has_joined]
            waiting = [visitor for visitor in waiting if not visitor.has_joined]
            list(pool.map(Visitor.work, joined))
            if not joined:
                time.sleep(SECONDS_BETWEEN_TRIES)
    return [visitor for visitor in everyone if visitor.has_joined]


def outcome(study: "Study") -> dict[str, float]:
    from evalsite.raters.pay.approval_and_bonuses import amount_due, to_approve
    from evalsite.raters.pay.reward_and_cost import estimate

    plan, approved = estimate(study), to_approve(study)
    pay = sum(map(amount_due, approved))
    return {
        "judgments_wanted": study.judgments_wanted,
        "judgments_counted": study.judgments.exclude(slot=None).count(),
        "raters_planned": plan.raters,
        "raters_let_in": study.participations.count(),
        "raters_who_left": study.participations.filter(left_midway=True).count(),
        "raters_excluded": study.participations.filter(excluded=True).count(),
        "raters_approved": len(approved),
        "pay_over_plan": pay / plan.cost,
        "whole_rewards_over_plan": len(approved) / plan.raters,  # as approving on Prolific pays
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=2000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with scratch_site():
        study = launch_topical_study("crowd", ITEMS, {"lease_minutes": 1})
        port, home = load.free_port(), Path(os.environ["EVALSITE_HOME"])
        serve = [sys.executable, "-m", "evalsite", "serve", f"--bind=127.0.0.1:{port}"]
        with load.running(serve, port, home, os.environ | {"EVALSITE_URL": ""}):
            raters = send_crowd(study, port, options.visitors)
            results = {"when_full": outcome(study)}
            for rater in raters:
                rater.open_link()
            results["once_leavers_come_back"] = outcome(study)
    print(json.dumps(results, indent=2) if options.json else as_lines(results))


if __name__ == "__main__":
    main()
