"""Whatever staff do is stored in short transactions, and is still all or nothing."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import connection

from evalsite import sql
from evalsite.corpora.models import Corpus
from evalsite.corpora.store import create_corpus, store_dialogues
from evalsite.formats.corpora.records import Dialogue, Turn
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Reply
from evalsite.formats.outputs.gathering import Given
from evalsite.studies.lifecycle.extending import add_places, extend_study
from evalsite.studies.lifecycle.extending_from_files import extend_from_files
from evalsite.studies.lifecycle.states import launch_study
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import define_study
from evalsite.studies.tasks.filter.item_filter import ItemFilter
from evalsite.studies.undo.adding import add_systems
from evalsite.studies.undo.deleting import delete
from evalsite.studies.undo.renaming import rename_system
from evalsite.studies.undo.replacing import replace_files
from evalsite.systems.models import Response, System
from evalsite.systems.outputs import import_outputs
from evalsite.writes import bulk, journal, pacing
from evalsite.writes.turns import clear_leftovers
from tests.support.interrupting import InterruptedMidwayError, as_if_killed, before_step, fail
from tests.support.services import ON_POSTGRES
from tests.support.studies import add_outputs, command, definition
from tests.support.undoing import draft, everything_stored, outputs

pytestmark = pytest.mark.django_db(transaction=True)

ITEMS = 24
PAIR = ["kestrel", "osprey"]


def import_corpus(folder):
    turns = ["Hello.", "Hello there."]
    lines = [json.dumps({"id": f"d{n}", "split": "test", "turns": turns}) for n in range(ITEMS)]
    (folder / "talk.jsonl").write_text("\n".join(lines))
    command("import_corpus", "talk", folder / "talk.jsonl")


def import_ratings(folder):
    rows = [f"r{n},i{n},a,b,Overall,{n % 5 + 1}" for n in range(ITEMS)]
    path = folder / "ratings.csv"
    path.write_text("\n".join(["rater,item,system_a,system_b,criterion,rating", *rows]))
    command("import_ratings", "elsewhere", path, "--scale", "1-5")


def study(slug="trial"):
    return Study.objects.get(slug=slug)


def launched(items=ITEMS):
    return define_study(definition(items=items), "test", launch=True)[0]


@pytest.mark.once
def test_no_transaction_is_long_or_filters_texts(tmp_path, monkeypatch):
    """The most rows in a transaction follow the size of a batch, and not that of the data."""
    filtered_in_transaction = set()
    check = ItemFilter.check

    def watched_check(self, material):
        filtered_in_transaction.add(connection.connection.in_transaction)
        return check(self, material)

    monkeypatch.setattr(ItemFilter, "check", watched_check)
    with rows_by_transaction() as rows:
        do_every_operation(tmp_path)
    assert filtered_in_transaction == {False}
    assert sum(rows) > 100 * pacing.MOST_ROWS
    # Each row has its entry in the journal, and a last step writes a few more.
    assert max(rows) < 4 * pacing.MOST_ROWS < 2 * ITEMS


def do_every_operation(folder):
    add_outputs(ITEMS)
    import_corpus(folder)
    import_ratings(folder)
    draft(items=ITEMS)
    add_systems(study(), outputs=outputs("New", ["hawk"], ITEMS))
    rename_system(System.objects.get(name="hawk"), "eagle")
    replace_files(study(), outputs("Other", PAIR, ITEMS))
    launch_study(study())
    extend_from_files(study(), ITEMS, outputs("Other", PAIR, 2 * ITEMS))
    add_places(study(), 1)
    assert study().slots.filter(filled=False).count() == study().judgments_wanted > 2 * ITEMS
    command("close_study", "trial")
    for thing in [*Study.objects.all(), *Corpus.objects.all()]:
        delete(thing)
    assert not any(everything_stored().values())


@contextmanager
def rows_by_transaction():
    """Count the rows that each transaction of this thread's connection changes."""
    connection.ensure_connection()
    database = connection.connection
    rows, counted = [], database.total_changes

    def count_since_last_transaction(execute, *arguments):
        nonlocal counted
        if not database.in_transaction:
            rows.append(database.total_changes - counted)
            counted = database.total_changes
        return execute(*arguments)

    with connection.execute_wrapper(count_since_last_transaction):
        yield rows


