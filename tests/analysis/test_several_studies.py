"""Studies and files analysed together. The raters are simulated."""

import json

import pytest
from django.core.management import CommandError
from django.utils.html import escape

from evalsite.accounts.api_tokens import issue_token
from evalsite.raters.exclusion import set_excluded
from evalsite.studies.lifecycle.extending import add_places, extend_study
from evalsite.studies.lifecycle.states import launch_study
from tests.support.judged_studies import figures, judge, launch, overall, write_ratings
from tests.support.studies import add_outputs, command, command_json

pytestmark = pytest.mark.django_db

SCALE = "--scale=1-5"
OTHER_PAIR = [["kestrel", "merlin"]]


def notes(*arguments):
    return " ".join(command_json("analyze", *arguments, "--replicates=100")["notes"])


def exported(path, slug, *options):
    path.write_text(command("export_study", slug, "--all", *options))
    return path


def test_files_together_give_the_figures_of_the_file_that_they_were_cut_from(tmp_path):
    whole = write_ratings(tmp_path / "whole.csv", ["ann", "bo", "cy", "di"])
    header, *rows = whole.read_text().splitlines()
    parts = [tmp_path / "1.csv", tmp_path / "2.csv"]
    parts[0].write_text("\n".join([header, *rows[:22]]))
    parts[1].write_text("\n".join([header, *rows[22:]]).replace(",x,", ",X,"))
    assert figures(*parts, SCALE, "--rater-ids") == figures(whole, SCALE, "--rater-ids")
    assert overall(*parts, SCALE, "--planned=96")["collected"] == 0.5
    assert "ann" not in json.dumps(command_json("analyze", *parts, SCALE)).replace("planned", "")


@pytest.mark.parametrize(("pool", "raters"), [("first", 7), ("another", 12)])
def test_an_id_is_one_person_only_within_a_pool(pool, raters):
    add_outputs(12)
    judge(launch("first"), "abcdef")
    judge(launch("second", pool=pool, pairs=OTHER_PAIR), "gfedcb")
    report = figures("first", "second")
    assert (report["raters"], report["items"], report["judgments"]) == (raters, 12, 144)
    assert report == figures("second", "first")
    assert figures("first", "second", "--rater-ids")["raters"] == raters
    assert not any(entry["recounts"] for entry in report["comparisons"])


def test_pseudonyms_of_two_exports_are_different_people_but_prolific_ids_are_not(tmp_path):
    add_outputs(12)
    ids = [digit * 24 for digit in "123456"]
    judge(launch("first"), ids)
    judge(launch("second", pairs=OTHER_PAIR), ids)
    assert figures("first", "second")["raters"] == 6
    files = [exported(tmp_path / f"{slug}.csv", slug) for slug in ("first", "second")]
    assert figures(*files)["raters"] == 12
    assert "taken to be in no other source" in notes(*files)
    assert figures("first", exported(files[1], "second", "--rater-ids"))["raters"] == 6


def test_each_study_keeps_its_own_exclusion_of_a_shared_rater():
    add_outputs(12)
    first = judge(launch("first"), "abcdef")
    judge(launch("second", pool="first", pairs=OTHER_PAIR), "abcdef")
    set_excluded(first.participations.get(rater__external_id="a"), True)
    report = figures("first", "second")
    assert (report["judgments"], report["excluded_judgments"]) == (132, 12)
    assert figures("first", "second", "--exclude=first/rater-0002")["judgments"] == 108


def test_items_with_one_id_are_kept_apart_if_their_contexts_differ(tmp_path):
    first = write_ratings(tmp_path / "1.csv", "ab", context=lambda item, _: f"Q{item}")
    second = write_ratings(tmp_path / "2.csv", "cd", context=lambda item, _: f"Q{min(item, 8)}")
    unknown = write_ratings(tmp_path / "3.csv", "ef")
    assert figures(first, second, SCALE)["items"] == 15
    assert "matched by their ids alone, for want of contexts: 12" in notes(first, unknown, SCALE)
    with pytest.raises(CommandError, match='different items called "9"'):
        figures(first, second, unknown, SCALE)


