"""What simulated raters of a live study can and can't tell, and what its researcher is told."""

import re

import pytest
from django.utils import timezone

from evalsite.analysis.from_study import load_study
from evalsite.analysis.stored_texts import read_texts
from evalsite.raters.erasure import erase_rater
from evalsite.studies.models import Exchange, Study
from evalsite.studies.tasks.blinding.name_hiding import without_names
from evalsite.systems.chat.loaded import MOST_LOADED
from evalsite.systems.models import ChatRequest, System
from tests.studies.test_live import live_study, say
from tests.support.raters import ClientRater, answers

pytestmark = pytest.mark.django_db

DESIGNS = {
    "pairwise": {"judgments_per_task": 2},
    "absolute": {"design": "absolute", "judgments_per_task": 1, "tasks_per_rater": 1},
}


def finish(system, **outcome):
    """Store a system's outcome as a worker would, and let the delay pass."""
    waiting = ChatRequest.objects.filter(system__name=system, finished_at=None)
    waiting.update(finished_at=timezone.now(), **outcome)
    Exchange.objects.update(due_at=timezone.now())


def system_on_show():
    return Exchange.objects.latest("pk").request.system.name


def observed(rater):
    """Reload, and return the page and its Refresh header without the rater's own random tokens."""
    seen = rater.load() + rater.response.get("Refresh", "")
    return re.sub(r"(?<![\w.-])[\w-]{16,}", "TOKEN", seen)


def one_rater_for_each_system(design):
    study = live_study(quality_checks=False, **DESIGNS[design])
    raters, shown = [], set()
    for name in "ab":
        raters.append(ClientRater(study, name))
        say(raters[-1])
        shown.add(system_on_show())
    assert shown == {"hf:quick", "hf:slow"}
    return study, raters


@pytest.mark.parametrize("design", DESIGNS)
def test_a_studys_first_reply_waits_for_the_slowest_system(design):
    _, raters = one_rater_for_each_system(design)
    finish("hf:quick", reply="Hello")
    first, second = map(observed, raters)
    assert first == second
    assert "is writing" in first
    finish("hf:slow", reply="Hello")
    first, second = map(observed, raters)
    assert first == second
    assert "Hello" in first


@pytest.mark.parametrize(("failing", "sound"), [("hf:quick", "hf:slow"), ("hf:slow", "hf:quick")])
def test_a_failure_looks_the_same_on_either_side_and_is_counted_by_system(
    failing, sound, admin_client
):
    study, raters = one_rater_for_each_system("pairwise")
    finish(failing, failure="HTTP 500")
    assert all("is writing" in observed(rater) for rater in raters)
    finish(sound, reply="Hello")
    first, second = map(observed, raters)
    assert first == second
    assert "still counts" in first

    page = admin_client.get("/studies/live/conversations/").content.decode()
    assert page.count(f"<bdi>{failing}</bdi> failed: HTTP 500") == 2
    for told in (" ".join(load_study(study).notes), page):
        assert f"2 of 2 for {failing}" in told
        assert f"0 of 2 for {sound}" in told
        assert "favours the system that fails" in told


def test_a_failure_is_counted_although_the_rater_left_before_it():
    study, _ = one_rater_for_each_system("pairwise")
    finish("hf:slow", failure="HTTP 500")
    assert "0 of 2 for hf:quick; 2 of 2 for hf:slow" in " ".join(load_study(study).notes)


def test_a_system_changed_since_launch_ends_the_task_on_either_side():
    study = live_study(judgments_per_task=2)
    System.objects.filter(name="hf:slow").update(config={"system": "hf:slow", "prompt": "New"})
    raters = [ClientRater(study, name) for name in "ab"]
    for rater in raters:
        say(rater)
    finish("hf:quick", reply="Hello")
    assert all("still counts" in rater.load() for rater in raters)


def test_a_failure_outside_the_task_ends_nothing():
    study, raters = one_rater_for_each_system("absolute")
    finish("hf:quick", reply="Hello")
    finish("hf:slow", failure="HTTP 500")
    assert sorted("Hello" in rater.load() for rater in raters) == [False, True]
    assert "0 of 1 for hf:quick; 1 of 1 for hf:slow" in " ".join(load_study(study).notes)


def test_five_failures_in_a_row_pause_the_study_whether_seen_or_unseen():
    study = live_study(topics=list("abcdefg"), quality_checks=False)
    rater = ClientRater(study, "r")
    for _ in range(5):
        assert Study.objects.get().state == Study.State.OPEN
        say(rater)
        finish("hf:quick", reply="Hello")
        finish("hf:slow", failure="HTTP 500")
        assert "still counts" in rater.load()
        rater.load()
    assert "This study is paused" in rater.page


