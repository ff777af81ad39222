"""Carry out a claimed job by running `python -m generation` and following its events.

A process of its own keeps torch out of the worker: CUDA does not survive a fork, its memory comes
back when the job ends, and a job can be stopped at any point.
"""

import json
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.db import transaction

from evalsite.corpora.store import paged, training_records
from evalsite.systems.children import child_module
from evalsite.systems.jobs import Claim, LeaseLostError
from evalsite.systems.models import Job, Response, System
from evalsite.systems.planning import unanswered_items
from evalsite.systems.progress import Pace, TrainingProgress
from generation.corpora.spool import Spool

SECONDS_BETWEEN_RENEWALS = 0.5

Event = dict[str, Any]

shutting_down = threading.Event()


class JobError(Exception):
    """The job can't go on, for the reason given."""


class _ShutdownError(Exception):
    pass


def run_job(claim: Claim) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="evalsite-job-") as scratch:
            work = _train if claim.job.kind == Job.Kind.TRAIN else _decode
            work(_Attempt(claim, Path(scratch)))
    except LeaseLostError:
        pass
    except _ShutdownError:
        claim.hand_back()
    except (JobError, OSError) as error:
        claim.fail(str(error))
    except Exception as error:
        claim.fail(f"{type(error).__name__}: {error}")
        raise
    else:
        claim.finish()


class _Attempt:
    def __init__(self, claim: Claim, scratch: Path) -> None:
        self.claim, self.scratch, self.system = claim, scratch, claim.job.system
        self.progress: dict[str, Any] = {}
        self._renewed_at = time.monotonic()

    def stay_alive(self) -> None:
        if shutting_down.is_set():
            raise _ShutdownError
        if time.monotonic() - self._renewed_at > SECONDS_BETWEEN_RENEWALS:
            self.claim.renew(**self.progress)
            self._renewed_at = time.monotonic()

    def events(self, *arguments: object) -> Generator[Event]:
        config_file = self.scratch / "config.json"
        config_file.write_text(json.dumps(self.system.config))
        lines: queue.Queue[bytes] = queue.Queue()  # b"" ends it
        with (
            (self.scratch / "stderr").open("w+b") as log,
            child_module(
                "generation",
                *arguments,
                f"--config={config_file}",
                f"--folder={self.system.folder}",
                stdout=subprocess.PIPE,
                stderr=log,
            ) as process,
        ):
            threading.Thread(target=_forward, args=(process.stdout, lines), daemon=True).start()
            while True:
                self.stay_alive()
                try:
                    line = lines.get(timeout=SECONDS_BETWEEN_RENEWALS)
                except queue.Empty:
                    continue
                if not line:
                    break
                if line.startswith(b'{"event"') and line.endswith(b"\n"):
                    yield json.loads(line)
            if status := process.wait():
                log.seek(0)
                raise JobError(_cause(status, log.read().decode(errors="replace")))


def _forward(stream: IO[bytes], lines: queue.Queue[bytes]) -> None:
    try:
        for line in stream:
            lines.put(line)
    except ValueError:  # the attempt ended and closed the pipe
        pass
    finally:
        lines.put(b"")


def _cause(status: int, log: str) -> str:
    if status < 0:
        return f"The process was killed by signal {-status}. Is the machine short of memory?"
    return log.strip()[-2000:] or f"The process ended with status {status}."


def _train(attempt: _Attempt) -> None:
    system, corpus_file = attempt.system, attempt.scratch / "corpus.sqlite3"
    with closing(Spool(corpus_file)) as spool:
        for dialogue in training_records(system.corpus):
            spool.add(dialogue)
            attempt.stay_alive()

    progress = TrainingProgress(attempt.claim.job)
    with closing(attempt.events("train", corpus_file)) as events:
        for event in events:
            kind = event.pop("event")
            if kind == "step":
                attempt.progress = progress.after_step(event["step"], event["loss"])
            elif kind == "preparing":
                attempt.progress = {"stage": event["stage"]}
            elif kind == "validated":
                progress.curves["validations"] = event["validations"]
            else:
                with transaction.atomic():
                    attempt.claim.renew(**attempt.progress | {"stage": "", "total": event["steps"]})
                    System.objects.filter(pk=system.pk).update(record=event)


def _decode(attempt: _Attempt) -> None:
    system, total = attempt.system, attempt.claim.job.total
    if not system.training_record:
        raise JobError(f"{system.base or system} has not finished training.")
    item_ids = {}
    prompts_file = attempt.scratch / "prompts.jsonl"
    with prompts_file.open("w", encoding="utf-8") as file:
        for item in paged(unanswered_items(system, total).select_related("dialogue__document")):
            item_ids[item.key] = item.pk
            file.write(json.dumps(asdict(item.prompt())) + "\n")
            attempt.stay_alive()

    done, pace = total - len(item_ids), Pace()
    with closing(attempt.events("decode", prompts_file, "--encoding=utf-8")) as events:
        for event in events:
            done += len(event["responses"])
            with transaction.atomic():
                attempt.claim.renew(done=done, seconds_each=pace.seconds_each(done))
                Response.objects.bulk_create(
                    Response(system=system, item_id=item_ids[key], **reply)
                    for key, reply in event["responses"].items()
                )
