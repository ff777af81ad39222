"""Studies that stop early, rated through the site's pages by simulated raters."""

import random
from collections import Counter
from itertools import count

import pytest

from evalsite.formats.errors import InputError
from evalsite.raters.exclusion import set_excluded
from evalsite.raters.pay.approval_and_bonuses import payment_of
from evalsite.rating import stopping
from evalsite.rating.standings import standings_of
from evalsite.rating.stopping import judgments_saved
from evalsite.rating.stored_judgments import read_judgments
from evalsite.studies.lifecycle.collecting import is_collecting
from evalsite.studies.lifecycle.extending import add_places, extend_study
from evalsite.studies.lifecycle.states import close_study
from evalsite.studies.models import Look
from evalsite.studies.spec.defining import define_study
from tests.support.raters import ClientRater, answers, do_tasks, is_task, prefers_good, replies_on
from tests.support.studies import add_outputs, command_json, definition, expire_leases
from tests.support.studies import launched_study as any_study

pytestmark = pytest.mark.django_db(transaction=True)
NUMBERS = count()


def launched_study(items=200, **keys):
    cheap = {"stop_early": True, "judgments_per_task": 1, "tasks_per_rater": 8}
    return any_study(items, **cheap | keys)


def newcomer(study):
    return ClientRater(study, f"person-{next(NUMBERS)}")


def fill(study, choose=prefers_good):
    raters = []
    while is_collecting(study):
        raters.append(newcomer(study).finish(choose))
    return raters


def winners():
    overall = command_json("analyze", "trial")["overall"]["comparisons"]
    return {entry["system_b"]: entry["winner"] for entry in overall}


def is_about_osprey(page):
    return any(reply.startswith("Poor") for reply in replies_on(page))


def test_a_clear_winner_stops_the_study_and_everyone_is_paid(admin_client):
    study = launched_study()
    waiting = do_tasks(newcomer(study), 1)
    raters = fill(study)

    assert study.judgments.count() < 100
    assert study.judgments.count() + judgments_saved(study) == 200
    assert not study.judgments.filter(surplus=True).exists()
    assert winners() == {"osprey": "kestrel"}
    assert all("completion code" in rater.page for rater in raters)
    # The one who is still at work is owed pay without looking again, and their answer is kept.
    assert all(payment_of(person).approved for person in study.participations.all())
    assert "completion code" in waiting.load(prefers_good(waiting.page))
    assert study.judgments.filter(surplus=True).count() == 1
    assert "This study is full" in newcomer(study).page

    dashboard = admin_client.get("/studies/trial/dashboard/").content.decode()
    assert "stopped by itself" in dashboard
    assert "Settled: kestrel wins" in dashboard
    assert f"<dd>{judgments_saved(study)} <small>(about" in dashboard
    close_study(study)
    assert winners() == {"osprey": "kestrel"}
    assert study.disclosures == []


def test_each_pair_is_stopped_by_itself_and_a_hopeless_one_is_dropped():
    study = launched_study(pairs=[["kestrel", "osprey"], ["kestrel", "merlin"]])
    fill(study, lambda page: prefers_good(page) if is_about_osprey(page) else answers(page, 3))
    given = Counter(study.judgments.values_list("assignment__task__system_b", flat=True))
    assert given["osprey"] < 80
    # With no difference at all, the chance of a winner falls to 0.1% when 60% are in.
    assert 120 <= given["merlin"] <= 140
    assert winners() == {"osprey": "kestrel", "merlin": None}


def test_an_absolute_study_stops_with_its_systems_rated_on_the_same_items():
    study = launched_study(design="absolute", systems=["kestrel", "osprey"], pairs=[])
    fill(study)
    assert winners() == {"osprey": "kestrel"}
    times_rated = Counter(Counter(study.judgments.values_list("assignment__item")).values())
    assert times_rated[1] <= 8 < times_rated[2] < 100


def test_without_stop_early_a_winner_is_named_early_and_the_study_goes_on():
    study = launched_study(items=96, stop_early=False)
    for _ in range(8):
        newcomer(study).finish()
    assert winners() == {"osprey": "kestrel"}
    assert is_collecting(study)
    fill(study)
    assert study.judgments.count() == 96


def test_an_exclusion_that_unsettles_a_stopped_study_resumes_it_but_only_to_its_plan():
    study = launched_study()
    fill(study)
    for person in study.participations.order_by("pk")[:3]:
        set_excluded(person, True)
    assert is_collecting(study)
    assert winners() == {"osprey": None}
    with pytest.raises(InputError, match="never been full"):
        add_places(study, 1)
    for person in study.participations.order_by("pk")[:3]:
        set_excluded(person, False)
    assert not is_collecting(study)
    for person in study.participations.order_by("pk")[:3]:
        set_excluded(person, True)
    fill(study)
    assert winners() == {"osprey": "kestrel"}
    assert judgments_saved(study) > 0


def test_a_closed_study_is_not_resumed(admin_client):
    study = launched_study()
    fill(study)
    close_study(study)
    saved = judgments_saved(study)
    for person in study.participations.order_by("pk")[:3]:
        set_excluded(person, True)
    assert judgments_saved(study) == saved
    assert "Settled" not in admin_client.get("/studies/trial/dashboard/").content.decode()


