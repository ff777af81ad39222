"""Against what the official scorers gave for the DSTC7 task's outputs."""

import json
import os

import pytest
from django.core.management import CommandError

from generation.metrics.cleaning import clean
from generation.metrics.grounding import grounding
from generation.metrics.meteor import meteor
from tests.support.studies import command_json

SYSTEMS = ["Human", "TeamB", "Baseline", "Constant"]


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data / "metrics"


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", [*(f"dstc7/{name}" for name in SYSTEMS), "edge"])
def test_scores_equal_the_official_ones(folder, case):
    expected = json.loads((folder / "expected.json").read_text())[case]
    place, _, system = case.partition("/")
    hypotheses = folder / place / (f"hyp_{system}.txt" if system else "hyp.txt")
    scores = command_json(
        "score", "--hyp", hypotheses, "--refs", *sorted((folder / place).glob("ref*"))
    )
    assert scores["nist4"] == pytest.approx(expected["nist"][3], abs=1e-4)
    assert scores["bleu4"] == pytest.approx(expected["bleu"][3], abs=1e-4)
    diversity = [scores[key] for key in ("entropy4", "distinct1", "distinct2", "length")]
    exact = [expected["entropy"][3], *expected["distinct"], expected["avg_len"]]
    assert diversity == pytest.approx(exact, abs=1e-9)
    if system:
        assert scores["meteor"] == pytest.approx(expected["meteor_exact_stem"], rel=0.05)
        assert "exact+stem" in scores["signatures"]["meteor"]
        assert scores["ci"]["nist4"][0] < scores["nist4"] < scores["ci"]["nist4"][1]


@pytest.mark.parametrize("system", SYSTEMS)
def test_cleaning_equals_the_tasks(folder, system):
    cleaned = [clean(record["systems"][system]) for record in records(folder / "dstc7/raw.jsonl")]
    assert cleaned == (folder / f"dstc7/hyp_{system}.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("variant", ["tokens", "stem_sets"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_grounding_equals_its_expected_values(folder, system, variant):
    inputs = records(folder / "grounding/inputs.jsonl")
    stop = set((folder / "grounding/stopwords.txt").read_text(encoding="utf-8").split())
    texts = zip(
        *((r["responses"][system], r["document"], r["history"]) for r in inputs), strict=True
    )
    expected = json.loads((folder / "grounding/expected.json").read_text())[system][variant]
    for name, metric in grounding(*texts, stop, variant).items():
        assert metric.value == pytest.approx(expected[name], abs=1e-12)


def test_meteor_on_a_worked_example():
    assert meteor(["the cat sat"], [["a dog", "the cat sat"]]).value == 1
    # "cats" matches by stem (0.6 x 0.75) and "the" exactly (0.25), in two chunks of two words.
    precision, recall = 0.7 / 1.0, 0.7 / 1.75
    expected = precision * recall / (0.85 * precision + 0.15 * recall) * (1 - 0.6)
    assert meteor(["the cats"], [["the black cat"]]).value == pytest.approx(expected)


def test_meteor_aligns_long_texts_in_one_pass_and_says_so():
    sentences = [f"the w{n} of the x{n} and the y{n} ." for n in range(40)]
    text = " ".join(sentences)
    assert meteor([text], [[text]]).value == 1
    swapped = meteor([" ".join(sentences[20:] + sentences[:20])], [[text]])
    assert swapped.statistics[0, 4:].tolist() == [2, 360]  # chunks and matches
    assert "one-pass" in swapped.signature
    assert "one-pass" not in meteor(sentences[:1], [sentences[1:2]]).signature


def test_meteor_matches_each_word_of_a_repetitive_text_once_and_exactly_if_it_can():
    found = meteor(["cat " * 3000], [["cats cat " * 1000]]).statistics[0]
    assert found[0] == pytest.approx(0.75 * (1000 + 0.6 * 1000))
    assert found[5] == 2000


def test_files_of_different_lengths_are_refused(tmp_path):
    (tmp_path / "hyp").write_text("a\nb\n\n\n")
    (tmp_path / "ref").write_text("a\n")
    with pytest.raises(CommandError, match=r"ref has 1 lines, but .*hyp has 2"):
        command_json("score", "--hyp", tmp_path / "hyp", "--refs", tmp_path / "ref")


def test_a_jars_score_is_read_from_its_output(tmp_path, monkeypatch):
    java = tmp_path / "java"  # a stand-in, which checks how it is called
    java.write_text('#!/bin/sh\n[ "$6 $7 $8 $9" = "-r 2 -l en" ] && echo "Final score:   0.25"\n')
    java.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (text := tmp_path / "text").write_text("a b\n")
    options = ["score", "--hyp", text, "--meteor-jar=meteor.jar", "--refs", text]
    assert command_json(*options, text)["meteor"] == 0.25
    with pytest.raises(CommandError, match="gave no score"):
        command_json(*options)


def test_a_placeholder_matches_what_it_stands_for():
    assert clean("see <url> or <path>", True) == clean("See http://a.b/c or /etc/x", True)


def test_score_refuses_references_that_it_would_ignore():
    with pytest.raises(CommandError, match="--refs goes with --hyp"):
        command_json("score", "--corpus=films", "--refs=mine.txt")
