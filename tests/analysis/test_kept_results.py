"""Results are kept until anything that they depend on changes. The raters are simulated."""

import html
import json
import re
import time
from datetime import timedelta
from urllib.parse import parse_qs

import pytest
from django.db.models import F
from django.utils import timezone

from evalsite.accounts.api_tokens import issue_token
from evalsite.analysis.keeping import fingerprint, results, work
from evalsite.analysis.keeping.fingerprint import fingerprint_of
from evalsite.analysis.keeping.results import Ready, UnderWay, result_of, result_or_progress
from evalsite.analysis.keeping.work import Work
from evalsite.analysis.models import KeptResult
from evalsite.backup import kept_models
from evalsite.formats.errors import InputError
from evalsite.raters.erasure import erase_rater
from evalsite.raters.exclusion import set_excluded
from evalsite.rating.assignment import handing_out
from evalsite.rating.assignment.locking import locked
from evalsite.reports import writers
from evalsite.studies.lifecycle.extending import add_places, extend_study
from evalsite.studies.lifecycle.states import close_study
from evalsite.studies.models import Judgment, Study
from evalsite.studies.undo.deleting import delete
from evalsite.writes import pacing
from tests.support.interrupting import InterruptedMidwayError, as_if_killed, before_step, fail
from tests.support.judged_studies import judge, launch, write_ratings
from tests.support.rater_actions import current_assignment, join
from tests.support.studies import add_outputs, command, command_json

pytestmark = pytest.mark.django_db

METHOD = {"resample": "both", "replicates": 100, "seed": 0}


def figures_of(*studies, exclude=()):
    options = {"method": METHOD, "by": "", "exclude": list(exclude), "rater_ids": False}
    return Work(writers.results, studies, options)


def zeros(file, studies, size):
    file.write(bytes(size))


@pytest.fixture
def study():
    add_outputs(6)
    return judge(launch(items=4, judgments_per_task=4), "abc")


def first_rater(study):
    return study.participations.earliest("pk")


def correct(study):
    rater = study.participations.latest("pk")
    judgment = study.judgments.latest("pk")
    other = {name: value % 5 + 1 for name, value in judgment.ratings.items()}
    with locked(rater):
        shown = handing_out.find_assignment(rater, judgment.assignment.token)
        handing_out.correct_judgment(rater, shown, study.questions.reorient(other, shown.a_first))


def make_surplus(study):
    Judgment.objects.filter(pk=study.judgments.latest("pk").pk).update(surplus=True)


