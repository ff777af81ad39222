"""An export is the same however its judgments are cut into pages. The raters are simulated."""

import io

import pytest

from evalsite.analysis.from_study import load_study
from evalsite.analysis.raw_export import write_judgments
from evalsite.raters.exclusion import set_excluded
from evalsite.rating import stored_judgments
from evalsite.studies.lifecycle.extending import add_places
from tests.support.judged_studies import judge, launch
from tests.support.studies import add_outputs, command


@pytest.mark.django_db
@pytest.mark.parametrize(("design", "forgone"), [("pairwise", 1), ("absolute", 2)])
def test_tiny_pages_give_what_the_whole_study_does(monkeypatch, design, forgone):
    add_outputs(4)
    study = judge(launch(items=4, judgments_per_task=2, design=design), "a")
    add_places(study, 1)
    set_excluded(study.participations.get(pseudonym="rater-0001"), True)
    judge(study, "bcd")
    counted = study.judgments.filter(assignment__participation__excluded=False)
    study.judgments.filter(pk=counted.earliest("pk").pk).update(surplus=True)
    dataset = load_study(study).with_real_ids()
    assert any(row.by_hand for row in dataset.counted_rows())  # the replacements
    assert study.planned_per_comparison - forgone in {row.planned for row in dataset.rows}
    whole = io.StringIO()
    write_judgments(whole, dataset, "csv", everything=True)
    pairs = command("export_study", "trial", "--format=dpo")

    monkeypatch.setattr(stored_judgments, "JUDGMENTS_AT_ONCE", 3)
    assert command("export_study", "trial", "--all", "--rater-ids") == whole.getvalue()
    assert command("export_study", "trial", "--format=dpo") == pairs != ""
