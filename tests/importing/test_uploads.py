"""The site's pages and the API take what the command takes."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evalsite.accounts.api_tokens import issue_token
from evalsite.corpora.models import Corpus
from evalsite.studies.models import Study
from evalsite.systems.models import Job
from tests.projects.lab import member
from tests.support.import_screen import Screen
from tests.support.importing import items, replies, responses
from tests.support.studies import launched_study

pytestmark = pytest.mark.django_db

FORMATTED = 'item,context,a,b\n1,"Fix:\n    x",y,z'


def upload(name, text):
    return SimpleUploadedFile(name, text.encode())


def model_outputs(generator, output="x"):
    record = {"instruction": "Q", "output": output, "generator": generator}
    return upload("model_outputs.json", json.dumps([record]))


def test_a_study_starts_from_files_of_one_name_and_gains_a_system_later(admin_client):
    files = [model_outputs("alder"), model_outputs("birch")]
    page = admin_client.post("/new/", {"slug": "c", "file": files}, follow=True).text
    assert "model_outputs.json (file 2): responses by birch, read as AlpacaEval." in page
    assert Study.objects.get().pairs == [["alder", "birch"]]

    assert "/corpora/c/outputs/" in admin_client.get("/corpora/").text
    later = Screen(admin_client, "outputs", ("o.csv", "prompt,output\nQ,y"))
    later.preview(name="c", system="cedar").store()
    assert replies() == {("Q", "alder"): "x", ("Q", "birch"): "x", ("Q", "cedar"): "y"}

    changed = ("model_outputs.json", model_outputs("alder", "new").read())
    screen = Screen(admin_client, "outputs", changed).preview(name="c")
    assert "model_outputs.json, entry 1: alder already has another response" in screen.problem
    screen.preview(replace=True).store()
    assert replies()["Q", "alder"] == "new"


def test_a_formatted_context_is_explained_on_the_page(admin_client):
    page = admin_client.post("/new/", {"slug": "c", "file": upload("o.csv", FORMATTED)}).text
    assert "o.csv, line 2" in page
    assert not Corpus.objects.exists()
    fields = {"slug": "c", "file": upload("o.csv", FORMATTED), "column": "prompt=context"}
    admin_client.post("/new/", fields)
    assert items() == {"1": [("user", "Fix:\n    x")]}


def test_prompts_and_language_models_make_a_draft_to_generate(admin_client, tmp_path):
    fields = {"slug": "c", "file": upload("p.csv", "prompt\nQ\nR")}
    assert "Name language models" in admin_client.post("/new/", fields).text
    assert not Corpus.objects.exists()

    for name in "ab":
        (tmp_path / name).mkdir()
    models = f"hf:{tmp_path}/a\nhf:{tmp_path}/b"
    admin_client.post("/new/", fields | {"file": upload("p.csv", "prompt\nQ\nR"), "models": models})
    study = Study.objects.get()
    assert (study.corpus.holds_prompts, study.items, study.live_turns) == (True, 2, 0)
    admin_client.post("/studies/c/generate/")
    assert {job.system.name for job in Job.objects.all()} == set(models.split())


def test_items_are_added_to_a_study_from_several_files(admin_client):
    study = launched_study(items=2)
    files = [
        upload("o.csv", f"item,context,system,response\nnew,Hi,{name},{name[0]}")
        for name in ("kestrel", "osprey")
    ]
    page = admin_client.post("/studies/trial/extend/", {"items": 1, "file": files}, follow=True)
    assert study.shown_items.filter(key="new").exists()
    assert "2 added" in page.text
    assert "all were added as new ones" not in page.text


def test_only_those_who_edit_the_project_add_outputs():
    launched_study()
    client = member("viewer", "viewer")
    assert client.post("/corpora/ready/outputs/", {"file": model_outputs("a")}).status_code == 403


def test_the_api_takes_several_files_and_the_commands_options(client, admin_user):
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}

    def post(query, **files):
        return client.post(f"/api/corpora/c/outputs?{query}", files, headers=headers)

    refused = post("", file=upload("o.csv", FORMATTED))
    assert refused.status_code == 400
    assert refused.json()["detail"].startswith("o.csv, line 2")
    assert post("column=prompt=context", file=upload("o.csv", FORMATTED)).json()["added"] == 2

    files = [upload("o.csv", f"item,response\n2,{text}") for text in "vw"]
    prompts = upload("p.csv", "item,prompt,hint\n2,Q,Be quick.")
    assert post("system=a&system=b", file=files, prompts=prompts).json()["metadata"] == ["hint"]
    assert (responses()["2", "a"], responses()["2", "b"]) == ("v", "w")
