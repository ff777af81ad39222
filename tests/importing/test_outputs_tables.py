"""What a table's columns are taken for, and how items are matched across files."""

import gzip
import hashlib
import io
import zipfile

import pyarrow
import pyarrow.parquet
import pytest
from django.core.management import CommandError

from evalsite.corpora.models import Corpus, Item
from tests.support.importing import chat, items, load, metadata, replies, responses
from tests.support.studies import command

pytestmark = pytest.mark.django_db

TABLE = "prompt,model,output\nQ,alder, A\n"


def zipped(**files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{name}.csv", content)
    return file.getvalue()


def parquet(*records):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(records)), file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("o.csv.gz", gzip.compress(TABLE.encode())),
        ("o.zip", zipped(o=TABLE)),
        ("o.parquet", parquet({"prompt": "Q", "model": "alder", "output": " A"})),
        ("o.parquet", parquet({"prompt": chat("Q"), "model": "alder", "output": " A"})),
        ("o.parquet", parquet({"messages": chat("Q", " A"), "model": "alder"})),
    ],
    ids=["gzip", "zip", "parquet", "messages as the prompt", "chat"],
)
def test_a_table_may_be_packed(folder, name, content):
    load(folder.write(name, content))
    assert replies() == {("Q", "alder"): " A"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("o.csv.gz", gzip.compress(b"a" * 2**21), "limit of 1 MB"),
        ("o.zip", zipped(o="a" * 2**21), "limit of 1 MB"),
        ("o.parquet", parquet(*[{"prompt": "a" * 2**12}] * 2**9), "limit of 1 MB"),
        ("o.zip", zipped(a=TABLE, b=TABLE), "holds 2 files"),
        ("o.zip", zipped(o=TABLE)[:-30], "not a whole zip"),
        ("o.eval", zipped(o=TABLE), "not an Inspect log"),
        ("o.parquet", b"PAR1 cut short", "not a whole Parquet"),
        ("o.csv", zipped(o=TABLE), "is an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(folder, monkeypatch, name, content, message):
    for module in ("files", "tables.parquet"):
        monkeypatch.setattr(f"evalsite.formats.{module}.MAX_TABLE_BYTES", 2**20)
    with pytest.raises(CommandError, match=message):
        load(folder.write(name, content))


@pytest.mark.parametrize(
    "cell", ["Fix:\n    x = 1", "Fix:\n```\nx\n```", "Rank:\n1. tea\n2. milk", "One.\n\nTwo."]
)
def test_a_formatted_context_is_refused_until_it_is_explained(folder, cell):
    path = folder.csv("o.csv", ["item", "context", "a", "b"], [1, cell, "x", "y"])
    with pytest.raises(CommandError, match=r"line 2.*prompt=context.*history=context"):
        load(path)
    load(path, "--column", "prompt=context")
    assert items() == {"1": [("user", cell)]}
    load(path, "--column", "history=context", corpus="turns")
    lines = [line.strip() for line in cell.split("\n") if line]
    assert items("turns") == {"1": [("", line) for line in lines]}


def test_a_question_beside_a_context_loses_neither(folder):
    path = folder.write("o.csv", "id,context,question,model,output\n1,Jaws is a film.,When?,a,x")
    with pytest.raises(CommandError, match="--column document=context"):
        load(path)
    load(path, "--column", "document=context")
    assert Item.objects.get().prompt().document == "Jaws is a film."
    load(path, "--column", "context=context", "--column", "prompt=question", corpus="talk")
    assert items("talk") == {"1": [("assistant", "Jaws is a film."), ("user", "When?")]}


def test_an_instruction_is_followed_by_its_input(folder):
    text = "instruction,input,output,generator\nTranslate.,Hund,dog,a\nSing.,,La,a"
    load(folder.write("o.csv", text))
    assert replies() == {("Translate.\n\nHund", "a"): "dog", ("Sing.", "a"): "La"}


def test_only_a_column_called_note_is_for_raters(folder):
    text = "id,system_prompt,prompt,model,output,Note,notes\n1,Be brief.,Q,a,x,Shown,Private"
    load(folder.write("o.csv", text))
    load(folder.write("o.csv", "id,prompt,model,output,notes\n1,Q,a,x,Private"), corpus="d")
    talk = 'id,context,system,conversation\n1,Private,a,"User: Hi\nBot: Yo"'
    load(folder.write("o.csv", talk), corpus="e")
    assert list(Item.objects.order_by("pk").values_list("note", "metadata")) == [
        ("Shown", {"notes": "Private"}),
        ("", {"notes": "Private"}),
        ("", {"context": "Private"}),
    ]
    assert items() == {"1": [("system", "Be brief."), ("user", "Q")]}


def test_what_varies_between_responses_is_no_metadata(folder):
    text = "id,prompt,model,output,Area,bleu,tstamp\n1,Q,a,x,art,3,9\n1,,b,y,,4,9\n2,R,a,z,law,5,9"
    summary = load(folder.write("o.csv", text))
    assert metadata() == {"1": {"Area": "art"}, "2": {"Area": "law"}}
    assert summary["warnings"][0].endswith("its metadata: bleu.")

    later = folder.write("o.csv", "id,model,output,area\n1,c,w,war")
    assert "keeps the other values that it has for: Area" in load(later)["warnings"][0]
    assert metadata()["1"] == {"Area": "art"}
    load(later, "--replace")
    assert metadata()["1"] == {"Area": "war"}


@pytest.mark.parametrize(
    ("text", "systems"),
    [
        ("prompt,tone,a,b\nQ,calm,Yes.,No.\nR,calm,Ah.,Oh.", ["a", "b"]),
        ("prompt,tone\nQ,Say it calmly.", []),
    ],
)
def test_a_column_that_could_be_a_system_or_not_is_asked_about(folder, text, systems):
    path = folder.write("o.csv", text)
    with pytest.raises(CommandError, match=r'"tone" .*could .*metadata=tone'):
        load(path)
    summary = load(path, "--column", "metadata=tone")
    assert (summary["systems"], summary["metadata"]) == (systems, ["tone"])


def test_a_file_of_prompts_gives_no_systems(folder):
    prompts = folder.write("p.csv", "id,prompt,hint,persona\n1,Q,Think hard.,A tired cook.")
    answers = folder.write("a.csv", "id,model,output\n1,alder,x")
    with pytest.raises(CommandError, match="hint, persona could be systems"):
        load(prompts, answers)
    summary = load(answers, "--prompts", prompts)
    assert (summary["systems"], summary["metadata"]) == (["alder"], ["hint", "persona"])


def test_columns_with_other_headings_are_named(folder):
    path = folder.write("o.csv", "Nr,Task,Who,Said\n1,Q,alder,x")
    with pytest.raises(CommandError, match="found no header"):
        load(path)
    named = ["--column=item=nr", "--column=prompt=Task", "--column=system=Who"]
    with pytest.raises(CommandError, match='No file has a column "sad"'):
        load(path, *named, "--column=response=Said", "--column=note=Sad")
    with pytest.raises(CommandError, match="ROLE=HEADING"):
        load(path, "--column=answer=Said")
    load(path, *named, "--column=response=Said")
    assert responses() == {("1", "alder"): "x"}


def test_a_system_column_of_instructions_makes_no_systems(folder):
    path = folder.write("o.csv", "system,question,response\nYou are kind.,Q,x")
    with pytest.raises(CommandError, match="system_prompt=system"):
        load(path)
    load(path, "--column", "system_prompt=system", "--system", "alder")
    assert list(items().values()) == [[("system", "You are kind."), ("user", "Q")]]


def test_files_that_name_no_system_are_named_in_order_or_after_themselves(folder):
    files = [folder.write(f"{name}.csv", f"prompt,output\nQ,{name}") for name in "xy"]
    assert load(*files, corpus="own")["systems"] == ["x", "y"]
    load(*files, "--system", "alder", "--system", "birch")
    assert replies() == {("Q", "alder"): "x", ("Q", "birch"): "y"}
    with pytest.raises(CommandError, match="once for each"):
        load(*files, *["--system", "a"] * 3)


def test_a_prompt_without_an_id_finds_the_item_that_has_one(folder):
    prompts = folder.write("p.csv", 'id,prompt\n7,"Q\n  x"')
    load(folder.write("a.csv", 'question,model,output\n"Q\n  x",alder,a'), prompts)
    load(folder.write("b.csv", 'prompt,birch\r\n"Q\r\n  x\r\n",b\r\n'), "--system", "birch")
    assert responses() == {("7", "alder"): "a", ("7", "birch"): "b"}
    with pytest.raises(CommandError, match="another context"):
        load(folder.write("c.csv", 'id,prompt,model,output\n7,"Q\nx",cedar,c'))


def test_a_prompt_finds_the_item_that_was_stored_cut_into_turns(folder):
    # As a prompt was once read: like a context, and under an id made from its cell.
    load(folder.write("old.csv", 'context,a,b\n"Fix: this\nNow: x",x,y'))
    key = hashlib.sha256(b"Fix: this\nNow: x\0").hexdigest()[:12]
    record = {"instruction": "Fix: this\r\nNow: x\n", "output": "z", "generator": "c"}
    summary = load(folder.json("new.json", [record]))
    assert list(items()) == [key]
    assert responses()[key, "c"] == "z"
    assert "cut into turns" in summary["warnings"][0]


def test_white_space_makes_a_response_another_one(folder):
    load(folder.write("o.csv", "id,prompt,model,output\n1,Q,a,x y"))
    with pytest.raises(CommandError, match="only in white space"):
        load(folder.write("o.csv", "id,model,output\n 1 , a ,x  y"))


def test_a_very_long_prompt_is_taken_up_to_the_limit(folder):
    load(folder.write("o.csv", "prompt\n" + "a" * 10**6))
    with pytest.raises(CommandError, match="line 2: the context is over 1,000,000"):
        load(folder.write("o.csv", "prompt\nb" + "a" * 10**6))


def test_a_corpus_of_chats_holds_prompts_and_keeps_its_texts_and_its_digest(folder):
    def corpus(name, *texts):
        path = folder.lines("test.jsonl", {"id": "d", "messages": chat(*texts)})
        command("import_corpus", name, path)
        return Corpus.objects.get(name=name)

    exact, trimmed = corpus("c", "  Q\r\nx", "    A\n"), corpus("d", "Q\nx", "A")
    assert replies() == {("  Q\r\nx", "human"): "    A\n"}
    assert exact.holds_prompts
    assert exact.digest == trimmed.digest != corpus("e", "Q x", "A").digest


@pytest.mark.parametrize(("heading", "holds_prompts"), [("text", False), ("question", True)])
def test_scripts_keep_their_texts(folder, heading, holds_prompts):
    rows = [["item", heading, "topic", "mood"], [1, "  A\n\nb ", "art", "x"], [" 1", "C", "", "y"]]
    command("import_scripts", "c", folder.csv("s.csv", *rows))
    assert items() == {"1": [("User", "  A\n\nb "), ("User", "C")]}
    assert metadata() == {"1": {"topic": "art"}}
    assert Corpus.objects.get().holds_prompts == holds_prompts
