"""A survey's other questions, repeated titles and choices never lose or misplace a rating."""

import pytest
from django.core.management import CommandError

from evalsite.analysis.ratings_files.options import Reading
from evalsite.analysis.ratings_files.patterns import parse_pattern
from evalsite.analysis.ratings_files.reading import read_ratings
from tests.support.import_screen import Screen
from tests.support.saved_ratings import means, shares
from tests.support.studies import command_json

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("uploads"), pytest.mark.once]

SIDES = ("Response A", "Response B", "About the same")
NAMES = ("ours", "base", "Tie")
RIGHT = [["Rating", "ours", "base", "6", "66.7%", "16.7%", "16.7%"]]
OTHERS = [("Yes", "Yes"), (20, 31), (4, 5)]
GRID = [5, 2, 4, 1], [4, 3, 5, 2]


def table(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def form(titles, *answers):
    return table(["Timestamp", *titles], *(["2024/03/01", *row] for row in answers))


def qualtrics(headings, wording, *answers):
    return table(
        ["StartDate", "ResponseId", *headings],
        ["Start Date", "Response ID", *wording],
        *(["2024-01-01", f"R_{rater}", *row] for rater, row in enumerate(answers)),
    )


def which_is_better(choices, other=("", ""), titles=("Ferry?", "Bus?", "Tram?")):
    a, b, tie = choices
    return form(["About you", *titles], [other[0], a, a, b], [other[1], tie, a, a])


@pytest.fixture
def analyze(folder):
    def run(text, *options):
        return command_json("analyze", folder.write("f.csv", text), "--replicates=100", *options)

    return run


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("choices", [SIDES, NAMES, ("Left", "Right", "Same"), ("Yes", "No", "No")])
def test_another_question_never_takes_the_place_of_the_choices(analyze, choices, other):
    text = which_is_better(choices, other)
    if other[0] == choices[0]:  # which no reader could tell apart, so the output lists them all
        assert "About you, Ferry?" in str(analyze(text, "--headings={item}"))
        return
    with pytest.raises(CommandError, match=r"--pair|--ignore"):
        analyze(text, "--headings={item}")


@pytest.mark.parametrize("choices", [SIDES, NAMES])
def test_the_screen_leads_to_the_choices_and_shows_the_pair_as_typed(admin_client, choices):
    screen = Screen(admin_client, "ratings", ("f.csv", which_is_better(choices, ("Yes", "Yes"))))
    assert "“The two systems”" in screen.preview(headings="{item}").problem
    assert screen.preview(pair="ours,base").figures == RIGHT
    assert "These answers were left unread: About you." in screen.text


def test_columns_on_two_scales_are_both_named(analyze):
    text, options = which_is_better(SIDES, (4, 5)), ("--headings={item}", "--pair=ours,base")
    with pytest.raises(CommandError, match=r'"About you" and "Ferry\?" are not on .* --ignore'):
        analyze(text, *options)
    found = shares(analyze(text, *options, "--ignore=About you"), "ours", "base")
    assert (found["n"], found["win"]) == (6, pytest.approx(4 / 6))


def test_choices_that_are_names_point_to_the_pair(analyze):
    with pytest.raises(CommandError, match='add --pair "ours,base"'):
        analyze(which_is_better(NAMES), "--headings={item}")


def test_a_table_of_no_known_tool_is_told_of_its_repeated_headings(analyze):
    with pytest.raises(CommandError, match="a heading that no other has"):
        analyze(table(["Name", "Age", "Good?", "Good?"], ["Ann", 30, 4, 5]))


@pytest.mark.parametrize("others", [[], ["Comments", "Comments"]])
def test_a_form_that_repeats_one_title(admin_client, others):
    text = form(["Which is better?"] * 3 + others, "AAB", ["Tie", "A", "A"])
    screen = Screen(admin_client, "ratings", ("f.csv", text))
    assert 'the title "Which is better?"' in screen.problem
    assert "each repeat is about the next item" in screen.preview(headings="{item}").problem
    screen.press("Try {item#}")
    assert screen.preview(pair="ours,base").figures == RIGHT


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (form(["Helpful [ours]", "Helpful [base]"] * 2, *GRID), "{item*#} [{system}]"),
        (
            qualtrics(["Q1_1", "Q1_2", "Q2_1", "Q2_2"], ["Good - ours", "Good - base"] * 2, *GRID),
            "{item*#} - {system}",
        ),
        (
            qualtrics(
                ["Q1_1", "Q1_2", "Q2_1", "Q2_2", "years"],
                ["Bus - ours", "Bus - base", "Tram - ours", "Tram - base", "Your age"],
                *([*row, 30] for row in GRID),
            ),
            "{item*} - {system}",
        ),
        (
            qualtrics(
                ["Q1_1", "Q1_2", "Q2_1", "Q2_2"],
                ["bus_ours", "bus_base", "tram_ours", "tram_base"],
                *GRID,
            ),
            "{item}_{system}",
        ),
    ],
    ids=["repeated grid", "repeated matrix", "named question", "both fit"],
)
def test_the_suggested_pattern_works_and_names_the_systems(admin_client, analyze, text, pattern):
    screen = Screen(admin_client, "ratings", ("f.csv", text))
    screen.press(f"Try {pattern}")
    assert [row[1:] for row in screen.figures] == [["base", "4", "2.00"], ["ours", "4", "4.50"]]
    report = analyze(text, f"--headings={pattern}")
    assert (means(report), report["items"]) == ({"ours": 4.5, "base": 2}, 2)


def test_an_unanswered_repeat_keeps_the_later_ones_with_their_items(folder):
    text = form(["Good [ours]", "Good [base]"] * 2, ["", 2, 4, 1], ["", 3, 5, 2])
    reading = Reading(headings=parse_pattern("{item#} [{system}]"))
    rows = read_ratings(folder.write("f.csv", text), reading).rows
    assert {row.item for row in rows if row.system_a == "ours"} == {"Good #2"}


def test_order_cannot_match_the_rows_of_unequal_grids(analyze):
    text = form(["Good [ours]", "Good [base]", "Good [ours]"], [5, 2, 4], [4, 3, 5])
    with pytest.raises(CommandError, match="order doesn't show"):
        analyze(text, "--headings={item#} [{system}]")
