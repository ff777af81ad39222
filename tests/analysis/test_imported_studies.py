import html
import json
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError

from evalsite.raters.erasure import erase_rater
from evalsite.raters.models import Rater
from evalsite.studies.models import Study, Task
from tests.support.import_screen import Screen
from tests.support.raters import ClientRater, answers
from tests.support.studies import command, command_json, launched_study

pytestmark = pytest.mark.django_db

TEXTS = """item,rater,system_a,system_b,Fit,Wit,context,response_a,response_b
calm,ann,x,y,4,4,How are you?,Fine <b>thanks</b>,Bad
calm,bo,y,x,2,2,How are you?,Bad,Fine <b>thanks</b>
split,ann,x,y,5,3,Tea?,Yes,No
split,bo,x,y,1,,Tea?,Yes,No
split,bo,x,y,1,3,Tea?,Yes,No
"""


def figures(*arguments):
    return command_json("analyze", *arguments, "--replicates=500") | {
        "notes": None,
        "reading": None,
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mt_bench/human.jsonl", []),
        ("definitions/tidy.csv", ["--exclude=003"]),
        ("mturk_batch/C_Batch_3213372_batch_results.csv", []),
    ],
)
def test_a_file_its_import_and_the_export_give_the_same_figures(
    reference_data, tmp_path, name, options
):
    path = reference_data / "ratings" / name
    expected = figures(path, *options)
    command("import_ratings", "copy", path, *options)
    assert figures("copy") == expected
    for form in ("csv", "jsonl"):
        (tmp_path / "export").write_text(
            command("export_study", "copy", "--all", f"--format={form}")
        )
        assert figures(tmp_path / "export") == expected


@pytest.mark.parametrize(
    "text", [TEXTS, "item,system_a,system_b,rating\n1,x,y,4\n1,x,y,4\n2,y,x,1"]
)
def test_repeats_blanks_and_unnamed_raters_survive_import(tmp_path, text):
    (tmp_path / "r.csv").write_text(text)
    command("import_ratings", "copy", tmp_path / "r.csv", "--scale=1-5")
    assert figures("copy") == figures(tmp_path / "r.csv", "--scale=1-5")
    (tmp_path / "export.csv").write_text(command("export_study", "copy"))
    assert figures(tmp_path / "export.csv") == figures("copy")
    with pytest.raises(CommandError, match='already called "copy"'):
        command("import_ratings", "copy", tmp_path / "r.csv", "--scale=1-5")


def test_a_collecting_studys_export_is_interim_too(tmp_path):
    study = launched_study(items=5, pairs=[["osprey", "kestrel"]])
    ClientRater(study, "a").finish()
    ClientRater(study, "b").finish(lambda page: answers(page, 4))
    (tmp_path / "export.csv").write_text(command("export_study", "trial"))
    assert figures(tmp_path / "export.csv") == figures("trial")
    assert figures("trial")["interim"]


def upload(client, text, **fields):
    screen = Screen(client, "ratings", ("ratings.csv", text))
    return screen.preview(**fields).store("copy").response


def test_an_upload_that_cannot_be_read_says_why(admin_client):
    screen = Screen(admin_client, "ratings", ("ratings.csv", TEXTS))
    assert screen.problem.startswith("ratings.csv: a pairwise rating")
    assert not Study.objects.exists()


def test_each_figure_leads_to_its_tasks_most_disputed_first(admin_client):
    page = upload(admin_client, TEXTS, scale="1-5").content.decode()
    links = {html.unescape(link) for link in re.findall(r'href="([^"]*/tasks/\?[^"]*)"', page)}
    # Overall, Fit and Wit each have four figures and agreement, and each system has its own link.
    assert len(links) == 3 * 4 + 3 + 2

    def tasks(query):
        link = f"/studies/copy/tasks/?{query}"
        return admin_client.get(link).context["page"].object_list

    assert "/studies/copy/tasks/?criterion=Fit&system=x&other=y&outcome=loss" in links
    assert [task.item for task in tasks("criterion=Fit&system=x&other=y&outcome=loss")] == ["split"]
    split, calm = tasks("criterion=Fit&system=y&other=x")
    assert (split.turns[0]["text"], split.responses) == ("Tea?", [("y", "No"), ("x", "Yes")])
    assert calm.answers[0].ratings == [("rater-0001", 2), ("rater-0002", 2)]
    assert b"Fine &lt;b&gt;thanks" in admin_client.get("/studies/copy/tasks/").content


def test_a_rater_can_be_excluded_and_put_back(admin_client):
    upload(admin_client, TEXTS, scale="1-5")
    admin_client.post("/studies/copy/raters/rater-0002/change/", {"action": "exclude"})
    page = admin_client.get("/studies/copy/").content
    assert b"without the changes made by hand" in page
    assert b"We excluded 1 rater, with 3 judgments" in page
    assert "rater-0002" not in command("export_study", "copy")
    admin_client.post("/studies/copy/raters/rater-0002/change/", {"action": "put_back"})
    assert figures("copy")["raters"] == 2


