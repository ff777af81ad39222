"""Every page gives the same, true counts after a rater is excluded, put back or erased."""

import html
import re

import pytest

from evalsite.accounts.api_tokens import issue_token
from evalsite.studies.lifecycle.collecting import is_collecting
from evalsite.studies.lifecycle.states import close_study
from tests.support.raters import ClientRater
from tests.support.studies import launched_study

pytestmark = pytest.mark.django_db


def text_of(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.content.decode())).split())


@pytest.fixture
def read(admin_client):
    return lambda path: text_of(admin_client.get(f"/studies/trial/{path}"))


@pytest.fixture
def act(admin_client):
    """Act on the first rater, and return the page that follows, with its message."""

    def post(action):
        form = {"action": action, "confirm": "rater-0001"}
        path = "/studies/trial/raters/rater-0001/change/"
        return text_of(admin_client.post(path, form, follow=True))

    return post


@pytest.fixture
def progress(admin_client, admin_user):
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}
    return lambda: admin_client.get("/api/studies/trial", headers=headers).json()


@pytest.fixture
def counts(admin_client, read, progress):
    """Return the numbers of judgments that the pages and the API give, as a set."""

    def gather():
        listed = re.search(r"(\d+) of 8", text_of(admin_client.get("/")))
        own = [re.search(r"Judgments (\d+) of 8", read(path)) for path in ("", "dashboard/")]
        return {progress()["judgments"], *(int(found[1]) for found in (listed, *own))}

    return gather


def study_that_is(state, questionnaire):
    """Return a study that wants 8 judgments, and has 4 from each of one rater or two."""
    study = launched_study(judgments_per_task=2, questionnaire=questionnaire)
    for name in "ab" if state in ("full", "closed") else "a":
        ClientRater(study, name).finish()
    if state.startswith("closed"):
        close_study(study)
    return study


@pytest.mark.parametrize("questionnaire", [False, True])
@pytest.mark.parametrize("state", ["collecting", "full", "closed", "closed early"])
@pytest.mark.parametrize(
    ("actions", "own", "left_out", "erased", "message"),
    [
        (["exclude"], 0, 1, 0, "Judgments that no longer count: 4."),
        (["exclude", "put_back"], 4, 0, 0, "Judgments that count again: 4."),
        (["erase"], 0, 0, 1, "Judgments deleted: 4."),
        (["exclude", "erase"], 0, 0, 1, "Judgments deleted: 4."),
        (["erase", "put_back"], 0, 0, 1, "Nothing was changed"),
        (["anonymise"], 4, 0, 0, "Judgments that still count in this study: 4."),
        (["anonymise", "exclude", "put_back"], 4, 0, 0, "Judgments that count again: 4."),
    ],
)
@pytest.mark.once
def test_all_pages_agree_after_each_action(
    read, act, counts, progress, questionnaire, state, actions, own, left_out, erased, message
):
    study = study_that_is(state, questionnaire)
    page = [act(action) for action in actions][-1]
    assert message in page
    assert f"Judgments that count {own}" in page
    assert counts() == {own + (4 if state in ("full", "closed") else 0)}
    people = progress()["people"]
    assert (people["left_out"], people["erased"], people["active"]) == (left_out, erased, 0)
    assert ("Put back" in page) == ("Put back" in read("raters/")) == bool(left_out)
    assert is_collecting(study) == (state == "collecting")
    is_short = not own and state != "collecting"
    assert ("won't be collected: 4." in read("")) == is_short
    assert ("erased at their request: 4 in all" in read("")) == bool(erased)


@pytest.mark.parametrize("questionnaire", [False, True])
def test_putting_back_a_rater_who_was_replaced_makes_the_replacement_surplus(
    read, act, counts, questionnaire
):
    study = study_that_is("collecting", questionnaire)
    assert "can now replace them" in act("exclude")
    for name in "bc":
        ClientRater(study, name).finish()
    page = act("put_back")
    assert "count again: 4." in page
    assert "Judgments that count 4" in page
    assert counts() == {8}
    assert "8 of 8 (4 surplus)" in read("")
    assert "4 4 surplus" in read("raters/")
    assert "no longer count: 4." in act("exclude")
    assert counts() == {4}


def test_an_erased_rater_has_no_code_link_or_payment_to_show(read, act):
    ClientRater(launched_study(completion_code="SHARED"), "a").finish()
    assert "SHARED" in read("raters/")
    page = act("anonymise")
    for gone in ("SHARED", "personal link", "Approve their payment", "Block from", "Erase all but"):
        assert gone not in page + read("raters/")
    assert "can't be blocked or paid" in act("approve")


def test_a_single_judgment_is_never_called_judgments(read, act):
    ClientRater(launched_study(items=1), "a").finish()
    for action in ("exclude", "put_back", "anonymise", "erase"):
        assert "1 judgments" not in act(action) + read("")


def test_an_action_that_changes_nothing_says_so(act):
    study_that_is("collecting", questionnaire=False)
    assert "Nothing was changed. rater-0001 wasn't excluded." in act("put_back")
    act("exclude")
    assert "Nothing was changed. rater-0001 was excluded already." in act("exclude")
