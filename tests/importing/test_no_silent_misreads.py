"""Files that could pass for another kind load rightly, or are refused. All data is invented."""

import io
import json
from collections import defaultdict

import pytest

from evalsite.analysis.combining.joining import combine
from evalsite.analysis.from_study import load_study
from evalsite.analysis.model_votes import model_named_in, note_on_model
from evalsite.analysis.ratings_files.options import Reading
from evalsite.analysis.ratings_files.reading import read_ratings
from evalsite.analysis.raw_export import write_judgments
from evalsite.analysis.to_study import store_as_study
from evalsite.formats.corpora.reading import read_corpus
from evalsite.formats.errors import InputError
from tests.support.saved_ratings import FILES

GRID = "{item} [{system}]"
PAIR = "item,rater,model_a,model_b,"
POINTS = {"B": 1, "tie": 2, "A": 3}


@pytest.fixture
def read(tmp_path):
    def run(text, name="ratings.csv", **options):
        (tmp_path / name).write_text(text)
        return read_ratings(tmp_path / name, Reading.from_options(options))

    return run


def by(field, dataset):
    found = defaultdict(list)
    for row in dataset.rows:
        found[getattr(row, field)].append(row.value)
    return {name: sorted(values) for name, values in found.items()}


@pytest.mark.parametrize(
    "header",
    [
        "modelA,modelB,fitA,witA,fitB,witB",
        "sourcea,sourceb,fita,wita,fitb,witb",
        "model_a,model_b,a_fit,a_wit,b_fit,b_wit",
        "left_model,right_model,fit_left,wit_left,fit_right,wit_right",
        "sys1_name,sys2_name,sys1_q1,sys1_q2,sys2_q1,sys2_q2",
        "model_1,model_2,Q1_1,Q2_1,Q1_2,Q2_2",
        "model1,model2,q1_a,q1_data,q2_a,q2_data",
    ],
)
@pytest.mark.parametrize("names_ratings", [False, True])
def test_each_score_goes_to_its_own_system_however_it_is_marked(read, header, names_ratings):
    system, _, *ratings = header.split(",")
    dataset = read(
        f"item,rater,{header}\n1,r,x,y,5,4,1,2\n2,r,y,x,1,2,5,4\n",
        column=[f"system={system}"],
        ratings=ratings if names_ratings else [],
    )
    assert by("system_a", dataset) == {"x": [4, 4, 5, 5], "y": [1, 1, 2, 2]}
    assert sorted(by("criterion", dataset).values()) == [[1, 1, 5, 5], [2, 2, 4, 4]]


def test_a_batch_with_two_numbers_in_its_answers(read):
    text = (
        "HITId,WorkerId,Input.model1,Input.model2,Answer.{0}1_{1}1,Answer.{0}1_{1}2,"
        "Answer.{0}2_{1}1,Answer.{0}2_{1}2\nh,w,x,y,5,4,1,2\n"
    )
    assert by("system_a", read(text.format("reply", "q"))) == {"x": [4, 5], "y": [1, 2]}
    with pytest.raises(InputError, match=r'either number in "Answer\.reply1_c1"'):
        read(text.format("reply", "c"))


