import json

import pytest

from tests.support.studies import command, command_json

pytestmark = pytest.mark.django_db


def import_corpus(tmp_path, **extra):
    turns = ["What is it about?", "A shark eats the swimmers."]
    record = {
        "id": "d",
        "split": "test",
        "document": "A shark. Boats sink.",
        "turns": turns,
    } | extra
    (tmp_path / "corpus.jsonl").write_text(json.dumps(record))
    command("import_corpus", "films", tmp_path / "corpus.jsonl")
    item = command("export_items", "films").splitlines()[1].partition(",")[0]
    (tmp_path / "out.csv").write_text(
        f"item,system,response\n{item},<mine>,a SHARK eats the swimmers ."
    )
    command("import_outputs", "films", tmp_path / "out.csv")
    return command_json("score", "--corpus=films")


def test_with_one_reference_the_human_reply_is_not_scored_against_itself(tmp_path, admin_client):
    scores = import_corpus(tmp_path)
    assert scores["<mine>"]["bleu4"] == pytest.approx(1)  # both sides are cleaned alike
    assert "bleu4" not in scores["human"]
    # Of shark, eats and swimmers, and of shark, boats and sink, one is shared.
    assert scores["human"]["grounding_f1"] == pytest.approx(1 / 3)
    page = admin_client.get("/corpora/films/").content.decode()
    assert "100.00%" in page
    assert "<mine>" not in page


def test_with_other_references_it_is_a_system_like_the_rest(tmp_path):
    scores = import_corpus(tmp_path, references=["A shark eats people."])
    assert 0 < scores["human"]["bleu4"] == scores["<mine>"]["bleu4"] < 1


def test_a_thousand_items_with_documents_of_their_own_are_scored(tmp_path):
    rows = "".join(f"{n},Hello {n}?,Text {n}.,Reply {n}\n" for n in range(1001))
    (tmp_path / "out.csv").write_text(f"item,context,document,mine\n{rows}")
    command("import_outputs", "many", tmp_path / "out.csv", "--column=system=mine")
    assert command_json("score", "--corpus=many")["mine"]["items"] == 1000
