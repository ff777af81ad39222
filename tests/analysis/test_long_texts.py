"""A study's texts are read a few at a time, and only where needed. The raters are simulated."""

import io
import tracemalloc

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalsite.analysis import preference_pairs, raw_export, stored_texts, study_texts
from evalsite.analysis.exporting import export_study
from evalsite.analysis.from_study import load_study
from evalsite.analysis.keeping.work import Work
from evalsite.formats.errors import InputError
from evalsite.reports import bundle, writers
from evalsite.stats.intervals import Method
from tests.support.judged_studies import judge, launch
from tests.support.studies import add_outputs

pytestmark = pytest.mark.django_db

ITEMS, LONG = 30, 100_000


class Nowhere:
    def write(self, text):
        pass


@pytest.fixture
def study(monkeypatch):
    for module in (preference_pairs, raw_export, stored_texts):
        monkeypatch.setattr(module, "TEXTS_AT_ONCE", 2)
    add_outputs(ITEMS)
    return judge(launch(items=ITEMS, judgments_per_task=1), "a")


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_no_result_or_export_holds_more_than_a_few_texts(study):
    study.tasks.update(response_a="a" * LONG, response_b="b" * LONG)
    study.shown_items.update(snippet="c" * LONG)
    all_texts = 3 * ITEMS * LONG
    assert peak_bytes(lambda: load_study(study).analyse(Method(replicates=0))) < all_texts / 2
    for form in ("csv", "jsonl", "dpo"):
        assert peak_bytes(lambda: export_study(Nowhere(), study, form)) < all_texts / 2  # noqa: B023


def test_the_drill_down_reads_only_the_texts_that_it_shows(study, admin_client, monkeypatch):
    read, reader = set(), study_texts._read_tasks
    monkeypatch.setattr(study_texts, "_read_tasks", lambda ids: read.update(ids) or reader(ids))
    admin_client.get("/studies/trial/raters/")
    page = admin_client.get("/studies/trial/tasks/").context["page"]
    assert page.paginator.count == ITEMS
    shown = study.tasks.filter(item__key__in=[task.item for task in page])
    assert read == {task.pk for task in shown}
    assert len(read) == 25


def test_a_text_that_is_erased_midway_ends_an_export_that_has_printed_nothing(study, monkeypatch):
    reader = study_texts._read_tasks
    last = study.judgments.latest("pk").assignment.task_id

    def erasing(ids):
        study.tasks.filter(pk=last).update(response_a=None)
        return reader(ids)

    monkeypatch.setattr(study_texts, "_read_tasks", erasing)
    output = io.StringIO()
    with pytest.raises(CommandError, match="erased while they were being read"):
        call_command("export_study", "trial", "--format=jsonl", stdout=output)
    assert not output.getvalue()


def test_a_report_that_fails_midway_leaves_no_file(tmp_path):
    def fail(file):
        file.write(b"item,rater\n")
        raise InputError("No more.")

    with pytest.raises(InputError):
        bundle.write_folder(tmp_path / "out", [("report.html", b"whole"), ("judgments.csv", fail)])
    assert not list(tmp_path.iterdir())


@pytest.mark.django_db(transaction=True)
def test_a_download_takes_no_write_lock_and_is_whole_before_it_is_sent(admin_client):
    add_outputs(4)
    study = judge(launch(items=4), "a")
    with CaptureQueriesContext(connection) as queries:
        Work(writers.export, [study], {"form": "jsonl"}).as_file()[0].close()
    reads = ("SELECT", "DECLARE")  # PostgreSQL declares a cursor to give rows a few at a time.
    others = [each["sql"] for each in queries if not each["sql"].lstrip().startswith(reads)]
    assert others[0].endswith(("DEFERRED", "READ ONLY"))
    assert others[1:] == ["ROLLBACK"]

    download = admin_client.get("/studies/trial/judgments.jsonl")
    with CaptureQueriesContext(connection) as queries:
        assert int(download["Content-Length"]) == len(download.getvalue()) > 0
    assert not queries
