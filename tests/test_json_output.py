"""What commands print with --json."""

import io
import json

import pytest

from evalsite.management.base import EvalsiteCommand


def printed(data):
    output = io.StringIO()
    EvalsiteCommand(stdout=output).report({"json": True}, data, "")
    return output.getvalue()


@pytest.mark.parametrize("figure", ["nan", "inf", "-inf"])
def test_a_figure_that_is_not_finite_is_never_printed(figure):
    assert json.loads(printed({"system": "NaN"})) == {"system": "NaN"}
    with pytest.raises(ValueError, match="line 2"):
        printed({"mean": float(figure)})
