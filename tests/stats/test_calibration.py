"""The calibration benchmark in small. The bounds allow for three standard errors of simulation."""

import pytest

from benchmarks import calibration
from evalsite.stats.intervals import Method

STUDIES = 200
QUICK = Method(replicates=500)
MOST_FALSE_POSITIVES = 0.05 + 3 * (0.05 * 0.95 / STUDIES) ** 0.5


@pytest.mark.parametrize("crowd", calibration.CROWDS, ids=str)
@pytest.mark.parametrize("design", calibration.DESIGNS)
def test_the_default_holds_its_level_where_the_plain_bootstrap_does_not(design, crowd):
    result = calibration.null_studies(design, crowd, STUDIES, QUICK)
    assert result.false_positives["both"] <= MOST_FALSE_POSITIVES
    assert 0.85 < result.width < 1.35
    if crowd.taste:
        assert result.false_positives["judgments"] > MOST_FALSE_POSITIVES


def test_a_real_system_does_not_differ_from_itself(reference_data, monkeypatch):
    monkeypatch.setenv("EVALSITE_REFERENCE_DATA", str(reference_data))
    rates = calibration.split_halves(STUDIES, QUICK).false_positives
    assert rates["both"] <= MOST_FALSE_POSITIVES
    assert rates["judgments"] > 0.25


def test_intervals_for_agreement_and_strength_cover():
    result = calibration.other_intervals(calibration.CROWDS[3], STUDIES, QUICK)
    for name in ("fleiss_kappa", "alpha_ordinal", "strength"):
        assert result[name]["misses"] <= MOST_FALSE_POSITIVES
        assert result[name]["width"] < 1.3


@pytest.mark.parametrize("plan", calibration.PLANS, ids=lambda plan: plan[0])
def test_planned_power_comes_true(plan):
    assert calibration.planned_studies(*plan, 600, QUICK).power == pytest.approx(0.8, abs=0.07)
