"""A draft's tasks are made again only when what they are made from has changed."""

import pytest

from evalsite.studies.lifecycle.states import launch_study
from evalsite.studies.tasks import findings
from evalsite.studies.tasks.filter.item_filter import ItemFilter
from evalsite.systems.models import Response
from tests.support.studies import add_outputs, topical_outputs
from tests.support.undoing import draft

pytestmark = pytest.mark.django_db


def task_ids(study):
    return list(study.tasks.order_by("pk").values_list("pk", flat=True))


def checks(study):
    return list(study.checks.order_by("pk").values_list("kind", "turns", "response_a", "expected"))


def test_other_keys_and_launching_read_no_reply_again_but_do_renew_the_checks(monkeypatch):
    topical_outputs(12)
    keys = {"quality_checks": True, "seed": 7, "judgments_per_task": 5, "title": "Films"}
    fresh = draft(slug="fresh", **keys)
    before = task_ids(draft())
    monkeypatch.delattr(ItemFilter, "check")
    monkeypatch.delattr(findings, "_read_tasks")
    study = draft(**keys)
    launch_study(study)
    assert task_ids(study) == before
    assert checks(study) == checks(fresh) != []


@pytest.mark.parametrize(
    "keys",
    [
        {"items": 3},
        {"pairs": [["osprey", "kestrel"]]},
        {"offensive_words": ["3"]},
        {"filter_offensive": False},
        {"language": "de"},
        {"markdown": True},
        {"normalise": True},
    ],
)
def test_a_key_that_the_tasks_depend_on_makes_them_again(keys):
    add_outputs()
    before = task_ids(draft())
    assert set(task_ids(draft(**keys))).isdisjoint(before)


def test_a_changed_or_further_response_reaches_the_tasks():
    add_outputs()
    draft()
    Response.objects.filter(text="Good reply 2.").update(text="Mended.")
    assert draft().tasks.filter(response_a="Mended.").count() == 1
    add_outputs(5, replace=True)
    assert draft().task_count == 5
