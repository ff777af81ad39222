"""`evalsite.analyze` and its report. All ratings here are simulated."""

import json
import os
import random
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import evalsite
from tests.support.site import ROOT
from tests.support.studies import command, command_json


@pytest.fixture
def ratings():
    rng = random.Random(0)
    rows = [
        (item, f"w{rater}", criterion, "ours", "baseline", rng.choice([2, 4, 5, 5]))
        for item in range(1, 21)
        for rater in range(6)
        for criterion in ("Helpful", "Correct")
    ]
    columns = ["item", "rater", "criterion", "system_a", "system_b", "rating"]
    return pd.DataFrame(rows, columns=columns)


def test_a_file_and_a_frame_give_what_the_command_prints(ratings, tmp_path, monkeypatch):
    ratings = ratings.rename(columns={"rater": "Who"})
    monkeypatch.chdir(tmp_path)
    ratings.to_csv("ratings.csv", index=False)
    options = shlex.split(
        "ratings.csv --scale 1-5 --column rater=Who --rename ours=new --exclude w1 --higher b "
        "--resample items --replicates 200 --seed 3 --rater-ids"
    )
    keywords = {
        "column": {"rater": "Who"},
        "rename": {"ours": "new"},
        "exclude": "w1",
        "higher": "b",
        "resample": "items",
        "replicates": 200,
        "seed": 3,
        "rater_ids": True,
    }
    expected = command_json("analyze", *options)
    for source, scale in (("ratings.csv", "1-5"), (ratings, (1, 5))):
        report = evalsite.analyze(source, scale=scale, **keywords)
        assert json.dumps(report.to_dict()) == json.dumps(expected)
    assert f"{report}\n" == command("analyze", *options)


def test_frames_are_read_as_people_have_them(ratings):
    untidy = ratings.astype({"item": float, "system_a": "category", "rating": "Int64"})
    untidy.loc[len(untidy)] = [3.0, "w0", "Helpful", "ours", "baseline", pd.NA]
    untidy = untidy.set_index(["item", "rater"])
    texts = pd.DataFrame(
        [(i, s, s * i) for i in range(1, 21) for s in ("ours", "baseline")],
        columns=["item", "system", "response"],
    )
    found = evalsite.analyze(untidy, "1-5", texts=texts).to_dict()
    assert found["comparisons"] == evalsite.analyze(ratings, "1-5").to_dict()["comparisons"]
    assert found["diagnostics"]["longer_reply"]["ratings"] == 240  # so 3.0 was the item 3
    assert found["notes"][0].startswith("Left out: 1 ")


def test_the_report_yields_flat_frames(ratings):
    report = evalsite.analyze(ratings, "1-5")
    overall, first = report.to_dict()["overall"]["comparisons"][0], report.comparisons.iloc[0]
    assert report.comparisons["pooled"].tolist() == [True, False, False]
    assert [first["ci_low"], first["ci_high"]] == overall["ci"]
    assert (first["winner"], report.verdicts) == ("ours", [overall["verdict"]])
    assert report.agreement["alpha_ordinal_ci_low"].dtype == np.float64
    assert len(report.raters) == 6
    assert report.scores.empty


def test_a_wide_absolute_frame_gives_scores():
    wide = pd.DataFrame({"ours": [5, 4, 5, np.nan], "baseline": [1, 2, 1, 2]})
    with pytest.warns(UserWarning, match="No column names the raters"):
        report = evalsite.analyze(wide.rename_axis("item"), "1-5", wide="systems")
    scores = report.scores.set_index("system")
    assert scores.loc["baseline", ["mean", "distribution_5"]].tolist() == [1.5, 0]
    assert scores.loc["ours", "ratings"] == 3
    assert "Scores" in report._repr_html_()


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        (lambda f: f.assign(rating=[4, 4, 9] + [4] * 237), {}, "^DataFrame, entry 3"),
        (lambda f: f.iloc[:0], {}, "^DataFrame: is empty"),
        (lambda f: f[["item", "rating", "rating"]], {}, 'two columns called "rating"'),
        (lambda f: f.to_dict(), {}, "path or a DataFrame, not dict"),
        (lambda f: f, {"replicates": 5}, "^replicates: .* 100"),
        (lambda f: f, {"wide": "models"}, "^wide: .*'systems'"),
        (lambda f: f, {"rename": "ours"}, "OLD=NEW"),
        (lambda f: "absent.csv", {}, "^absent.csv: No such file"),
    ],
)
def test_mistakes_are_input_errors(ratings, change, keywords, message):
    with pytest.raises(evalsite.InputError, match=message):
        evalsite.analyze(change(ratings), "1-5", **keywords)


