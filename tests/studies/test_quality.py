import json
import re

import pytest

from benchmarks import screening
from evalsite.formats.errors import InputError
from evalsite.raters.pay.approval_and_bonuses import to_approve
from evalsite.studies.lifecycle.collecting import is_full
from evalsite.studies.models import CheckAnswer, Participation
from evalsite.studies.spec.defining import define_study
from tests.support.raters import ClientRater, answers, careful, hidden_fields, instructed, is_task
from tests.support.replies import store_replies, stored_study
from tests.support.studies import checked_study, command, command_json, definition, launched_study

pytestmark = pytest.mark.django_db

KNOWN = {
    "context": "On topic999?",
    "response_a": "Yes, topic999.",
    "response_b": "Cats.",
    "answer": "A",
}


@pytest.mark.parametrize(("design", "tasks"), [("pairwise", 10), ("absolute", 5)])
@pytest.mark.once
def test_the_default_rules_exclude_careless_simulated_raters_and_few_honest_ones(design, tasks):
    shares = screening.simulate(screening.DESIGNS[design], raters=150, tasks=tasks)
    assert min(shares["random"], shares["always the same"]) >= 0.9
    assert shares["honest"] <= 0.05
    assert design == "absolute" or shares["obedient guesser"] >= 0.3


def test_checks_look_like_tasks_and_stay_out_of_the_results():
    study = checked_study(gold=[KNOWN])
    rater, layouts = ClientRater(study, "r"), set()
    for number in range(1, 58):
        assert f"Task {number} of 57" in rater.page
        layouts |= {tuple(re.findall(r"<(\w+)", rater.page))} if number > 1 else set()
        rater.load(careful(rater.page))
    assert len(layouts) == 1
    assert "All done" in rater.page
    kinds = (
        CheckAnswer.objects.filter(passed=True).order_by("pk").values_list("asked__kind", flat=True)
    )
    assert [kind[0] for kind in kinds] == list("iigcicc")
    assert command_json("analyze", "trial")["judgments"] == 50
    assert ",check," not in command("export_study", "trial")
    assert command("export_study", "trial", "--all").count(",check,") == 14


def test_a_rater_who_fails_is_stopped_and_replaced_and_their_work_is_kept():
    study = checked_study(items=20, judgments_per_task=1, failed_checks_code="FAILED")
    rater = ClientRater(study, "clicks").finish(lambda page: answers(page, 4))
    assert "ends here for you" in rater.page
    assert "FAILED" in rater.page
    done = study.judgments.count()
    assert done > 0 == study.slots.filter(filled=True).count()

    ClientRater(study, "reads").finish(careful)
    assert is_full(study)
    report = command_json("analyze", "trial")
    assert (report["judgments"], study.judgments.count()) == (20, 20 + done)
    assert "1 for failing instruction checks" in " ".join(report["notes"])
    assert [person.rater.external_id for person in to_approve(study)] == ["reads"]


def test_following_instructions_alone_is_not_enough_but_is_paid():
    study = checked_study()
    ClientRater(study, "r").finish(lambda page: answers(page, 3) | instructed(page))
    assert [(p.excluded, p.reason) for p in to_approve(study)] == [(True, "checks")]


def test_a_check_can_be_corrected_like_any_answer():
    rater = ClientRater(checked_study(), "r")
    while not instructed(rater.page):
        rater.load(careful(rater.page))
    own = rater.url
    rater.load(answers(rater.page, 3))
    assert Participation.objects.get().checks_failed == 1
    rater.load(careful(rater.load(url=f"{own}?correct")), own)
    assert Participation.objects.get().checks_failed == 0


def test_speed_excludes_only_if_the_study_says_so():
    ClientRater(checked_study(min_seconds=5), "r").finish(careful)
    assert Participation.objects.values_list("reason", "tasks_done").get() == ("speed", 10)


def test_rules_are_fixed_at_launch():
    checked_study()
    with pytest.raises(InputError, match="froze failed_checks"):
        define_study(definition(quality_checks=True, failed_checks=9), "test")