CHANGES = {
    "judgment": lambda study: judge(study, "d"),
    "correction": correct,
    "exclusion": lambda study: set_excluded(first_rater(study), True),
    "surplus": make_surplus,
    "erasure": lambda study: erase_rater(first_rater(study).rater),
    "closing": close_study,
    "more items": lambda study: extend_study(study, 2),
    "more places": lambda study: add_places(study, 1),
    "last slots given up": lambda study: study.slots.update(filled=True),
    "another study of the pair": lambda _: launch("again", items=4),
    "new name": lambda study: Study.objects.filter(pk=study.pk).update(slug="renamed"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_results_follow_each_change(study, change):
    before, kept = fingerprint_of([study]), json.loads(result_of(figures_of(study)))
    CHANGES[change](study)
    study.refresh_from_db()
    assert fingerprint_of([study]) != before
    now = json.loads(result_of(figures_of(study)))
    assert now == command_json("analyze", study.slug, "--replicates=100")
    assert now != kept or change == "new name"


def test_results_follow_a_rater_who_is_put_back(study):
    set_excluded(first_rater(study), True)
    assert json.loads(result_of(figures_of(study)))["raters"] == 2
    set_excluded(first_rater(study), False)
    assert json.loads(result_of(figures_of(study)))["raters"] == 3


def test_the_fingerprint_tells_apart_changes_that_cancel_out_in_any_total():
    add_outputs(6)
    study = judge(launch(items=4, stop_early=True), "a")
    one, other = study.judgments.order_by("pk").values_list("pk", flat=True)[:2]
    slots = study.slots.filter(filled=False).values_list("pk", flat=True)[:2]
    low, high = ({question.name: value for question in study.questions} for value in (1, 5))
    seen = []
    for first, second in ((one, other), (other, one)):
        study.judgments.filter(pk=first).update(ratings=low)
        study.judgments.filter(pk=second).update(ratings=high)
        seen.append(fingerprint_of([study]))
    for stopped, resumed in (list(slots), list(slots)[::-1]):
        study.slots.filter(pk=stopped).update(filled=True, withheld=True)
        study.slots.filter(pk=resumed).update(filled=False, withheld=False)
        seen.append(fingerprint_of([study]))
    for column in ({"planned": 7}, {"by_hand": True}, {"responses": ["a", "b"]}):
        study.judgments.filter(pk=one).update(**column)
        seen.append(fingerprint_of([study]))
    assert len(set(seen)) == len(seen)


def test_every_column_of_a_judgment_is_in_the_fingerprint_or_known_not_to_matter():
    never_change_a_result = {"study", "assignment", "slot", "seconds", "created_at"}
    names = {field.name for field in Judgment._meta.concrete_fields} - never_change_a_result
    assert all(name in " ".join(fingerprint._JUDGMENT) for name in names)


def test_other_code_makes_its_own_results(study, monkeypatch):
    before = fingerprint_of([study])
    monkeypatch.setattr(fingerprint, "_CODE", "another release")
    assert fingerprint_of([study]) != before


def test_nothing_is_worked_out_twice_while_nothing_changes(
    study, admin_client, admin_user, monkeypatch
):
    judge(launch("second", items=4), "ab")
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}
    paths = [f"/studies/trial/{page}" for page in ("", "tasks/", "raters/")]
    paths += ["/combined/trial+second/", "/api/studies/trial/results?replicates=100"]
    current_assignment(waiting := join(study, "d"))
    sizes = [len(admin_client.get(path, headers=headers).content) for path in paths]
    current_assignment(waiting)  # renews a lease
    monkeypatch.setattr(writers, "load_study", None)
    assert [len(admin_client.get(path, headers=headers).content) for path in paths] == sizes
    assert admin_client.get("/studies/trial/tasks/?system=osprey&outcome=loss").status_code == 200


def test_real_ids_are_never_kept(study, admin_client, admin_user):
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}
    reply = admin_client.get("/api/studies/trial/results?rater_ids=true", headers=headers)
    assert reply.json()["diagnostics"]["raters"][0]["rater"] == "a"
    assert not KeptResult.objects.exists()


@pytest.mark.parametrize("keep_judgments", [False, True])
def test_an_erasure_leaves_nothing_kept_even_of_work_under_way(study, keep_judgments):
    def erased_meanwhile(file, studies):
        erase_rater(first_rater(study).rater, keep_judgments)

    result_of(figures_of(study))
    result_of(Work(erased_meanwhile, [study]))
    assert not KeptResult.objects.exists()


def test_a_deleted_study_leaves_nothing_kept(tmp_path):
    command("import_ratings", "old", write_ratings(tmp_path / "old.csv", "ab"), "--scale=1-5")
    result_of(figures_of(study := Study.objects.get()))
    delete(study)
    assert not KeptResult.objects.exists()


def test_no_backup_has_kept_results():
    assert KeptResult not in kept_models(KeptResult._meta.apps).values()


def test_a_refusal_is_not_kept_for_others_nor_holds_up_the_next_run(study):
    asked = figures_of(study, exclude=["no\x00body"])
    for _ in range(2):
        with pytest.raises(InputError, match="has no rater"):
            result_of(asked)
    assert not KeptResult.objects.filter(finished_at=None).exists()


def test_only_a_runs_ticket_gets_an_outdated_result_and_the_page_says_so(study, admin_client):
    admin_client.get("/studies/trial/")
    ticket = {"run": KeptResult.objects.get().ticket}
    assert "has changed since" not in admin_client.get("/studies/trial/", ticket).text
    judge(study, "d")
    page = admin_client.get("/studies/trial/", ticket)
    assert page.context["findings"]["judgments"] == 12
    assert "the study has changed since" in page.text
    KeptResult.objects.update(finished_at=timezone.now() - results.TICKETS_LAST)
    assert admin_client.get("/studies/trial/", ticket).context["findings"]["judgments"] == 16
    assert KeptResult.objects.count() == 1