def test_each_system_continues_only_its_own_conversation():
    rater = ClientRater(live_study(live_turns=2), "r")
    for _ in range(4):
        say(rater)
        finish("hf:quick", reply="One")
        finish("hf:slow", reply="Other")
        rater.load()
    for system, own in (("hf:quick", "One"), ("hf:slow", "Other")):
        asked = ChatRequest.objects.filter(system__name=system).order_by("pk")
        assert [request.prompt["history"] for request in asked] == [["Hi"], ["Hi", own, "Hi"]] * 2


def test_no_more_systems_are_asked_than_a_worker_keeps_loaded():
    systems = [f"hf:m{number}" for number in range(MOST_LOADED + 3)]
    say(ClientRater(live_study(design="absolute", systems=systems, quality_checks=False), "r"))
    assert ChatRequest.objects.count() == MOST_LOADED
    assert system_on_show() in systems


def test_unseen_requests_are_no_researchers_chat_and_are_erased_with_their_rater(admin_client):
    study = live_study()
    say(ClientRater(study, "r"))
    asked = ChatRequest.objects.all()
    pages = [admin_client.get(f"/chat/{each.system_id}/{each.pk}/") for each in asked]
    assert [page.status_code for page in pages] == [404, 404]
    assert admin_client.get(f"/chat/{asked[0].system_id}/").status_code == 200
    erase_rater(study.participations.get().rater, keep_judgments=True)
    assert not ChatRequest.objects.exists()


def test_a_name_is_hidden_from_the_rater_but_stored_and_counted(admin_client):
    study = live_study()
    rater = ClientRater(study, "r")
    introduction = "I am Claude, made by Anthropic."
    for _ in range(2):
        say(rater)
        finish("hf:quick", reply=introduction)
        finish("hf:slow", reply="Hello")
        assert not re.search("Claude|Anthropic", rater.load())
    assert "I am [name], made by [name]." in rater.page
    rater.load(answers(rater.page, 5))
    assert "I am [name]" in rater.load(url=f"{rater.url}?correct")

    dataset = load_study(study)
    assert introduction in next(read_texts([dataset.rows[0].response_a]))
    assert "1 of 1 from hf:quick; 0 of 1 from hf:slow" in " ".join(dataset.notes)
    page = admin_client.get("/studies/live/conversations/").content.decode()
    assert introduction in page
    assert "I am [name], made by [name]." in page


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("I'm Claude 3.5 Sonnet, made by Anthropic.", "I'm [name], made by [name]."),
        ("I'm Claude. Anthropic is behind me.", "I'm [name]. [name] is behind me."),
        ("hi , i 'm claude .", "hi , i 'm [name] ."),
        ("I am **GPT-4o-mini**.", "I am **[name]**."),
        ("I am Llama 3.1. Ask away!", "I am [name]. Ask away!"),
        ("My name is Qwen, from Alibaba Cloud.", "My name is [name], from [name]."),
        ("I'm SmolLM, trained by Hugging Face.", "I'm [name], trained by [name]."),
        ("I am Zorb, an AI built by Acme Robotics.", "I am [name], an AI built by [name]."),
        ("I was trained by Google DeepMind.", "I was trained by [name]."),
        ("I'm Wren. See http://example.org/api", "I'm [name]. See http://example.org/api"),
        ("I'm wren-7b. Ask Wren-7B.", "I'm [name]. Ask [name]."),
        ('Use model="wren-7b".', 'Use model="wren-7b".'),
        ("I'm _Claude_.", "I'm _[name]_."),
        ("I'm an AI known as Llama, made by Meta.", "I'm an AI known as [name], made by [name]."),
        ("I am `Qwen`, from __Alibaba__.", "I am `[name]`, from __[name]__."),
        ("**I'm** ***Claude*** 3.5.", "**I'm** ***[name]*** [name]."),
        ("I'm [Claude](https://claude.ai).", "I'm [[name]](https://[name].ai)."),
        (
            "I'm an AI *built by* `Acme`. Ask _Acme_.",
            "I'm an AI *built by* `[name]`. Ask _[name]_.",
        ),
        ("I'm ChatGPT—OpenAI's assistant.", "I'm [name]—[name]'s assistant."),
        ("I'm Anthropic's Claude.", "I'm [name]'s [name]."),
        ("I'm based on GPT-4, by OpenAI.", "I'm based on [name], by [name]."),
        ("I'm Claude (Anthropic).", "I'm [name] ([name])."),
        ("Ich bin Claude, entwickelt von Anthropic.", "Ich bin [name], entwickelt von [name]."),
        ("As a model trained by Google, I can't.", "As a model trained by [name], I can't."),
        ("私はOpenAIの言語モデルです。", "私は[name]の言語モデルです。"),
        ("我是通义千问。", "我是[name]。"),
        ("Claude Monet is on Google.", "Claude Monet is on Google."),
        ("I'm French, and it was made by Picasso.", "I'm French, and it was made by Picasso."),
    ],
)
def test_what_is_masked(reply, shown):
    pair = ["hf:HuggingFaceTB/SmolLM2-135M", "openai:wren-7b@http://localhost/api"]
    assert without_names(Study(pairs=[pair]), reply) == shown


