"""Tables that span many blocks: what is read, what is refused, and what stays in memory."""

import csv
import gc
import io
import json
import tracemalloc

import pytest

from evalsite.analysis.ratings_files.cells import CellParser
from evalsite.analysis.ratings_files.options import Reading
from evalsite.analysis.ratings_files.reading import read_ratings
from evalsite.formats.errors import InputError
from evalsite.formats.files import read_lines
from evalsite.formats.outputs.gathering import Target, gather
from evalsite.formats.outputs.options import GivenFile, Options
from evalsite.formats.outputs.reading import read_outputs
from evalsite.formats.tables import Wanted, open_table

pytestmark = pytest.mark.once

TEXTS = [
    " lead",
    'say "x", twice',
    "one\ntwo",
    "one\r\ntwo",
    "a\rb",
    "é \U0001f600",
    "",
    "[1]" * 70,
]
HEADER = "item,rater,system,topic,rating"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("evalsite.formats.long_text.PIECE_LENGTH", 23)


def saved(folder, kind, records):
    if kind == "csv":
        text = io.StringIO(newline="")
        csv.writer(text).writerows([records[0], *(record.values() for record in records)])
        return folder.write("t.csv", text.getvalue().encode())
    if kind == "json":
        return folder.write("t.json", json.dumps(records, indent=1).encode())
    return folder.write("t.jsonl", "\n".join(map(json.dumps, records)).encode())


def table(path):
    return open_table(path).table(Wanted({"item"}.issubset, "item", exact=True))


def responses(path, **options):
    entries = read_outputs([GivenFile.at(path)], Options(**options)).entries
    return gather(entries, Target("new")).responses


def ratings(folder, changed=None, count=300):
    """Write a table of ratings, with some of its lines replaced. They are given by number."""
    lines = [HEADER, *(f"i{n % 50},r{n // 50},s{n % 2},t,{n % 5 + 1}" for n in range(count))]
    for number, line in (changed or {}).items():
        lines[number - 1] = line
    return folder.write("r.csv", "\n".join(lines))


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl"])
def test_texts_are_the_same_wherever_the_pieces_end(folder, small_pieces, kind):
    texts = TEXTS * 5
    records = [
        {"item": n, "prompt": "Q" * (n + 1), "system": "a", "response": text}
        for n, text in enumerate(texts)
    ]
    path = saved(folder, kind, records)
    assert [cell for block in table(path).blocks() for cell in block.column("response")] == texts
    assert [given.reply.text for given in responses(path).values()] == texts


@pytest.mark.parametrize("damage", ['"item": 7 7', '"item": tru', '"item": "7'])
def test_a_fault_far_into_a_json_list_is_placed_as_in_the_whole_text(folder, small_pieces, damage):
    text = json.dumps([{"item": n} for n in range(9)], indent=1).replace('"item": 7', damage)
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text, strict=False)
    with pytest.raises(InputError) as refusal:
        open_table(folder.write("t.json", text))
    assert str(refusal.value).endswith(f"not valid JSON ({expected.value}).")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_the_encoding_suits_accents_that_come_late(folder, monkeypatch, encoding, shift):
    monkeypatch.setattr("evalsite.formats.long_text.START_LENGTH", 64)
    monkeypatch.setattr("evalsite.formats.files.SAMPLE_BYTES", 64)
    lines = ["item", "x" * (shift + 1), *(["plain"] * 20 + ["café €"]) * 12]
    path = folder.write("t.csv", "\n".join(lines).encode(encoding))
    assert [row["item"] for row in table(path).rows] == lines[1:]
    assert [line for _, line in read_lines(path)] == lines