def test_a_run_whose_process_died_is_started_again(study):
    asked, now = figures_of(study), timezone.now()
    run = KeptResult.objects.create(work=asked.name, leased_until=now + timedelta(minutes=1))
    assert result_or_progress(asked, run.ticket) == UnderWay(run.ticket, run.started_at)
    KeptResult.objects.update(leased_until=now)
    assert isinstance(result_or_progress(asked, run.ticket), Ready)
    assert KeptResult.objects.get().fingerprint


def test_a_long_run_is_kept_however_many_others_finish_meanwhile(study, monkeypatch):
    monkeypatch.setattr(results, "MOST_KEPT", 2)

    def overtaken(file, studies):
        for number in range(3):
            result_of(Work(zeros, studies, {"size": number}))

    result_of(long := Work(overtaken, [study]))
    assert KeptResult.objects.filter(work=long.name).exists()
    assert KeptResult.objects.count() == 2


def test_older_results_make_room_when_all_together_are_too_large(study, monkeypatch):
    asked = [Work(zeros, [study], {"size": size}) for size in (1, 2, 3)]
    for each in asked:
        result_of(each)
    size_of_two = sum(len(run.content) for run in KeptResult.objects.order_by("pk")[1:])
    KeptResult.objects.all().delete()
    monkeypatch.setattr(results, "MOST_BYTES_KEPT", size_of_two)
    for each in asked:
        result_of(each)
    assert KeptResult.objects.count() == 3  # Someone may yet come back with a ticket for each.
    KeptResult.objects.latest("pk").delete()
    KeptResult.objects.update(finished_at=F("finished_at") - results.TICKETS_LAST)
    result_of(asked[2])
    assert {run.work for run in KeptResult.objects.all()} == {each.name for each in asked[1:]}


@pytest.mark.once
@pytest.mark.django_db(transaction=True)
def test_work_never_reads_a_study_that_is_half_changed(tmp_path, monkeypatch):
    command("import_ratings", "old", write_ratings(tmp_path / "old.csv", "ab"), "--scale=1-5")
    download = Work(writers.export, [study := Study.objects.get()], {"form": "jsonl"})
    monkeypatch.setattr(pacing, "MOST_ROWS", 10)
    with as_if_killed(), before_step(2, fail), pytest.raises(InterruptedMidwayError):
        delete(study)
    assert 0 < Judgment.objects.count() < 24
    with download.done() as (file, _):
        assert len(file.readlines()) == 24


@pytest.mark.django_db(transaction=True)
def test_a_large_study_shows_progress_while_a_child_works(study, admin_client, monkeypatch):
    small = admin_client.get("/studies/trial/tasks/").context["page"].object_list
    KeptResult.objects.all().delete()
    monkeypatch.setattr(work, "MOST_JUDGMENTS_WHEN_SMALL", 0)
    monkeypatch.setattr(writers, "load_study", None)  # This process must do none of the work.
    page = admin_client.get("/studies/trial/tasks/", {"page": 1})
    assert page.status_code == 202
    assert "<progress" in page.text
    reloaded = re.search(r'"refresh" content="1; url=\?([^"]*)', page.text)[1]
    query = parse_qs(html.unescape(reloaded))
    assert query == {"page": ["1"], "run": [KeptResult.objects.get().ticket]}
    assert admin_client.get("/studies/trial/tasks/").context["ticket"] == query["run"][0]
    while (page := admin_client.get("/studies/trial/tasks/", query)).status_code == 202:
        time.sleep(0.1)
    assert page.context["page"].object_list == small
    assert "has changed since" not in page.text
    with pytest.raises(InputError, match='no rater "nobody"'):
        result_of(figures_of(study, exclude=["nobody"]))
