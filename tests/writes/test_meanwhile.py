"""Raters and other staff go on while a long change is stored on SQLite."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from types import SimpleNamespace

import pytest
from django.db import connection, transaction

from evalsite.accounts.log.recording import recording
from evalsite.corpora.models import Corpus, Document
from evalsite.corpora.store import create_corpus, get_corpus
from evalsite.formats.errors import InputError
from evalsite.management.base import prepare_database
from evalsite.studies.lifecycle.extending import extend_study
from evalsite.studies.lifecycle.states import close_study, get_study, pause_study
from evalsite.studies.models import Study
from evalsite.systems.jobs.claims_and_retries import retry_and_announce_jobs
from evalsite.writes import journal, pacing, turns
from evalsite.writes.changes import all_or_nothing
from tests.support.interrupting import InterruptedMidwayError, as_if_killed, before_step, fail
from tests.support.raters import ClientRater, do_tasks
from tests.support.studies import add_outputs, launched_study
from tests.support.undoing import draft, everything_stored

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.once]

AMID_THE_SLOTS = 7  # the batch, in an extension of `running` by 20 items


def elsewhere(action):
    """Do something on another connection, as another request would, and return the result."""

    def run():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


@contextmanager
def failing_change():
    """Make a change of the block, and have it fail at its end."""
    with suppress(InterruptedMidwayError), all_or_nothing():
        yield
        fail()


@pytest.fixture
def running():
    study = launched_study(4, judgments_per_task=2)
    add_outputs(24)
    return study


@pytest.mark.parametrize("fails", [False, True])
def test_a_studys_raters_work_on_while_it_is_extended_and_see_none_of_it(running, fails):
    def rate():
        assert running.slots.count() > running.slots.filter(filled=False).count() == 8
        do_tasks(ClientRater(running, "ann"), 2)
        pause_study(Study.objects.get())

    def meanwhile():
        elsewhere(rate)
        if fails:
            fail()

    with before_step(AMID_THE_SLOTS, meanwhile):
        try:
            extend_study(running, 20)
        except InterruptedMidwayError:
            assert fails
    study = Study.objects.get()
    assert (study.state, study.task_count) == ("paused", 4 if fails else 24)
    assert study.slots.filter(filled=False).count() == study.judgments_wanted - 2
    assert [each.planned for each in study.judgments.all()] == [None if fails else 8] * 2


def test_a_study_that_is_closed_during_its_extension_stays_as_it_was(running):
    close = partial(elsewhere, lambda: close_study(Study.objects.get()))
    with before_step(AMID_THE_SLOTS, close), pytest.raises(InputError, match="filled or closed"):
        extend_study(running, 20)
    study = Study.objects.get()
    assert (study.state, study.tasks.count(), study.slots.count()) == ("closed", 4, 8)


@pytest.mark.parametrize("next_comer", [partial(get_study, "trial"), retry_and_announce_jobs])
def test_an_extension_that_crashes_once_it_is_in_effect_is_finished(
    running, monkeypatch, next_comer
):
    with monkeypatch.context() as patch, as_if_killed():
        patch.setattr(journal, "run_rest", fail)
        with pytest.raises(InterruptedMidwayError):
            extend_study(running, 20)
    assert running.slots.filter(filled=False).count() < 48
    next_comer()
    study = Study.objects.get()
    assert study.slots.filter(filled=False).count() == study.judgments_wanted == 48


def test_other_staff_wait_for_what_is_being_changed_and_see_nothing_half_made(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 0)
    add_outputs()
    draft()

    def look():
        assert [each.name for each in turns.without_unfinished(Corpus.objects.all())] == ["ready"]
        assert get_corpus("ready")
        for action in (partial(get_study, "trial"), partial(draft, slug="second")):
            with pytest.raises(InputError, match="still being stored"):
                action()

    with all_or_nothing():
        create_corpus("new")
        draft(items=2)
        elsewhere(look)
    assert elsewhere(lambda: get_study("trial").task_count) == 2


@pytest.mark.parametrize("door", ["page", "command"])
def test_whoever_comes_after_a_crash_finds_nothing_of_the_change(door, admin_client):
    with as_if_killed(), before_step(4, fail), pytest.raises(InterruptedMidwayError):
        add_outputs(24)
    assert Corpus.objects.exists()
    if door == "command":
        prepare_database()
    else:
        assert admin_client.get("/corpora/").status_code == 200
    assert not any(everything_stored().values())


def test_undoing_gives_back_any_text_and_drops_what_others_built_on_the_change():
    corpus = create_corpus("old")
    texts = ["it's; -- %s ?", "before\x00after", "", "🙂 日本語\r\n", "1e5"]
    Document.objects.bulk_create(Document(corpus=corpus, text=text) for text in texts * 2)
    before = everything_stored()
    with failing_change():
        corpus.documents.filter(pk__in=corpus.documents.order_by("pk")[:5]).update(text="x")
        corpus.delete()
        new = create_corpus("new")
        elsewhere(lambda: new.documents.create(text="Someone else's"))
    assert everything_stored() == before


def test_a_part_that_fails_is_undone_alone_and_callbacks_wait_for_the_whole():
    called = []
    with all_or_nothing():
        create_corpus("kept")
        transaction.on_commit(partial(called.append, "kept"))
        with failing_change():
            create_corpus("undone")
            transaction.on_commit(partial(called.append, "undone"))
        assert called == []
    assert called == [corpus.name for corpus in Corpus.objects.all()] == ["kept"]

    with recording() as log, failing_change():
        create_corpus("undone")
    assert not log.has_changed


def test_a_writer_leaves_gaps_longer_than_a_waiting_rater_sleeps(monkeypatch):
    monkeypatch.undo()
    clock = SimpleNamespace(now=1e9, gaps=[])

    def sleep(seconds):
        clock.gaps.append(seconds)
        clock.now += seconds

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(pacing, "_usage", pacing._Usage())
    for _ in range(13):
        with pacing.paced():
            clock.now += 0.06
    assert len(clock.gaps) == 3
    assert min(clock.gaps) > 0.1
