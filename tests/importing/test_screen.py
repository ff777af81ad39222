"""The import screen: what it shows, what it lets one say, and what becomes of an upload."""

import json
import os
import time
import zipfile

import pytest
from django.core.management import CommandError, load_command_class
from django.urls import reverse

from evalsite.accounts.models import Event, default_project
from evalsite.corpora.models import Corpus
from evalsite.staff.importing import pending
from evalsite.staff.importing.kinds import KINDS
from evalsite.studies.models import Study
from evalsite.systems.models import System
from tests.importing.test_corpora_as_saved import zipped
from tests.projects.lab import member, outsider
from tests.support.import_screen import ROLE_OF_OPTION, Screen
from tests.support.importing import items, metadata, responses
from tests.support.saved_ratings import FILES
from tests.support.studies import command, command_json

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("uploads")]

PAIRS = ("r.csv", "item,rater,system_a,system_b,rating\n1,ann,x,y,5\n2,bob,y,x,1\n3,ann,x,y,3")
SCORES = ("r.csv", "item,rater,system,rating\n1,ann,x,5\n1,ann,y,2\n1,bob,x,3\n1,bob,y,1")
OUTPUTS = ("o.csv", "item,prompt,system,response\n1,Tea?,x,Yes\n1,Tea?,y,No")
TALK = "dialogue,speaker,text\n{0},a,Hi {0}\n{0},b,Yes?"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", KINDS)
def test_the_screen_can_say_whatever_the_command_can(kind, admin_user):
    def options(name):
        parser = load_command_class("evalsite", name).create_parser("evalsite", name)
        return {action.dest for action in parser._actions}

    django_options = {"help", "version", "verbosity", "settings", "pythonpath", "traceback"}
    django_options |= {"no_color", "force_color", "skip_checks", "json"}
    outsider()  # With a second project, the form asks for one.
    form = KINDS[kind](None, admin_user)
    offered = {*form.fields, *form.file_roles, "file", "files", "path", "slug", "corpus"}
    offered |= {option for option, role in ROLE_OF_OPTION.items() if role in form.column_roles}
    assert options(f"import_{kind}") - django_options - offered == set()


def test_the_old_addresses_lead_to_the_screen(admin_client):
    Screen(admin_client, "outputs", OUTPUTS).store("c")
    assert "Qualtrics" in admin_client.get(reverse("import_ratings")).text
    address = admin_client.get(reverse("add_outputs", args=["c"])).url
    screen = Screen(admin_client, "outputs", ("z.csv", "item,response\n1,Maybe"), address=address)
    assert "Name it with “System names”, once for each" in screen.problem
    screen.preview(system="z")
    assert "added to the corpus c, which exists" in screen.text
    screen.store()
    assert responses()["1", "z"] == "Maybe"


def test_a_refusal_keeps_the_upload_and_names_a_field_that_is_in_view(admin_client, uploads):
    screen = Screen(admin_client, "ratings", PAIRS)
    assert screen.problem.startswith("r.csv: a pairwise rating")
    assert "To give the scale, fill in “Scale”." in screen.problem
    assert not screen.page.find(attrs={"name": "scale"}).find_parent("details")
    assert screen.page.find(attrs={"name": "rename"}).find_parent("details")
    assert screen.menus("role")["system_a"] == "system_a (automatic)"
    assert "ann bob ann" in screen.text
    assert not screen.page.find("button", string="Import")

    assert "Correct the fields" in screen.preview(scale="1-5", planned="none").problem
    screen.preview(planned="")
    assert [row[1:] for row in screen.figures] == [["x", "y", "3", "66.7%", "33.3%", "0.0%"]]
    assert screen.preview(higher="b").figures[0][4:] == ["0.0%", "33.3%", "66.7%"]
    assert not Study.objects.exists()
    screen.store()
    assert screen.address == "/studies/r/"
    assert not files_in(uploads)


def test_a_suggested_pattern_is_used_only_when_asked_for(admin_client):
    screen = Screen(admin_client, "ratings", FILES / "qualtrics-three-headers.csv")
    assert not screen.counts
    assert screen.press("Try {item}_{system}").counts["Ratings"] == 24
    assert "Left out: 6 ratings in previews" in screen.text