def test_a_late_byte_in_another_encoding_is_refused(folder, monkeypatch):
    monkeypatch.setattr("evalsite.formats.long_text.START_LENGTH", 64)
    path = folder.write("t.csv", ("item\n" + "café\n" * 20).encode() + "né\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"isn't valid utf_8.*--encoding"):
        table(path)


@pytest.mark.parametrize(
    ("kind", "layout"), [("csv", "long"), ("json", "wide"), ("jsonl", "conversations")]
)
def test_memory_does_not_grow_with_the_replies(folder, monkeypatch, kind, layout):
    monkeypatch.setattr("evalsite.formats.scratch.BYTES_KEPT_IN_MEMORY", 1)
    monkeypatch.setattr("evalsite.formats.long_text.PIECE_LENGTH", 2**11)
    monkeypatch.setattr("evalsite.formats.long_text.START_LENGTH", 2**11)
    monkeypatch.setattr("evalsite.formats.tables.delimited.PIECES_WITH_HEADER", 1)
    monkeypatch.setattr("evalsite.formats.files.CHUNK_BYTES", 2**14)

    def record(n):
        reply = f"Reply {n}. " + "word " * 2000
        chat = [{"role": "user", "content": f"Q{n}"}, {"role": "assistant", "content": reply}]
        return {
            "long": {"item": n, "prompt": "Q", "system": "a", "response": reply},
            "wide": {"item": n, "prompt": "Q", "gpt-4": reply},
            "conversations": {"item": n, "system": "a", "conversation": json.dumps(chat)},
        }[layout]

    def peak(count):
        path = saved(folder, kind, [record(n) for n in range(count)])
        tracemalloc.start()
        try:
            assert len(responses(path)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(80) - peak(30) < 150_000  # The further replies come to 500 KB.


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({200: "i1,r1,,t,3", 250: ",r1,s1,t,3"}, 'line 200: the "system" is missing'),
        ({200: ",r1,s1,t,3", 201: "i1,r1,s1,t,3,4"}, 'line 200: the "item" is missing'),
        ({200: "i1,r1,s1,t,3,4", 201: ",r1,s1,t,3"}, "line 200: 6 cells under 5 columns"),
        ({9: 'i1,"r\n1",s1,t,3', 200: "i1,r1,s1,other,3"}, 'line 201: "topic" is "other" here'),
        ({9: "", 10: HEADER, 200: "i1,r1,s1,t,x", 250: "i1,r1,s1,t,x"}, "line 200: .*: 2, holding"),
    ],
)
@pytest.mark.parametrize("piece", [100, 2**16])
def test_the_first_fault_among_ratings_is_named(folder, monkeypatch, piece, changed, message):
    monkeypatch.setattr("evalsite.formats.long_text.PIECE_LENGTH", piece)
    monkeypatch.setattr("evalsite.analysis.ratings_files.sheet.ROWS_TO_SAMPLE", 20)
    with pytest.raises(InputError, match=message):
        read_ratings(ratings(folder, changed), Reading(metadata=["topic"]))
    assert gc.isenabled()


def test_each_distinct_rating_is_parsed_once_and_equal_names_are_shared(folder, monkeypatch):
    monkeypatch.setattr("evalsite.analysis.ratings_files.sheet.ROWS_TO_SAMPLE", 20)
    parsed, parse = [], CellParser.parse

    def counted(self, text, *arguments, **options):
        parsed.append(text)
        return parse(self, text, *arguments, **options)

    monkeypatch.setattr(CellParser, "parse", counted)
    rows = read_ratings(ratings(folder, count=6000), Reading()).rows
    assert [row.value for row in rows] == [n % 5 + 1 for n in range(6000)]
    assert len(parsed) < 100
    assert len({id(row.item) for row in rows}) == 50


def test_too_many_ratings_or_responses_are_refused(folder, monkeypatch):
    monkeypatch.setattr("evalsite.analysis.ratings_files.rows.MAX_RATINGS", 299)
    with pytest.raises(InputError, match="over the limit of 299 ratings"):
        read_ratings(ratings(folder), Reading())
    monkeypatch.setattr("evalsite.formats.outputs.reading.MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="line 4: an import may have up to 2 responses"):
        responses(folder.write("o.csv", "prompt\nA\nB\nC"))


def test_a_lone_column_of_texts_is_first_offered_as_a_system(folder):
    path = folder.write("o.csv", "id,prompt,cedar\n1,Question 1?,Cedar 1.")
    with pytest.raises(InputError, match=r"only column that .*system=cedar.*metadata=cedar"):
        responses(path)
    assert list(responses(path, columns=[("system", "cedar")])) == [("1", "cedar")]