def test_the_notebook_view_escapes_names_and_keeps_its_styles_to_itself(ratings):
    name = '<script>alert("x")</script>'
    report = evalsite.analyze(ratings.replace({"ours": name, "Helpful": "<style>"}), "1-5")
    page = BeautifulSoup(report._repr_html_(), "html.parser")
    assert not page.select("script, style, link, [id]")
    assert report.verdicts[0] in page.text
    assert name in page.table.text
    assert page.img["src"].startswith("data:image/svg+xml;base64,")


def test_in_an_event_loop_it_starts_no_django_and_leaves_nothing_on_disk(ratings, tmp_path):
    ratings.to_pickle(tmp_path / "ratings.pickle")
    code = """
import asyncio, sys, evalsite, pandas
async def cell():
    print(evalsite.analyze(pandas.read_pickle("ratings.pickle"), scale="1-5").verdicts[0])
    try:
        evalsite.analyze("ratings")
    except evalsite.InputError as error:
        print(error)
asyncio.run(cell())
assert not {"django", "torch"} & {*sys.modules}
"""
    env = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    del env["EVALSITE_HOME"]
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    )
    assert "Raters prefer ours" in printed
    assert "there is no site" in printed
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.pickle"]


def test_a_frame_with_no_rows_still_has_its_columns(ratings):
    full = evalsite.analyze(ratings, "1-5")
    empty = evalsite.Report(full.to_dict() | {"comparisons": [], "criteria": []})
    assert empty.comparisons[["criterion", "difference", "ci_low", "winner", "pooled"]].empty
    assert set(empty.comparisons) <= set(full.comparisons)
    assert full.scores[["system", "mean", "ci_high"]].empty


def test_a_rater_column_that_is_not_recognised_gives_a_warning(ratings):
    one_rating_each = ratings[ratings["rater"] == "w0"].rename(columns={"rater": "Who"})
    with pytest.warns(UserWarning, match="No column names the raters"):
        evalsite.analyze(one_rating_each, "1-5")


def test_the_methods_quote_each_criterions_agreement_and_not_the_pooled_figure(ratings):
    ratings["rating"] = ratings["rating"] % 2 + ratings["criterion"].map(
        {"Helpful": 1, "Correct": 4}
    )
    report = evalsite.analyze(ratings, "1-5")
    pooled, *own = report.agreement["fleiss_kappa"]
    assert pooled > 0.3 > max(own)
    assert all(f"{kappa:z.3f} by Fleiss' kappa" in report.methods for kappa in own)
    assert f"{pooled:.3f}" not in report.methods


def test_codes_patterns_and_invalid_cells_have_keywords():
    frame = pd.DataFrame({"rater": ["a", "b", "c"], "1 x y": [1, 0, 7], "2 y x": [2, 2, 1]})
    report = evalsite.analyze(
        frame,
        headings="{item} {system_a} {system_b}",
        values={1: "a", 2: "b", 0: "tie"},
        skip_invalid=True,
        replicates=100,
    )
    (entry,) = report.to_dict()["comparisons"]
    assert (entry["system_a"], entry["win"], entry["tie"]) == ("x", 0.6, 0.2)


@pytest.mark.parametrize("pair", [["ours", "baseline"], ("baseline", "ours"), "ours,baseline"])
def test_a_pair_names_the_systems_that_a_and_b_stand_for(pair):
    frame = pd.DataFrame({"item": range(8), "rater": "r", "winner": [*"AAAAABB", "tie"]})
    (entry,) = evalsite.analyze(frame, pair=pair, replicates=100).to_dict()["comparisons"]
    wins = {entry["system_a"]: entry["win"], entry["system_b"]: entry["loss"]}
    first, second = pair.split(",") if isinstance(pair, str) else pair
    assert (wins, entry["tie"], entry["ratings"]) == ({first: 5 / 8, second: 2 / 8}, 1 / 8, 8)


@pytest.mark.parametrize(
    ("pair", "message"),
    [({"ours", "baseline"}, "which system is A"), (["ours"], "A pair is two systems")],
)
def test_a_pair_is_two_systems_in_order(pair, message):
    frame = pd.DataFrame({"item": [1, 2], "rater": "r", "winner": ["A", "B"]})
    with pytest.raises(evalsite.InputError, match=message):
        evalsite.analyze(frame, pair=pair)


@pytest.mark.parametrize("nothing", [None, np.nan, pd.NA])
def test_a_code_that_means_nothing_is_no_rating(nothing):
    frame = pd.DataFrame({"item": [1, 2, 3], "rater": "r", "system": "x", "rating": [10, 20, 99]})
    report = evalsite.analyze(frame, "0-100", values={99: nothing}, replicates=100)
    assert report.scores["mean"].tolist() == [15]