def test_choices_that_were_not_previewed_are_not_imported(admin_client):
    screen = Screen(admin_client, "ratings", PAIRS).preview(scale="1-5")
    screen.fill(higher="b").press("Import")
    assert "Nothing was imported" in screen.problem
    assert not Study.objects.exists()
    assert screen.figures[0][4] == "0.0%"
    screen.store()


def test_nothing_is_overwritten_that_the_preview_did_not_show(admin_client, folder):
    screen = Screen(admin_client, "outputs", OUTPUTS).preview(name="c", replace=True)
    assert not Corpus.objects.exists()
    command("import_outputs", "c", folder.write("o.csv", OUTPUTS[1].replace("Yes", "Earlier")))
    assert "Nothing was imported" in screen.press("Import").problem
    assert responses()["1", "x"] == "Earlier"
    assert (screen.counts["Overwritten"], screen.counts["Already there"]) == (1, 1)
    screen.store()
    assert responses()["1", "x"] == "Yes"


def test_a_name_that_is_taken_loses_nothing_and_a_free_one_is_suggested(admin_client):
    Screen(admin_client, "ratings", SCORES).store()
    screen = Screen(admin_client, "ratings", SCORES)
    assert screen.page.find(attrs={"name": "name"})["value"] == "r-2"
    assert 'already called "r"' in screen.fill(name="r").press("Import").problem
    screen.store("other")


def test_the_rarer_options_of_ratings_reach_the_reader(admin_client):
    topics = ("topics.csv", "item,context,Mood\n1,Tea?,calm")
    screen = Screen(admin_client, "ratings", topics, SCORES)
    assert screen.menus("use") == {
        "topics.csv": "texts or metadata (automatic)",
        "r.csv": "ratings (automatic)",
    }
    screen.preview(rename="x=big", exclude="bob", planned="10", column="metadata=Mood")
    assert [row[1:] for row in screen.figures] == [["big", "1", "5.00"], ["y", "1", "2.00"]]
    screen.store("s")
    item = Study.objects.get().shown_items.get()
    assert (item.turns[0]["text"], item.metadata) == ("Tea?", {"Mood": "calm"})
    report = command_json("analyze", "s", "--replicates=100")
    assert (report["raters"], report["interim"]) == (1, False)


def test_a_second_file_of_ratings_is_never_taken_for_texts(admin_client):
    both = zipped({"a/r.csv": SCORES[1], "b/r.csv": SCORES[1].replace("5", "4"), "LICENSE": "."})
    screen = Screen(admin_client, "ratings", ("all.zip", both))
    assert "could each be one: all.zip/a/r.csv, all.zip/b/r.csv" in screen.problem
    assert screen.choose("omit", "all.zip/a/r.csv").preview().figures[0][-1] == "3.50"


def test_columns_of_outputs_with_unknown_headings_are_given_roles(admin_client):
    table = ("o.csv", 'Task,"Old\nbot",New <b>,Level\nTea?,Yes.,No.,easy')
    screen = Screen(admin_client, "outputs", table)
    assert "found no header" in screen.problem
    screen.choose("prompt", "Task").choose("system", "Old bot").choose("system", "New <b>")
    screen.preview()
    assert screen.menus("role")["Level"] == "metadata (automatic)"
    assert screen.figures == [["Old bot", "1"], ["New <b>", "1"]]
    screen.store("c")
    assert list(metadata().values()) == [{"Level": "easy"}]


def test_a_role_outlasts_a_reading_that_finds_no_columns(admin_client):
    screen = Screen(admin_client, "outputs", ("o.csv", "Task,system,response\nTea?,x,Yes"))
    screen.choose("prompt", "Task").preview(encoding="nonsense")
    assert 'no encoding called "nonsense"' in screen.problem
    assert screen.preview(encoding="").counts["Items"] == 1


