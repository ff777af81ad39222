"""A file of outputs that can't be read is refused for its true cause."""

import bz2
import json
import pickle

import pytest

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.options import GivenFile
from evalsite.formats.outputs.reading import read_outputs
from tests.importing.test_corpora_as_saved import zipped
from tests.support.importing import chat

pytestmark = pytest.mark.once

RECORD = {"prompt": "Q", "system": "a", "response": "x"}
TABLE = "prompt,system,response\nQ,a,x\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"1": RECORD, "2": RECORD}, indent=1), "one JSON object that holds all"),
        (json.dumps({"data": [RECORD]}), "one JSON object that holds all"),
        (json.dumps({key: {"0": text} for key, text in RECORD.items()}), "one JSON object"),
        (json.dumps({key: [text, text] for key, text in RECORD.items()}), "one JSON object"),
        (json.dumps({"prompt": ["Q", "R"], "system": "a", "response": ["x", "y"]}), "one JSON"),
        (json.dumps({"prompt": ["Q", "R"], "system": ["a", "a"], "response": ["x"]}), "one JSON"),
        (json.dumps({"run": "r", "prompt": ["Q", "R"], "ours": ["x", "y"]}), "one JSON object"),
        (json.dumps({"prompt": {"0": "Q", "1": "R"}}), "one JSON object"),
        (json.dumps({"prompt": ["Q", "R"]}), "one JSON object"),
        (json.dumps({"system": ["a"], "conversation": ["User: Q\nSystem: x"]}), "one JSON object"),
        (json.dumps(["prompt", "Q"], indent=1), "is JSON, but its records aren't objects"),
        (json.dumps([chat("Q", "A")]), "is JSON, but its records aren't objects"),
        (f"{json.dumps(chat('Q', 'A'))}\n" * 2, "several JSON values"),
        (f"{json.dumps(RECORD, indent=2)}\n" * 2, "several JSON values"),
        ('[{"prompt": ' + "1" * 5000 + "}]", "too many digits"),
        (json.dumps([RECORD])[:-1], "not valid JSON"),
        (zipped({"o.csv": TABLE}), "an archive or a workbook"),
        (bz2.compress(TABLE.encode()), "a bzip2 archive"),
        (pickle.dumps([RECORD]), "a Python pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_the_cause_is_named(folder, content, cause):
    with pytest.raises(InputError, match=cause):
        read_outputs([GivenFile.at(folder.write("outputs", content))])


@pytest.mark.parametrize("change", [{"prompt": ["Hi", "Yes?", "Q"]}, {"response": {"answer": 3}}])
def test_a_lone_record_may_hold_turns_or_data(folder, change):
    path = folder.write("outputs", json.dumps(RECORD | change))
    (entry,) = read_outputs([GivenFile.at(path)]).entries
    assert (entry.system, entry.messages[-1].text, len(entry.replies)) == ("a", "Q", 1)
