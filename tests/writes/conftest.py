import pytest

from evalsite.writes import pacing


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """Make a few rows take several transactions, with no wait between them."""
    monkeypatch.setattr(pacing, "MOST_ROWS", 10)
    monkeypatch.setattr(pacing, "GAP_SECONDS", 0)