def test_texts_can_come_from_files_of_their_own(tmp_path, admin_client):
    (tmp_path / "r.tsv").write_text("JudgeID\tInstanceID\tSystemID\tFit\na\t1\tx\t3\nb\t1\tx\t5\n")
    (tmp_path / "c.tsv").write_text("InstanceID\tContext\n1\tTea?\n")
    (tmp_path / "o.tsv").write_text('SystemID\tInstanceID\tResponse\nx\t1\t"Yes," I said\n')
    texts = [f"--texts={tmp_path / name}" for name in ("c.tsv", "o.tsv")]
    command("import_ratings", "copy", tmp_path / "r.tsv", *texts)
    (task,) = admin_client.get("/studies/copy/tasks/").context["page"]
    assert (task.turns[0]["text"], task.responses) == ("Tea?", [("x", '"Yes," I said')])
    for path in ("", "raters/", "report.zip"):
        assert admin_client.get(f"/studies/copy/{path}").status_code == 200


def test_a_system_that_lacks_the_responses_which_others_have_is_named(tmp_path):
    (tmp_path / "r.csv").write_text("item,rater,system,rating\n1,a,xy,3\n1,a,yx,5\n2,a,xy,4\n")
    (tmp_path / "o.csv").write_text("item,system,response\n1,xy,Yes\n")
    options = (tmp_path / "r.csv", "--scale=1-5", f"--texts={tmp_path / 'o.csv'}")
    assert "no responses for: yx." in command("import_ratings", "apart", *options)
    assert "no responses" not in command("import_ratings", "one", *options, "--rename=yx=xy")


def test_a_pair_rated_both_ways_round_is_stored_in_alphabetical_order(tmp_path):
    pairs = [[f"a{number}", f"b{number}"] for number in range(10, 30)]
    rows = "".join(f"1,{a},{b},4\n1,{b},{a},2\n" for a, b in pairs)
    (tmp_path / "r.csv").write_text(f"item,system_a,system_b,rating\n{rows}1,z,y,3")
    command("import_ratings", "copy", tmp_path / "r.csv", "--scale=1-5")
    assert Study.objects.get().pairs == [*pairs, ["z", "y"]]


def test_a_pair_in_its_two_orders_is_one_task(reference_data, admin_client):
    path = reference_data / "ratings" / "mt_bench" / "human.jsonl"
    assert command_json("import_ratings", "copy", path)["tasks"] == 910
    assert admin_client.get("/studies/copy/tasks/").context["page"].paginator.count == 910
    study = Study.objects.get()
    study.task_count = study.tasks.count()  # as earlier releases stored it
    study.save()
    assert study.task_count == 1204
    import_module("evalsite.studies.migrations.0011_keep_plans").count_imported_tasks(apps, None)
    study.refresh_from_db()
    assert study.task_count == 910


OWN_RESPONSES = """item,rater,system_a,system_b,rating,response_a,response_b
1,ann,x,y,5,To Ann from x at length,Same
1,bo,y,x,5,Same,Bo
1,cy,x,y,2,,Same
2,ann,x,y,4,One,Two
"""


def test_each_rating_keeps_the_response_that_its_rater_saw(admin_client):
    upload(admin_client, OWN_RESPONSES, scale="1-5")
    lines = command("export_study", "copy", "--format=jsonl").splitlines()
    assert [(row["response_a"], row["response_b"]) for row in map(json.loads, lines)] == [
        ("To Ann from x at length", "Same"),
        ("Same", "Bo"),
        (None, "Same"),  # which of the two it was isn't known
        ("One", "Two"),
    ]
    reply = admin_client.get("/studies/copy/tasks/?system=x")
    differing, alike = reply.context["page"]
    assert [(version.raters, version.responses[0]) for version in differing.versions] == [
        (["rater-0001"], ("x", "To Ann from x at length")),
        (["rater-0002"], ("x", "Bo")),
        (["rater-0003"], ("x", None)),
    ]
    assert (alike.versions, alike.responses) == ([], [("x", "One"), ("y", "Two")])
    assert b"To Ann from x at length" in reply.content


def test_erasing_a_rater_erases_the_responses_that_only_they_saw(admin_client):
    upload(admin_client, OWN_RESPONSES, scale="1-5")
    erase_rater(Rater.objects.get(external_id="ann"), keep_judgments=True)
    export = command("export_study", "copy", "--format=jsonl")
    assert len(export.splitlines()) == 4
    assert "To Ann" not in export
    assert "Bo" in export
    assert not Task.objects.filter(response_a__contains="Ann").exists()


def test_a_column_that_lists_raters_is_not_kept_as_metadata(tmp_path):
    rows = "".join(
        f"{item},{rater},x,y,4,topic{item % 2},alice.smith;bob.jones\n"
        for item in range(4)
        for rater in ("Alice.Smith", "bob.jones")
    )
    (tmp_path / "r.csv").write_text(f"item,rater,system_a,system_b,rating,topic,given_to\n{rows}")
    command("import_ratings", "copy", tmp_path / "r.csv", "--scale=1-5")
    export = command("export_study", "copy")
    assert "topic1" in export
    assert "jones" not in export