@pytest.mark.parametrize(
    "text",
    [
        "model_a,model_b,score1,score2\n1,r,x,y,5,1",
        "model0,model1,fit1,fit2\n1,r,x,y,5,1",
        "model1,model2,model3,fit0,fit1,fit2\n1,r,x,y,z,5,3,1",
    ],
)
def test_scores_that_are_marked_unlike_their_systems_are_refused(read, text):
    headings = text.partition("\n")[0].split(",")
    options = {"column": [f"system={headings[0]}"], "wide": "criteria"}
    with pytest.raises(InputError, match="add --ratings"):
        read(f"item,rater,{text}\n", **options)
    with pytest.raises(InputError, match="numbered differently"):
        read(f"item,rater,{text}\n", ratings=headings[len(headings) // 2 :], **options)


@pytest.mark.parametrize("headings", ["fit1,fit2", "fitA,fitB", "a_fit,b_fit", "left,right"])
def test_a_score_for_each_side_is_no_preference_on_two_criteria(read, headings):
    with pytest.raises(InputError, match="seem to score each system on its own"):
        read(f"{PAIR}{headings}\n1,r,x,y,5,1\n2,r,y,x,2,4\n", scale="1-5")


@pytest.mark.parametrize("headings", ["bestFit,worstFit", "chosen,rejected", "most_fit,least_fit"])
def test_a_column_of_losers_is_no_second_criterion(read, headings):
    winners = headings.partition(",")[0]
    text = f"{PAIR}{headings}\n1,r,x,y,x,y\n"
    assert by("criterion", read(text)) == {winners: [POINTS["A"]]}
    for codes in ([], ["c=tie"], ["a=b,b=a"]):
        with pytest.raises(InputError, match="seems to name the worse"):
            read(text + "2,r,x,y,x,x\n", values=codes)


@pytest.mark.parametrize("cell", ["B", "model_b", "y"])
def test_losers_are_turned_round_however_they_are_written(read, cell):
    text = f"{PAIR}loser\n1,r,x,y,{cell}\n2,r,x,y,tie\n"
    for codes in ([], ["c=tie"]):
        with pytest.raises(InputError, match="seems to name the worse"):
            read(text, values=codes)
    assert by("system_a", read(text, values=["a=b,b=a"])) == {"x": [POINTS["tie"], POINTS["A"]]}


def test_the_last_in_a_ranking_does_not_win(read):
    text = "HITId,WorkerId,Input.model1,Input.model2,Answer.rank1,Answer.rank2\nh,w,x,y,1,2\n"
    with pytest.raises(InputError, match="ranks, of which the lowest is best"):
        read(text)
    assert by("system_a", read(text, values=["1=2,2=1"])) == {"x": [2], "y": [1]}


def test_a_radio_button_may_be_half_a_point(read):
    dataset = read(
        "HITId,WorkerId,Input.model,Answer.fit.1,Answer.fit.1.5,Answer.fit.2\n"
        "h,w,x,false,true,false\ni,w,y,true,false,false\n"
    )
    assert by("system_a", dataset) == {"x": [1.5], "y": [1]}


@pytest.mark.parametrize("timestamp", ["Horodateur", "Carimbo de data/hora", "タイムスタンプ"])
def test_a_form_in_another_language_has_its_raters(read, timestamp):
    text = f"{timestamp},Courriel,Thé ? [x],Thé ? [y]\n9:00,a@example.org,5,1\n"
    dataset = read(text + "9:01,b@example.org,4,2\n", headings=GRID)
    assert sorted(dataset.rater_ids.values()) == ["a@example.org", "b@example.org"]
    dataset = read(f"{timestamp},Thé ? [x],Thé ? [y]\n9:00,5,1\n9:00,4,2\n", headings=GRID)
    assert sorted(by("rater", dataset).values()) == [[1, 5], [2, 4]]


def test_an_item_whose_answers_are_all_in_unknown_words_does_not_go_missing(read):
    text = "Timestamp,Tea? [x],Tea? [y],Pie? [x],Pie? [y]\n9:00,Agree,Disagree,So-so,So-so\n"
    with pytest.raises(InputError, match='"So-so" is not a rating'):
        read(text, headings=GRID)


def test_a_raters_age_is_no_item(read):
    text = "Timestamp,Tea?,Pie?,How old are you?\n9:00,5,1,31\n9:01,4,2,40\n"
    with pytest.raises(InputError, match="may not be ratings: How old"):
        read(text, headings="{item}")


def test_qualtrics_statuses_as_decimals_and_its_code_for_a_skipped_question(read):
    text = (
        "StartDate,Status,ResponseId,1_x,1_y\n2026,1.0,R_0,1,5\n2026,0.0,R_1,5,-99\n"
        "2026,0.0,R_2,4,-99\n2026,0.0,R_3,4,2\n"
    )
    with pytest.raises(InputError, match="--values -99=blank"):
        read(text, headings="{item}_{system}")
    dataset = read(text, headings="{item}_{system}", values=["-99=blank"])
    assert by("system_a", dataset) == {"x": [4, 4, 5], "y": [2]}


def test_questions_with_the_same_wording_do_not_become_one_item(read):
    text = (
        "StartDate,ResponseId,Q1_1,Q1_2,Q2_1,Q2_2\n"
        "Start Date,Response ID,Rate - x,Rate - y,Rate - x,Rate - y\n2026,R_1,5,1,4,2\n"
    )
    with pytest.raises(InputError, match="the same item: Q1_1, Q2_1"):
        read(text, headings="{item} - {system}")


def test_a_tasks_own_score_is_not_what_label_studios_annotators_gave(read):
    text = (
        "id,prompt,model,score,fit,annotator,annotation_id,lead_time\n"
        "1,Tea?,x,0.1,5,1,1,3\n2,Tea?,y,0.9,2,1,2,3\n"
    )
    with pytest.raises(InputError, match="add --ratings"):
        read(text)
    assert by("system_a", read(text, ratings=["fit"])) == {"x": [5], "y": [2]}


def test_the_only_option_that_was_chosen_in_potato_means_its_label(read):
    text = "user\tinstance_id\tFit:::5 Good\tWit:::slider\nu\t1-x\t1\t3\nu\t1-y\t1\t3\n"
    assert by("criterion", read(text, ids="{item}-{system}")) == {"Fit": [5, 5], "Wit": [3, 3]}


def test_the_length_of_an_arena_battle_is_no_criterion(read):
    battle = {"model_a": "x", "model_b": "y", "winner": "model_a", "judge": "u", "anony": True}
    battles = [battle | {"question_id": turns, "turn": turns} for turns in (1, 2, 7)]
    assert by("criterion", read(json.dumps(battles))) == {"Rating": [POINTS["A"]] * 3}


def test_names_are_merged_across_files_as_they_are_within_one(read):
    header = "item,rater,system,criterion,rating\n"
    first = read(header + "1,a,big model,Fit,5\n", "first.csv", scale="1-5")
    second = read(header + "2,b,Big  model.,fit:,3\n", "second.csv", scale="1-5")
    both = combine([first, second])
    assert (by("criterion", both), by("system_a", both)) == ({"Fit": [3, 5]}, {"big model": [3, 5]})
    assert not any("only some" in note for note in both.notes)


def test_names_that_a_study_told_apart_stay_apart_across_files(read):
    header = "item,rater,system,rating,scale_min,scale_max,format_version\n"
    first = read(header + "1,a,v1,5,1,5,1\n1,a,v1.,1,1,5,1\n", "first.csv")
    second = read(header + "2,b,V1.,2,1,5,1\n", "second.csv")
    assert by("system_a", combine([first, second])) == {"v1": [5], "v1.": [1, 2]}


@pytest.mark.django_db
@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("model", ["judge-3.5", ""])
def test_an_export_of_a_models_votes_is_still_that_models(read, form, model):
    vote = {"generator_1": "x", "generator_2": "y", "preference": 1, "annotator": model}
    votes = read(json.dumps([vote | {"instruction": text} for text in ("Tea?", "Pie?")]))
    file = io.StringIO()
    write_judgments(file, load_study(store_as_study("votes", votes)), form)
    again = read(file.getvalue())
    assert (again.notes, model_named_in(again.notes)) == ([note_on_model(model)], model)
    assert not again.metadata


def test_nothing_combines_a_models_votes_with_peoples():
    files = ("arena-one-hot.csv", "judge-zero-is-tie.json")
    with pytest.raises(InputError, match="holds a model's votes"):
        combine(read_ratings(FILES / name, Reading()) for name in files)


@pytest.mark.parametrize("text_key", ["value", "text"])
def test_sharegpts_speakers_in_any_letter_case_and_beside_any_key(tmp_path, text_key):
    turns = [{"from": "Human", text_key: "Tea?"}, {"from": "GPT", text_key: "Yes."}]
    (tmp_path / "chats.json").write_text(json.dumps([{"conversations": turns}]))
    (dialogue,) = read_corpus(tmp_path / "chats.json")
    assert [turn.speaker for turn in dialogue.turns] == ["user", "assistant"]


def test_a_comma_that_could_mark_thousands_is_refused_among_large_ratings(read):
    table = 'item,system,rating\n1,x,"1,000"\n1,y,{}\n'
    with pytest.raises(InputError, match="could mark thousands"):
        read(table.format(950), scale="0-1000")
    assert by("system_a", read(table.format(4), scale="1-5")) == {"x": [1], "y": [4]}


def test_a_longer_scale_of_agreement_is_not_cut_down_to_five_points(read):
    levels = ["Agree", "Strongly agree", "Somewhat agree", "Disagree"]
    table = "item,system,rating\n" + "".join(f"{i},x,{each}\n" for i, each in enumerate(levels))
    with pytest.raises(InputError, match='"Somewhat agree" is a level'):
        read(table, skip_invalid=True)
    numbers = ["agree=6,strongly agree=7,somewhat agree=5,disagree=2"]
    assert by("system_a", read(table, values=numbers, scale="1-7")) == {"x": [2, 5, 6, 7]}


@pytest.mark.parametrize(
    ("header", "ticked", "unticked"),
    [
        ("WorkerId,Input.item,Input.system,Answer.1.on,Answer.2.on,Answer.3.on", "true", "false"),
        ("user,instance_id,system,fit:::good,fit:::fair,fit:::poor", "1", "0"),
        ("rater,item,system,good,fair,poor", "1", "0"),
    ],
)
def test_the_options_of_one_question_do_not_become_criteria(read, header, ticked, unticked):
    rows = [
        f"r,{item},x," + ",".join(ticked if item % 3 == at else unticked for at in range(3))
        for item in range(9)
    ]
    with pytest.raises(InputError, match="options of one question"):
        read("\n".join([header, *rows]))


def test_what_all_raters_of_a_survey_said_of_themselves_is_not_metadata(read):
    rows = "".join(f"r{number},4,2,5,1,Leeds\n" for number in range(4))
    header = "rater,One [x],One [y],Two [x],Two [y],Town\n"
    dataset = read(header + rows, headings=GRID)
    assert len(dataset.rows) == 16
    assert "Leeds" not in repr(vars(dataset))


def nested(first, second):
    return json.dumps({item: {first: {"Fit": 5}, second: {"Fit": 2}} for item in "12"})


@pytest.mark.parametrize("keys", [("alder", "birch"), ("0", "1"), ("A", "B"), ("w1", "gpt-4")])
def test_nested_keys_that_could_be_systems_are_asked_about(read, keys):
    with pytest.raises(InputError, match='If they are systems, add --column "system=inner key"'):
        read(nested(*keys))
    rows = read(nested(*keys), column=["system=inner key"]).rows
    assert {(row.system_a, row.value) for row in rows} == {(keys[0], 5), (keys[1], 2)}
    for options in ({"column": ["rater=inner key"]}, {"system": "x"}, {"wide": "systems"}):
        assert sorted(read(nested(*keys), **options).rater_ids.values()) == sorted(keys)


@pytest.mark.parametrize(
    "keys", [("w0", "w1"), ("Annotator 1", "worker_2"), ("A2X9QK3LMN0PZ", "ann@example.org")]
)
def test_nested_keys_that_are_raters_ids_need_no_option(read, keys):
    assert sorted(read(nested(*keys)).rater_ids.values()) == sorted(keys)


def test_nested_systems_are_asked_about_when_a_key_inside_names_the_rater(read):
    text = json.dumps({"1": {"x": {"rater": "ann", "Fit": 5}, "y": {"rater": "bob", "Fit": 2}}})
    with pytest.raises(InputError, match="system=inner key"):
        read(text)
    dataset = read(text, column=["system=inner key"])
    assert sorted(dataset.rater_ids.values()) == ["ann", "bob"]


def test_the_length_of_a_battle_with_a_column_for_each_outcome_is_no_criterion(read):
    heading = "id,turn,model_a,model_b,winner_model_a,winner_model_b,winner_tie"
    rows = read(f"{heading}\n1,1,x,y,1,0,0\n2,3,x,y,0,1,0").rows
    assert [row.item for row in rows] == ["1", "2"]
    assert len({row.criterion for row in rows}) == 1


@pytest.mark.parametrize("columns", [("rating=s1", "rating=s2"), ("rater=who", "rater=team")])
def test_a_role_is_not_given_to_two_columns(read, columns):
    with pytest.raises(InputError, match="can't both be the"):
        read("item,system,who,team,s1,s2\n1,x,ann,red,1,5", column=columns)