def test_the_dashboard_is_up_to_date_between_looks_or_says_that_it_is_not(
    admin_client, monkeypatch
):
    study = launched_study(40)
    do_tasks(newcomer(study), 2)
    stopping.look(study)
    do_tasks(newcomer(study), 2)

    def shown():
        return admin_client.get("/studies/trial/dashboard/")

    assert shown().context["standings"].rows[0].percentage == "10%"
    study.participations.update(excluded=True)  # as by a check, which brings on no look
    look = list(Look.objects.values())
    assert "No comparison has a judgment yet." in shown().text
    assert "not up to date" not in shown().text
    assert list(Look.objects.values()) == look
    monkeypatch.setattr("evalsite.analysis.keeping.work.MOST_JUDGMENTS_WHEN_SMALL", 3)
    assert "not up to date" in shown().text


def test_items_that_are_added_are_withheld_from_a_pair_that_has_stopped():
    add_outputs(300)
    keys = {"stop_early": True, "judgments_per_task": 1, "tasks_per_rater": 8, "items": 200}
    pairs = [["kestrel", "osprey"], ["kestrel", "merlin"]]
    study = define_study(definition(pairs=pairs, **keys), "test", launch=True)[0]

    def choose(page):
        return prefers_good(page) if is_about_osprey(page) else answers(page, 3)

    while not judgments_saved(study):
        newcomer(study).finish(choose)
    of_osprey = study.judgments.filter(assignment__task__system_b="osprey")
    before = of_osprey.count()
    assert extend_study(study, 100)[0] == study
    fill(study, choose)
    assert of_osprey.count() == before
    assert winners()["osprey"] == "kestrel"


def test_raters_are_let_in_by_waves():
    study = launched_study(tasks_per_rater=2)
    assert study.wave == 10
    raters = [newcomer(study) for _ in range(11)]
    assert [is_task(rater.page) for rater in raters] == [True] * 10 + [False]
    assert "only a few raters at a time" in raters[-1].page
    raters[0].finish()
    assert is_task(newcomer(study).page)
    assert not is_task(newcomer(study).page)
    expire_leases()
    assert is_task(newcomer(study).page)


def test_any_study_can_limit_its_raters_at_once():
    study = launched_study(stop_early=False, raters_at_once=1)
    assert [is_task(newcomer(study).page) for _ in range(2)] == [True, False]


def test_the_items_for_agreement_get_four_judgments_early_and_from_both_sides():
    study = launched_study(items=90, agreement_items=10, stop_early=False)
    assert study.judgments_wanted == study.slots.count() == 120
    slots = list(study.slots.order_by("position").values_list("task", "a_first"))
    per_task = Counter(task for task, _ in slots)
    repeated = {task for task, number in per_task.items() if number == 4}
    assert Counter(per_task.values()) == {1: 80, 4: 10}
    assert not repeated & {task for task, _ in slots[75:]}
    assert sum(a_first for task, a_first in slots if task in repeated) == 20
    fill(study)
    report = command_json("analyze", "trial")
    assert report["agreement"][0]["units"] == 10
    assert report["comparisons"][0]["collected"] == 1


@pytest.mark.parametrize(("extra", "sizes"), [(1, {2: 20, 4: 10}), (4, {5: 30})])
def test_places_that_are_added_allow_for_the_items_for_agreement(extra, sizes):
    study = launched_study(items=30, agreement_items=10)
    add_places(study, extra)
    assert Counter(Counter(study.slots.values_list("task")).values()) == sizes
    assert study.judgments_wanted == study.slots.count()


@pytest.mark.parametrize("key", [{"stop_early": True}, {"agreement_items": 2}])
def test_a_questionnaire_cannot_stop_early_or_single_out_items(key):
    with pytest.raises(InputError, match="A questionnaire can't"):
        any_study(questionnaire=True, **key)


def test_an_exclusion_during_a_look_does_not_leave_the_study_stopped(monkeypatch):
    study = launched_study()
    apply, excluded = stopping._apply, []

    def exclude_first(study, stopped, *more):
        if stopped and not excluded:
            excluded.extend(study.participations.order_by("pk")[:3])
            study.participations.filter(pk__in=[each.pk for each in excluded]).update(excluded=True)
        return apply(study, stopped, *more)

    monkeypatch.setattr(stopping, "_apply", exclude_first)
    fill(study)
    assert excluded
    assert winners() == {"osprey": "kestrel"}


@pytest.mark.parametrize("design", ["pairwise", "absolute"])
def test_a_look_gives_the_estimates_and_shares_collected_that_the_results_do(design):
    pairs = {"design": "absolute", "systems": ["kestrel", "osprey"], "pairs": []}
    study = launched_study(**pairs if design == "absolute" else {})
    assert standings_of(study, read_judgments(study, is_full=False)) == []
    rng = random.Random(0)
    for _ in range(6):
        newcomer(study).finish(lambda page: answers(page, rng.randint(1, 5)))
    study.participations.filter(pseudonym="rater-0002").update(excluded=True)

    looked = standings_of(study, read_judgments(study, is_full=False))[0].comparison
    (reported,) = command_json("analyze", "trial")["overall"]["comparisons"]
    for figure in ("ratings", "items", "raters", "difference", "collected"):
        assert getattr(looked, figure) == pytest.approx(reported[figure])


def test_a_rater_who_runs_far_ahead_does_not_bring_on_a_look_with_each_judgment(monkeypatch):
    systems = {f"system{number}": "Good reply {}." for number in range(10)}
    add_outputs(200, **systems)
    keys = {"design": "absolute", "systems": list(systems), "pairs": [], "tasks_per_rater": 100}
    keys |= {"stop_early": True, "judgments_per_task": 1}
    study = define_study(definition(**keys), "test", launch=True)[0]
    looks = []
    monkeypatch.setattr(stopping, "look", looks.append)
    newcomer(study).finish()
    assert 5 < len(looks) <= 14  # they get through half of the slots
