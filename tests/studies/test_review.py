"""The researcher's pages only read, and a draft's tasks change when the researcher asks."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalsite.corpora.models import Item
from evalsite.staff.urls import study_patterns
from evalsite.studies.lifecycle.extending import extend_study
from evalsite.studies.lifecycle.generating import is_out_of_date, lacks_tasks
from evalsite.studies.lifecycle.states import close_study
from evalsite.studies.spec.defining import define_study
from evalsite.systems.models import Job, Response, System
from tests.support.studies import add_outputs, definition

pytestmark = pytest.mark.django_db


@pytest.fixture
def draft_with_new_responses():
    add_outputs(4)
    Response.objects.filter(system__name="osprey", item__key="item-0").delete()
    study = define_study(definition(), "test")[0]
    add_outputs(4)
    Job.objects.create(system=System.objects.get(name="osprey"), total=4, state="done")
    return study


def test_opening_any_page_of_a_draft_writes_nothing(draft_with_new_responses, admin_client):
    routes = [str(pattern.pattern) for pattern in study_patterns]
    paths = [route for route in routes if "<" not in route] + ["preview/1/", "setup/items/"]
    with CaptureQueriesContext(connection) as queries:
        statuses = [admin_client.get(f"/studies/trial/{path}").status_code for path in paths]
    assert statuses.count(200) > 10
    # The log records the downloads that hold real ids, and results are kept once worked out.
    statements = [query["sql"] for query in queries if "access_event" not in query["sql"]]
    statements = [statement for statement in statements if "analysis_keptresult" not in statement]
    verbs = {statement.split()[0].upper() for statement in statements}
    assert verbs.isdisjoint({"INSERT", "UPDATE", "DELETE"})


def test_the_review_offers_to_take_in_new_responses(draft_with_new_responses, admin_client):
    assert "Update the tasks" in admin_client.get("/studies/trial/review/").text
    page = admin_client.post("/studies/trial/refill/", follow=True)
    assert page.context["study"].task_count == 4
    assert "Update the tasks" not in page.text


def test_a_follow_up_is_not_out_of_date_for_items_that_the_first_study_filtered():
    add_outputs(8)
    ranked = list(Item.objects.order_by("rank"))
    Response.objects.filter(item=ranked[0]).update(text="Shit.")
    Response.objects.filter(item__in=ranked[4:], system__name="osprey").delete()
    first = define_study(definition(items=2), "test", launch=True)[0]
    close_study(first)
    follow_up = extend_study(first, 2)[0]
    assert lacks_tasks(follow_up)
    assert not is_out_of_date(follow_up)
