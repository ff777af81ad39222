"""Published figures, recomputed from the ratings that their authors released."""

import csv

import numpy as np
import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.support.studies import command_json


@pytest.fixture
def analyze(reference_data):
    return lambda name, *options: command_json(
        "analyze", reference_data / "ratings" / name, *options
    )


def read(reference_data, name):
    with (reference_data / "ratings" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "source",
    [["dstc7/tidy.csv"], ["dstc7/dstc7-task2-human-eval-per-judge.tsv", "--rename=TeamEC=TeamCE"]],
    ids=["tidy", "native"],
)
def test_dstc7_means(analyze, reference_data, source):
    report = analyze(*source)
    published = {
        r["figure"]: float(r["published"]) for r in read(reference_data, "dstc7/published.csv")
    }
    means = {f"mean {s['system']} {s['criterion']}": s["mean"] for s in report["scores"]}
    assert len(means) == 20
    assert means == pytest.approx(published, abs=5e-5)
    assert (report["ratings"], report["judgments"], report["raters"]) == (66_000, 33_000, 317)


def test_paraphrase_kappa_and_alpha(analyze, reference_data):
    (agreement,) = analyze("paraphrase/tidy.csv", "--scale=1-3")["agreement"]
    assert round(agreement["fleiss_kappa"], 3) == round(agreement["alpha_nominal"], 3) == 0.539
    units = {}
    for row in read(reference_data, "paraphrase/tidy.csv"):
        units.setdefault((row["item"], row["system_a"], row["system_b"]), []).append(row["rating"])
    table, _ = aggregate_raters(np.array(list(units.values()), dtype=int))
    assert agreement["fleiss_kappa"] == pytest.approx(fleiss_kappa(table))


def test_definitions_ordinal_alpha(analyze):
    report = analyze("definitions/tidy.csv")
    assert round(report["agreement"][0]["alpha_ordinal"], 3) == 0.549
    assert [round(score["mean"], 2) for score in report["scores"]] == [2.25, 3.05, 3.42]


def test_native_mt_bench_equals_its_tidy_form(analyze):
    native = analyze("mt_bench/human.jsonl")
    assert native == analyze("mt_bench/tidy.csv", "--scale=1-3") | {"reading": []}
    assert (native["ratings"], native["raters"]) == (3355, 65)
    assert native["overall"]["ranking"][0]["system"] == "gpt-4"


def test_a_native_mturk_batch_unfolds_its_ten_responses_a_row(analyze, reference_data):
    name = "mturk_batch/C_Batch_3213372_batch_results.csv"
    report = analyze(name)
    by_model = {}
    for row in read(reference_data, name):
        for i in range(10):
            by_model.setdefault(row[f"Input.model{i}"], []).append(int(row[f"Answer.C{i}"]))
    expected = {model: np.mean(values) for model, values in by_model.items()}
    assert {s["system"]: s["mean"] for s in report["scores"]} == pytest.approx(expected)
    assert (report["ratings"], report["items"], report["raters"]) == (1800, 100, 23)
    named = analyze(name, "--column=item=Input.srno", "--ratings=Answer.C", "--scale", "-2..2")
    assert named["scores"] == report["scores"]
