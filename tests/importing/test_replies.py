"""What counts as a reply, as its reasoning, and as a failed request."""

import io

import pyarrow
import pyarrow.parquet
import pytest
from django.core.management import CommandError

from evalsite.formats.errors import InputError
from evalsite.formats.tables import open_table
from evalsite.systems.models import Response
from tests.support.importing import chat, load, replies, responses, said
from tests.support.studies import command

pytestmark = pytest.mark.django_db

LONE_TAG = "It ends with a tag.\n</think>\nStrip it."
FAILED = "Failed requests to a, which are missing responses: 1."


def row(response, **more):
    return {"item": 1, "prompt": "Q", "model": "a", "response": response} | more


def test_a_split_at_a_lone_tag_is_counted(folder):
    summary = load(folder.lines("o.jsonl", row(LONE_TAG), row("<think>Hm.</think>Yes", item=2)))
    assert responses() == {("1", "a"): "Strip it.", ("2", "a"): "Yes"}
    (warning,) = summary["warnings"]
    assert "lone </think>" in warning
    assert warning.endswith(": 1.")


@pytest.mark.parametrize(
    "record",
    [
        row(LONE_TAG, reasoning=""),
        {
            "model": "a",
            "messages": [*chat("Q"), {"role": "ai", "text": LONE_TAG, "reasoning": "Hm"}],
        },
    ],
)
def test_a_lone_tag_stays_where_reasoning_has_its_own_place(folder, record):
    assert load(folder.lines("o.jsonl", record))["warnings"] == []
    assert replies() == {("Q", "a"): LONE_TAG}


def test_a_stored_reply_with_a_lone_tag_survives_an_export(folder):
    load(folder.lines("o.jsonl", row("x")))
    Response.objects.update(text=LONE_TAG)
    assert load(folder.write("o.csv", command("export_outputs", "c")))["unchanged"] == 1


@pytest.mark.parametrize(
    "record",
    [
        row("<think>cut off"),
        row("[THINK]cut off"),
        row(None),
        row("<think>cut off", turn=1),
        {"instruction": "Q", "output": None, "generator": "a", "time_per_example": 1.5},
        {"model": "a", "messages": chat("Q", "<think>cut off")},
        {"item": 1, "model": "a", "conversation": chat("Q", "<think>cut off")},
        {"item": 1, "model": "a", "conversation": "User: Q\nBot: <think>cut off"},
    ],
)
def test_a_reply_that_never_began_is_a_failed_request(folder, record):
    assert load(folder.lines("o.jsonl", record))["warnings"] == [FAILED]
    assert responses() == {}


@pytest.mark.parametrize("text", ["", "<think>Hm.</think>"])
def test_a_reply_that_ended_with_nothing_said_is_empty(folder, text):
    load(folder.lines("o.jsonl", row(text)))
    assert responses() == {("1", "a"): ""}


def test_a_failure_in_a_turn_that_is_left_out_fails_nothing(folder):
    path = folder.lines("o.jsonl", row("x", turn=1), row("<think>cut off", turn=2))
    load(path, "--turns=1")
    assert said(responses()["1", "a"]) == ["Q", "x"]


@pytest.mark.parametrize(
    ("text", "ending", "stored"),
    [("", "length", []), ("It is", "length", ["It is"]), ("", "stop", [""])],
)
def test_a_batch_result_that_ran_out_before_its_reply_has_failed(folder, text, ending, stored):
    choice = {"finish_reason": ending, "message": {"role": "assistant", "content": text}}
    result = {"custom_id": "1", "response": {"body": {"model": "a", "choices": [choice]}}}
    asked = folder.lines("in.jsonl", {"custom_id": "1", "body": {"messages": chat("Q")}})
    summary = load(asked, folder.lines("out.jsonl", result))
    assert list(responses().values()) == stored
    assert summary["warnings"] == ([] if stored else [FAILED])


def test_an_inspect_sample_that_ran_out_before_its_reply_has_failed(folder):
    output = {"choices": [{"stop_reason": "max_tokens"}]}
    log = {
        "eval": {"model": "a"},
        "samples": [{"id": 1, "messages": chat("Q", ""), "output": output}],
    }
    assert load(folder.json("log.json", log))["warnings"] == [FAILED]


@pytest.mark.parametrize("prompt", ["Q", chat("Q")])
def test_a_completion_may_be_a_message(folder, prompt):
    record = {"prompt": prompt, "model": "a", "completion": [{"role": "assistant", "content": "x"}]}
    load(folder.lines("o.jsonl", record))
    assert replies() == {("Q", "a"): "x"}
    with pytest.raises(CommandError, match="--column messages=completion"):
        load(folder.lines("o.jsonl", record | {"completion": chat("Q", "x")}))


def test_a_conversation_may_have_speakers_that_are_no_roles(folder):
    talk = [{"role": "customer", "content": "hi"}, {"role": "assistant", "content": "x"}]
    load(folder.lines("o.jsonl", {"item": 1, "system": "a", "conversation": talk}))
    assert responses() == {("1", "a"): "User: hi\nSystem: x"}


def test_samples_in_the_folder_above_are_named_after_it(folder, monkeypatch):
    sample = {"doc_id": 0, "doc": {}, "arguments": [["Q"]], "resps": [["x"]]}
    below = folder.lines("alder/samples_x.jsonl", sample).parent / "below"
    below.mkdir()
    monkeypatch.chdir(below)
    assert load("../samples_x.jsonl")["systems"] == ["alder"]


def test_a_parquet_file_is_refused_before_it_has_unpacked_far(folder, monkeypatch):
    limit = 2**20
    for name in ("MAX_FILE_BYTES", "MAX_TABLE_BYTES"):
        monkeypatch.setattr(f"evalsite.formats.tables.parquet.{name}", limit)
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"prompt": ["x" * (limit // 3)] * 64}), file)
    sizes = []
    read_batches = pyarrow.parquet.ParquetFile.iter_batches

    def measured(*arguments, **options):
        for batch in read_batches(*arguments, **options):
            sizes.append(batch.nbytes)
            yield batch

    monkeypatch.setattr(pyarrow.parquet.ParquetFile, "iter_batches", measured)
    with pytest.raises(InputError, match="limit of 1 MB"):
        open_table(folder.write("o.parquet", file.getvalue()))
    assert max(sizes) <= limit