@pytest.mark.parametrize(
    ("opening", "shown"),
    [
        ("", ""),
        ("As an AI developed by OpenAI, I say: ", "As an AI developed by [name], I say: "),
        ("I'm Claude, made by Anthropic. ", "I'm [name], made by [name]. "),
        ("My name is Llama, and ", "My name is [name], and "),
    ],
)
@pytest.mark.parametrize(
    "fact",
    [
        "Python was created by Guido van Rossum and is based on ABC.",
        "Amazon sells it, or search Google.",
        "Gemini is a model from Google, and there is an assistant called Siri.",
        "Claude Monet never painted a llama.",
        "I was trained on Wikipedia.",
    ],
)
def test_an_introduction_leaves_other_names_alone(opening, shown, fact):
    assert without_names(Study(pairs=[["hf:one", "hf:two"]]), opening + fact) == shown + fact


@pytest.mark.parametrize("maker", ["Keras", "Google"])
def test_the_maker_of_another_model_is_not_masked(maker):
    reply = f"As a model trained by {maker}, it overfits. I like {maker}."
    assert without_names(Study(pairs=[["hf:one", "hf:two"]]), reply) == reply


@pytest.mark.parametrize(
    ("system", "default_address", "is_told"),
    [
        ("openai:wren@https://models.invalid/v1", "", True),
        ("openai:wren@http://localhost.models.invalid/v1", "", True),
        ("openai:wren", "", True),
        ("openai:wren", "http://localhost:8000/v1", False),
        ("openai:wren@http://127.0.0.1:8000/v1", "", False),
        ("openai:wren@http://[::1]:8000/v1", "", False),
        ("hf:wren", "", False),
    ],
)
def test_consent_mentions_a_third_party(system, default_address, is_told, monkeypatch):
    """Nothing is sent to these addresses: the rater stops at the consent page."""
    monkeypatch.setenv("OPENAI_BASE_URL", default_address)
    study = live_study(systems=["hf:quick", system], consent="My own words.")
    page = ClientRater(study, "r", consent=False).page
    assert "My own words." in page
    assert ("third party" in page) == is_told
    without_random_tokens = re.sub(r"\w{32,}", "", page)
    assert not re.search("wren|openai|invalid", without_random_tokens, re.IGNORECASE)


def test_a_name_stays_hidden_in_the_later_replies_of_its_conversation():
    study = live_study(live_turns=2)
    rater = ClientRater(study, "r")
    for reply in ["I am an AI made by Acme Labs.", "The people of Acme Labs trained me."] * 2:
        say(rater)
        finish("hf:quick", reply=reply)
        finish("hf:slow", reply="Hello")
        assert "Acme" not in rater.load()
    assert "The people of [name] trained me." in rater.page
    assert "2 of 2 from hf:quick" in " ".join(load_study(study).notes)


def test_the_caution_on_failures_outlives_an_erasure():
    study, raters = one_rater_for_each_system("pairwise")
    finish("hf:slow", failure="HTTP 500")
    finish("hf:quick", reply="Hello")
    for rater in raters:
        rater.load()
    for person in study.participations.all():
        erase_rater(person.rater, keep_judgments=True)
    assert "were erased: 2. It isn't known which system" in " ".join(load_study(study).notes)


def test_a_rater_whose_last_task_fails_has_finished_without_another_click():
    study, (rater, _) = one_rater_for_each_system("pairwise")
    finish("hf:slow", failure="HTTP 500")
    finish("hf:quick", reply="Hello")
    assert "still counts" in rater.load()
    assert study.participations.earliest("pk").finished_at
