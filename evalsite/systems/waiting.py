"""See jobs through from a terminal, with progress bars on standard error."""

import subprocess
import sys
import time
from collections.abc import Sequence

from kombu.exceptions import OperationalError
from tqdm import tqdm

from evalsite.systems.jobs import keep_jobs_moving
from evalsite.systems.models import Job
from evalsite.systems.worker import embedded_worker, worker_log
from generation.errors import InputError

POLL_SECONDS = 0.25
SECONDS_BEFORE_HINT = 10


def wait_for(jobs: Sequence[Job]) -> None:
    if not jobs:
        return
    with embedded_worker() as worker:
        try:
            for job in jobs:
                _follow(job, worker)
        except OperationalError as error:
            raise InputError(
                f"The broker in CELERY_BROKER_URL can't be reached: {error}"
            ) from error


def _follow(job: Job, worker: subprocess.Popen[bytes] | None) -> None:
    label, hint_at = str(job), time.monotonic() + SECONDS_BEFORE_HINT
    with tqdm(
        desc=label,
        total=job.total,
        initial=job.done,
        unit="step" if job.kind == Job.Kind.TRAIN else "item",
        mininterval=POLL_SECONDS if sys.stderr.isatty() else 15,
        maxinterval=60,
    ) as bar:
        while job.state in Job.ACTIVE:
            keep_jobs_moving()
            time.sleep(POLL_SECONDS)
            try:
                job.refresh_from_db()
            except Job.DoesNotExist:
                raise InputError(f"The job to {label} was replaced by another command.") from None
            if job.loss is not None:
                bar.set_postfix(loss=f"{job.loss:.2f}", refresh=False)
            bar.update(job.done - bar.n)
            if worker and worker.poll() is not None:
                raise InputError(f"The worker stopped; see {worker_log()}. Run again to resume.")
            if not worker and job.state == Job.State.QUEUED and time.monotonic() > hint_at:
                bar.write("Waiting for a free worker. To start one: evalsite worker", sys.stderr)
                hint_at = float("inf")
    if job.state == Job.State.FAILED:
        raise InputError(f"The job to {label} failed: {job.error}")
