"""Render a launched study's Markdown ahead of its raters, and keep the result with the study.

This happens beside whatever launched the study, in short transactions, so that it holds nobody up.
A page renders any text that isn't ready, which costs more and looks the same.
"""

import logging
import threading
from collections.abc import Iterator
from functools import partial

from django.db import DatabaseError, connection, transaction
from tqdm import tqdm

from evalsite.corpora.store import batches, paged
from evalsite.studies.models import Rendering, Study
from evalsite.studies.models.tasks import Scene
from evalsite.studies.tasks.showing.display import Display, ShownText
from evalsite.writes import bulk

TEXTS_AT_ONCE = 200  # few, so that the first are ready soon

logger = logging.getLogger(__name__)
_under_way: list[threading.Thread] = []


def start_rendering(study: Study) -> None:
    """Start rendering once the caller's change, which made the tasks, is committed."""
    if study.rendered:
        transaction.on_commit(partial(_start, study.pk))


def wait_for_rendering() -> None:
    """Wait until all rendering is done. A command calls this before it exits."""
    while _under_way:
        _under_way.pop().join()


def store_renderings(study: Study) -> None:
    """Render and store each of the study's texts that has no rendering yet."""
    for batch in batches(_new_texts(study), TEXTS_AT_ONCE):
        rows = [Rendering(study=study, digest=text.digest, html=text.render()) for text in batch]
        bulk.insert(rows, ignore_conflicts=True)


def _start(study_id: int) -> None:
    def work() -> None:
        try:
            store_renderings(Study.objects.get(pk=study_id))
        except (DatabaseError, Study.DoesNotExist) as error:  # it may have been deleted
            logger.warning("Study %d will be rendered page by page: %s", study_id, error)
        finally:
            connection.close()

    _under_way[:] = [thread for thread in _under_way if thread.is_alive()]
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    _under_way.append(thread)


def _new_texts(study: Study) -> Iterator[ShownText]:
    known = set(study.renderings.values_list("digest", flat=True))
    for check in study.checks.all():
        yield from _unknown(_texts(study, check, check.response_a, check.response_b), known)
    tasks = paged(study.tasks.select_related("item"))
    for task in tqdm(tasks, "Rendering", study.task_count, False, unit=" tasks", disable=None):
        yield from _unknown(_texts(study, task.item, task.response_a, task.response_b), known)


def _texts(study: Study, scene: Scene, *responses: str | None) -> list[ShownText]:
    """List the texts that a page of this task would show, by asking a `Display` for each."""
    display = Display.of(study)
    display.prompt(scene.snippet)
    display.context([*scene.earlier, *scene.turns])
    for response in filter(None, responses):
        display.response(response)
    return display.unfetched


def _unknown(texts: list[ShownText], known: set[str]) -> Iterator[ShownText]:
    for text in texts:
        if text.digest not in known:
            known.add(text.digest)
            yield text