def test_vague_replies_make_no_controls():
    study = launched_study(items=30, quality_checks=True)
    assert set(study.checks.values_list("kind", flat=True)) == {"instruction"}


@pytest.mark.parametrize("name", ["Fluency", "Content safety", "Irrelevance"])
def test_nor_does_a_criterion_that_an_unrelated_reply_could_win(name):
    study = checked_study(criteria=[{"name": name, "statement": "A reads better."}])
    assert set(study.checks.values_list("kind", flat=True)) == {"instruction"}


@pytest.mark.parametrize(("tries", "admitted"), [([5], True), ([1, 4], True), ([1, 3], False)])
def test_the_qualification_gives_feedback_and_two_tries(tries, admitted):
    study = launched_study(qualification=[KNOWN | {"feedback": "B ignores the question."}])
    rater = ClientRater(study, "r")
    for rating in tries:
        assert "Practice" in rater.page
        assert "Judge what the replies say" in rater.page
        sent = answers(rater.page, rating)
        for _ in range(2):  # a double click uses up no try
            feedback = rater.load(sent)
        rater.load()
    assert ("B ignores the question." in feedback) == admitted
    assert is_task(rater.page) == admitted != ("can't take part" in rater.page)
    assert not study.judgments.exists()


def test_screening_is_asked_once():
    asked = [{"question": "Over 18?", "options": ["Yes", "No"], "accept": ["Yes"]}]
    rater = ClientRater(launched_study(screening=asked), "r")
    form = hidden_fields(rater.page)
    assert "answer every question" in rater.load(form | {"s1": "7"})
    assert "can't take part" in rater.load(form | {"s1": "2"})
    assert "can't take part" in rater.load(form | {"s1": "1"})


@pytest.mark.parametrize("indent", [None, 2])
def test_a_gold_prompt_of_several_messages_is_read_however_its_json_is_spaced(indent):
    store_replies({"kestrel": ["Yes."], "osprey": ["No."]}, holds_prompts=True)
    texts = ["Hi.", "Hello.", "What is 2 + 2?"]
    roles = ["user", "assistant", "user"]
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
    gold = {"context": json.dumps(messages, indent=indent), "response_a": "4", "response_b": "5"}
    study, _ = stored_study(quality_checks=True, gold=[gold | {"answer": "A"}])
    assert [turn["text"] for turn in study.checks.get(kind="gold").turns] == texts


@pytest.mark.parametrize("after", ["", "\n\nSort this by age:\n[name, age]"])
def test_a_gold_prompt_that_quotes_json_stays_one_message(after):
    store_replies({"kestrel": ["Yes."], "osprey": ["No."]}, holds_prompts=True)
    prompt = json.dumps([{"name": "Ann", "age": 30}], indent=2) + after
    gold = {"context": prompt, "response_a": "Ann", "response_b": "Bo", "answer": "A"}
    study, _ = stored_study(quality_checks=True, gold=[gold])
    assert [turn["text"] for turn in study.checks.get(kind="gold").turns] == [prompt]


@pytest.mark.parametrize(("tasks", "checks"), [(4, 0), (5, 3), (13, 3), (28, 4)])
def test_a_careful_rater_meets_the_planned_checks_however_short_the_study(tasks, checks):
    rater = ClientRater(checked_study(tasks_per_rater=tasks), "r")
    assert f"Task 1 of {tasks + checks}" in rater.page
    assert f"You finished {tasks + checks} tasks" in rater.finish(careful).page
    kinds = CheckAnswer.objects.order_by("pk").values_list("asked__kind", flat=True)
    assert list(kinds) == ["instruction", "instruction", "control", "control"][:checks]


def test_one_slip_brings_further_checks_until_the_doubt_is_gone():
    rater = ClientRater(checked_study(tasks_per_rater=5), "r")
    while not instructed(rater.page):
        rater.load(careful(rater.page))
    rater.load(answers(rater.page, 3))
    assert instructed(rater.page)
    assert "You finished 10 tasks" in rater.finish(careful).page
    person = Participation.objects.get()
    assert (person.excluded, person.tasks_done, person.extra_checks_done) == (False, 5, 2)