def test_outputs_come_as_files_of_one_name_or_in_a_zip_with_their_prompts(admin_client):
    answers = [("o.csv", f"item,response\n1,{text}") for text in ("Yes", "No")]
    screen = Screen(admin_client, "outputs", *answers, OUTPUTS)
    screen.choose("prompts", "file-3/o.csv").preview(system="p\nq").store("c")
    assert responses() == {("1", "p"): "Yes", ("1", "q"): "No"}

    hostile = {"../../x.csv": answers[0][1], "/y.csv": answers[1][1], "z/p.csv": "item,prompt\n1,Q"}
    screen = Screen(admin_client, "outputs", ("all.zip", zipped(hostile))).preview(system="y")
    assert screen.figures == [["y", "1"]]


def test_a_tools_records_are_shown_with_their_layout(admin_client):
    screen = Screen(admin_client, "outputs", FILES / "outputs-instruction-generator.json")
    assert screen.menus("role")["generator"] == "AlpacaEval (automatic)"
    assert "Where can I park?" in screen.text


def test_loose_files_of_a_corpus_are_given_splits_and_its_columns_roles(admin_client):
    files = [(f"{name}.csv", TALK.format(name).replace("text", "said")) for name in "ab"]
    screen = Screen(admin_client, "corpus", *files)
    assert screen.problem.startswith("a.csv: ")
    screen.choose("text", "said").choose("train", "a.csv").choose("test", "b.csv").preview()
    assert screen.figures == [["train", "1", "2", "1"], ["test", "1", "2", "1"]]
    screen.choose("ignore", "speaker").preview().store("c")
    assert list(items().values()) == [[("", "Hi b")]]


def test_a_column_of_a_corpus_is_ignored_however_that_is_typed(admin_client):
    screen = Screen(admin_client, "corpus", ("test.csv", TALK.format("a")))
    screen.preview(column="Ignore = speaker").store("c")
    assert list(items().values()) == [[("", "Hi a")]]


def test_two_columns_are_never_both_the_text_of_a_corpus(admin_client, folder):
    path = folder.write("talk.csv", "dialogue,asked,said\n1,Tea?,Yes\n1,Milk?,No")
    refusal = '"asked" and "said" can\'t both be the text.'
    assert (
        refusal
        in Screen(admin_client, "corpus", path).preview(column="text=asked\ntext=said").problem
    )
    with pytest.raises(CommandError, match=refusal):
        command("import_corpus", "c", path, "--column=text=asked", "--column=text=said")


def test_two_typed_columns_are_never_both_the_rater(admin_client):
    screen = Screen(admin_client, "ratings", SCORES).preview(column="rater=item\nrater=rater")
    assert '"item" and "rater" can\'t both be the rater.' in screen.problem


def test_nested_ratings_are_given_their_systems_from_a_menu(admin_client):
    nested = {"1": {"alder": {"Fit": 5}, "birch": {"Fit": 2}}}
    screen = Screen(admin_client, "ratings", ("r.json", json.dumps(nested)))
    assert "If they are systems, choose “system” for “inner key”." in screen.problem
    screen.choose("system", "inner key").preview()
    assert screen.figures == [["Fit", "alder", "1", "5.00"], ["Fit", "birch", "1", "2.00"]]


def test_a_corpus_is_the_same_by_command_and_by_screen(admin_client, folder):
    lines = [json.dumps({"turns": [f"Hi {number}", "Yes?"]}) for number in range(20)]
    path = folder.write(
        "talk.json", '{"data": [' + ",".join(lines) + '], "more": [' + lines[0] + "]}"
    )
    command("import_corpus", "c", path, "--key=data", "--seed=3", "--format=json")
    screen = Screen(admin_client, "corpus", path).preview(key="data", seed="3", format="json")
    assert "(already imported)" in screen.store("c").text


def test_scripts(admin_client):
    screen = Screen(admin_client, "scripts", ("s.csv", "item,text\n1,Hi\n1,Bye\n2,Tea?"))
    assert screen.counts == {"Scripts": 2, "Turns": 3}
    screen.store("c")
    assert [text for _, text in items()["1"]] == ["Hi", "Bye"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "file",
    [
        ("a.zip", b"PK\x03\x04 cut off"),
        ("a.zip", zipped({"a.csv": "x", "b.csv": "\x00"})),
        ("a.zip", zipped({})),
        ("." + "é" * 200 + ".json", '{"a\\u0000": [1], "\\ud800": {}}'),
        ("a.csv", b"\x81\x8d\x00"),
    ],
    ids=["cut", "junk", "empty", "odd", "binary"],
)
def test_a_bad_file_is_refused_without_a_path_or_an_option(admin_client, uploads, kind, file):
    screen = Screen(admin_client, kind, file)
    assert screen.problem
    assert str(uploads) not in screen.text
    assert " --" not in screen.text