def test_sources_that_cannot_be_pooled_are_refused(tmp_path):
    add_outputs(12)
    study = judge(launch(), "ab")
    earlier = exported(tmp_path / "earlier.csv", "trial")
    judge(study, "c")
    judge(launch("scored", design="absolute"), "a")
    judge(launch("short", scale=["B", "Tie", "A"]), "")
    (tmp_path / "nobody.csv").write_text("item,system_a,system_b,rating\n1,x,y,4")
    for others, message in [
        (["trial"], "hold the same ratings"),
        ([earlier], "hold the same ratings"),
        ([exported(tmp_path / "ids.csv", "trial", "--rater-ids")], "hold the same ratings"),
        (["scored"], "trial is pairwise and scored is absolute"),
        (["short"], "from 1 to 5 and short from 1 to 3"),
        ([tmp_path / "nobody.csv", SCALE], "nobody.csv doesn't name its raters"),
    ]:
        with pytest.raises(CommandError, match=message):
            figures("trial", *others)


def test_a_repeated_comparison_needs_the_later_study_to_win_alone(tmp_path):
    add_outputs(24)
    first = judge(launch(), "abcdef")
    follow_up, _ = extend_study(first, 12)
    launch_study(follow_up)
    judge(follow_up, "ghijkl", strength=0)
    pooled = overall(follow_up.slug, "trial")
    assert pooled["p_adjusted"] < 0.05
    assert (overall("trial")["winner"], pooled["winner"]) == ("kestrel", None)
    assert pooled["recounts"][0]["difference"] == overall(follow_up.slug)["difference"]
    assert "in the later study alone" in pooled["verdict"]

    command("report", "trial", follow_up.slug, "--replicates=200", "--out", tmp_path / "out")
    assert overall(tmp_path / "out" / "judgments.csv") == pooled
    with pytest.raises(CommandError, match="holds several studies"):
        command("import_ratings", "both", tmp_path / "out" / "judgments.csv")


def test_a_repeated_comparison_has_the_sum_of_the_plans():
    add_outputs(12)
    judge(launch("first"), "abcdef")
    second = judge(launch("second"), "ghi")
    report = figures("first", "second")
    assert (report["comparisons"][0]["collected"], report["enlarged"]) == (0.75, False)
    add_places(second, 1)
    judge(second, "jklm")
    report = figures("first", "second")
    assert (report["comparisons"][0]["collected"], report["enlarged"]) == (1, True)
    assert report["comparisons"][0]["winner"] == "kestrel"


def test_copies_name_each_other_only_if_they_share_a_pair_and_items():
    add_outputs(24)
    first = judge(launch("first"), "abcdef")
    launch("copy", items=5, pairs=[["osprey", "kestrel"]])
    launch("other-pair", pairs=OTHER_PAIR)
    launch_study(extend_study(first, 12)[0])
    assert notes("first").count("The study") == 1
    assert '"copy" also compares kestrel with osprey, on 5 of these items' in notes("first")
    assert '"first" also compares' in notes("copy")


def test_the_page_and_the_api_give_the_commands_results(admin_client, admin_user):
    add_outputs(12)
    judge(launch("first"), "abcdef")
    judge(launch("second", pairs=OTHER_PAIR), "abcdef")
    expected = command_json("analyze", "first", "second")
    query = {"study": ["first", "second"]}
    page = admin_client.get("/combined/", query, follow=True)
    assert page.context["findings"]["judgments"] == expected["judgments"]
    assert escape(expected["leaderboard"]["claim"]) in page.text
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}
    assert admin_client.get("/api/results", query, headers=headers).json() == expected
    refused = admin_client.get("/api/results", query | {"by": "mood"}, headers=headers)
    assert refused.status_code == 400
    assert b"at least two" in admin_client.get("/combined/?study=first", follow=True).content