# Each operation has what must exist first, and then the operation itself.
OPERATIONS = {
    "import a corpus": (None, import_corpus),
    "import ratings": (None, import_ratings),
    "overwrite outputs": (
        None,
        lambda _: import_outputs("ready", outputs("It's", PAIR, ITEMS + 4), replace=True),
    ),
    "create and launch": (None, lambda _: launched()),
    "resize a draft": (lambda _: draft(items=ITEMS), lambda _: draft(items=ITEMS - 1)),
    "replace a file": (
        lambda _: draft(items=ITEMS),
        lambda _: replace_files(study(), outputs("Other", PAIR, 4)),
    ),
    "extend": (lambda _: launched(4), lambda _: extend_study(study(), ITEMS - 4)),
    "delete ratings": (import_ratings, lambda _: delete(study("elsewhere"))),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_error_or_a_crash_midway_leaves_everything_as_it_was(name, tmp_path):
    prepare, operation = OPERATIONS[name]
    add_outputs(ITEMS)
    if prepare:
        prepare(tmp_path)
    before = everything_stored()

    with before_step(5, fail), pytest.raises(InterruptedMidwayError):
        operation(tmp_path)
    assert everything_stored() == before

    # This crash comes at the very end, when there is most to undo.
    if not ON_POSTGRES:
        with pytest.MonkeyPatch.context() as patch, as_if_killed():
            patch.setattr(journal, "keep", lambda *_: fail())
            with pytest.raises(InterruptedMidwayError):
                operation(tmp_path)
        assert everything_stored() != before
        clear_leftovers()
        assert everything_stored() == before

    operation(tmp_path)
    assert everything_stored() != before


def test_a_launch_after_a_crashed_one_has_each_slot_once():
    add_outputs(ITEMS)
    trial = draft(items=ITEMS)
    with as_if_killed(), before_step(3, fail), pytest.raises(InterruptedMidwayError):
        launch_study(trial)
    assert study().state == "draft"
    launch_study(trial)
    positions = sorted(trial.slots.values_list("position", flat=True))
    assert positions == list(range(trial.judgments_wanted))


def test_two_items_with_one_id_are_refused_though_their_batches_differ():
    turns = (Turn("A", "Hello."), Turn("B", "Hello there."))
    whole = [Dialogue(f"d{n}", turns, "", "test", "all") for n in range(ITEMS)]
    clashing = Dialogue("d3:1", turns, "", "test", "next")
    with pytest.raises(InputError, match='Two test items would have the id "d3:1"'):
        store_dialogues(create_corpus("talk"), [*whole, clashing])


def test_every_batch_of_a_deletion_or_an_update_has_the_same_statement():
    """SQLite's driver keeps each statement that it meets, so different ones would fill memory."""
    add_outputs(ITEMS)
    first = Response.objects.earliest("pk")
    others = Response.objects.exclude(pk=first.pk)
    statements = []

    def note_writes(execute, statement, *arguments):
        if statement.startswith(("UPDATE", "DELETE")):
            statements.append(statement)
        return execute(statement, *arguments)

    with connection.execute_wrapper(note_writes):
        bulk.update(others, text="changed")
        assert set(others.values_list("text", flat=True)) == {"changed"}
        bulk.delete(others)
    assert list(Response.objects.values_list("pk", "text")) == [(first.pk, first.text)]
    assert len(statements) > 4
    assert len(set(statements)) == 2


def test_long_texts_make_a_batch_smaller(monkeypatch):
    monkeypatch.setattr(bulk, "MOST_CHARACTERS", 100)
    rows = [(n, {"turns": ["x" * 30, "y" * 20]}) for n in range(5)]
    assert list(map(len, bulk.bounded_batches(rows))) == [2, 2, 1]


def test_a_reply_counts_with_its_reasoning(monkeypatch):
    monkeypatch.setattr(bulk, "MOST_CHARACTERS", 100)
    given = [Given(Reply("x" * 30, "y" * 20), place="")] * 5
    assert list(map(len, bulk.bounded_batches(given))) == [2, 2, 1]


@pytest.mark.once
def test_a_short_step_at_the_end_of_a_batch_does_not_make_the_next_one_long(monkeypatch):
    """Each row takes a 32nd of the time that a step may, and a batch ends with a few over."""
    clock = SimpleNamespace(now=0, steps=[])

    def write(model, names, rows):
        clock.steps.append(len(rows))
        clock.now += len(rows) * pacing.SECONDS_A_STEP / 32

    monkeypatch.setattr(pacing, "MOST_ROWS", 350)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(pacing, "_usage", pacing._Usage())
    monkeypatch.setattr(sql, "insert_rows", write)
    bulk.insert_rows(Corpus, [], [()] * 1400)
    assert 31 <= max(clock.steps[1:]) <= 32