def test_an_upload_is_its_users_alone(uploads):
    screen = Screen(member("editor", "editor"), "ratings", SCORES)
    assert "r.csv" in screen.client.get("/import/").text
    for other in (member("owner", "owner"), outsider()):
        assert "r.csv" not in other.get("/import/").text
        for response in (
            other.get(screen.address, follow=True),
            other.post(screen.address, screen.sent_by("Import"), follow=True),
            other.post(screen.address, screen.sent_by("Cancel"), follow=True),
            other.get(screen.address.replace("=", f"=../{screen.client.user.pk}/"), follow=True),
        ):
            assert "no longer waiting" in response.text
    assert member("viewer", "viewer").get(screen.address).status_code == 403
    assert not Study.objects.exists()
    assert "has been removed" in screen.press("Cancel").text
    assert not files_in(uploads)


def test_nobody_previews_or_adds_to_a_corpus_that_they_cannot_edit(admin_client):
    Screen(admin_client, "outputs", OUTPUTS).store("c")
    client = outsider()
    screen = Screen(client, "outputs", ("z.csv", "item,system,response\n1,z,Hi"))
    assert not screen.page.datalist
    assert "that you can't add to" in screen.preview(name="c").problem
    default_project().memberships.create(user=client.user, role="viewer")
    assert "that you can't add to" in screen.preview().problem
    assert "Tea?" not in screen.text
    assert System.objects.count() == 2


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("ratings", SCORES),
        ("outputs", OUTPUTS),
        ("corpus", ("t.csv", TALK.format(1))),
        ("scripts", ("s.csv", "item,text\n1,Hi")),
    ],
)
def test_an_import_goes_to_the_chosen_project_and_only_it_is_logged(admin_client, kind, file):
    project = outsider().project
    Event.objects.all().delete()
    screen = Screen(admin_client, kind, file).preview()
    assert not Event.objects.exists()
    screen.fill(project=project.slug).store()
    assert (Study if kind == "ratings" else Corpus).objects.get().project == project
    assert Event.objects.get().project == project


@pytest.mark.django_db(transaction=True)
def test_an_upload_is_in_no_backup_and_any_request_removes_it_after_a_day(
    admin_client, client, uploads, monkeypatch, tmp_path
):
    old, new = (Screen(admin_client, "ratings", SCORES) for _ in range(2))
    command("backup", tmp_path / "site.zip")
    with zipfile.ZipFile(tmp_path / "site.zip") as backup:
        assert not any(b"1,ann,x" in backup.read(name) for name in backup.namelist())
    token = old.address.partition("=")[2]
    yesterday = time.time() - pending.KEPT_SECONDS - 1
    os.utime(next(uploads.glob(f"*/{token}/upload.json")), (yesterday, yesterday))
    monkeypatch.setattr(pending, "_next_sweep", 0.0)
    client.get("/healthz")
    assert not list(uploads.glob(f"*/{token}"))
    assert "no longer waiting" in old.press("Import").text
    new.store()


def test_an_account_can_keep_only_so_much(admin_client, uploads, monkeypatch):
    monkeypatch.setattr(pending, "MAX_WAITING_BYTES", 2**20)
    monkeypatch.setattr(pending, "MAX_WAITING", 2)
    swollen = uploads.parent.parent / "a.zip"
    with zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0" * 2**21)
    assert "1 MB once unpacked" in Screen(admin_client, "ratings", swollen).problem
    assert not files_in(uploads)
    problems = [Screen(admin_client, "ratings", SCORES).problem for _ in range(3)]
    assert problems == ["", "", "You have 2 uploads waiting. Import or cancel one first."]
