"""The benchmark of operations measures real work, and flags what grows too fast."""

import json

import pytest

from benchmarks.operations.__main__ import main
from benchmarks.operations.evidence import Holds, Output, Says
from benchmarks.operations.goals import Goal, Outcome, Run
from benchmarks.operations.growth import Row, worst_first
from benchmarks.operations.meter import Cost, OperationError
from benchmarks.operations.workloads import Workload

pytestmark = pytest.mark.once


def row(name, usual, tenfold, streams=True):
    costs = {
        size: Cost(seconds=seconds, megabytes=megabytes)
        for size, (seconds, megabytes) in {"usual": usual, "tenfold": tenfold}.items()
    }
    return Row(name, "short", streams, costs)


def test_operations_run_at_a_tiny_scale(capsys):
    only = "command: analyze (ratings|votes on 10 systems)"
    main(["--only", only, "--scale=0.01", "--sizes=usual", "--texts=short", "--json"])
    costs = [each["costs"]["usual"] for each in json.loads(capsys.readouterr().out)]
    assert [cost["failure"] for cost in costs] == ["", ""]
    assert all(cost["output_bytes"] and cost["start_up_seconds"] for cost in costs)
    assert all(20 < cost["megabytes"] < 1000 for cost in costs)


def test_steep_growth_is_flagged_and_comes_first():
    rows = [
        row("linear", (10, 100), (125, 110)),
        row("needs its memory", (1, 100), (10, 900), streams=False),
        row("too quick to tell", (0.001, 100), (0.1, 100)),
        row("holds everything", (1, 100), (10, 200)),
        row("quadratic", (1, 100), (14, 100)),
        Row("broken", "short", True, {"usual": Cost(failure="status 500")}),
    ]
    assert [(each.operation, each.flags) for each in worst_first(rows)] == [
        ("broken", []),
        ("quadratic", ["TIME GROWS"]),
        ("holds everything", ["MEMORY GROWS"]),
        ("linear", []),
        ("needs its memory", []),
        ("too quick to tell", []),
    ]


@pytest.mark.parametrize(
    ("long", "verdict"),
    [
        (Cost(megabytes=150), "met"),
        (Cost(megabytes=151), "MISSED"),
        (Cost(failure="status 500"), "FAILED: status 500"),
    ],
)
def test_a_goal_bounds_a_ratio(long, verdict):
    runs = Run("report", Workload(40, "long")), Run("report", Workload(40))
    goal = Goal("long over short", runs[0], "megabytes", "at most", 1.5, over=runs[1])
    assert Outcome(goal, [long, Cost(megabytes=100)]).verdict == verdict


@pytest.mark.parametrize("evidence", [Says("{tasks:,} tasks"), Holds(short=1, long=100)])
def test_an_output_that_shows_no_work_is_a_failure(evidence, tmp_path):
    evidence.check(Output("4,000 tasks", 4000), Workload(4000), tmp_path)
    with pytest.raises(OperationError):
        evidence.check(Output("400 tasks", 400), Workload(4000), tmp_path)
