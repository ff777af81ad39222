"""A rater's request costs the database no more in a large study than in a small one.

The cost is counted in steps of SQLite's engine, which are the same on every run.
"""

from itertools import combinations

import pytest
from django.db import connection

from evalsite.studies.spec.defining import define_study
from tests.support.raters import ClientRater, answers, is_task
from tests.support.studies import add_outputs, definition

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def steps_of(action):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 1)
    return len(steps)


def dearest_answer(study, count):
    rater = ClientRater(study, "r")
    steps = [steps_of(lambda: rater.load(answers(rater.page, 3))) for _ in range(count)]
    assert is_task(rater.page)
    return max(steps)


def test_an_answer_after_a_rater_has_seen_every_item():
    systems = {f"s{number}": f"Reply {number} to {{}}." for number in range(16)}
    add_outputs(3, **systems)

    def all_pairs(count):
        pairs = list(map(list, combinations(list(systems)[:count], 2)))
        keys = definition(slug=f"of-{count}", pairs=pairs, items=500)  # There are only 3.
        return define_study(keys, "test", launch=True)[0]

    assert dearest_answer(all_pairs(16), 8) < 1.5 * dearest_answer(all_pairs(4), 8)


def test_an_answer_in_a_late_seat_of_a_questionnaire():
    add_outputs(30)
    keys = definition(items=30, questionnaire=True, judgments_per_task=20)
    study = define_study(keys, "test", launch=True)[0]
    in_the_first_seat = dearest_answer(study, 2)
    for number in range(18):
        ClientRater(study, f"other-{number}")
    last = ClientRater(study, "last")
    assert steps_of(lambda: last.load(answers(last.page, 3))) < 1.5 * in_the_first_seat


def test_joining_after_many_raters_have_finished():
    add_outputs(60)
    keys = definition(items=60, tasks_per_rater=1)
    study = define_study(keys, "test", launch=True)[0]

    def consent_page():
        return steps_of(lambda: ClientRater(study, "newcomer", consent=False))

    consent_page()  # The study is loaded once.
    at_first = consent_page()
    for number in range(60):
        ClientRater(study, f"r{number}").finish()
    assert consent_page() < 1.2 * at_first
