"""What a Celery worker does."""

import logging
import threading
from typing import Any

from celery import signals
from django.conf import settings
from django.db import close_old_connections

from evalsite.celery import app
from evalsite.systems import jobs, runner

logger = logging.getLogger(__name__)


@app.task(name=jobs.RUN_JOB_TASK)
def run_job(job_id: int) -> None:
    if not runner.shutting_down.is_set() and (claim := jobs.claim_job(job_id)):
        runner.run_job(claim)
        jobs.keep_jobs_moving()


@signals.worker_ready.connect
def start_watching(**_: Any) -> None:
    threading.Thread(target=_watch_jobs, daemon=True).start()


@signals.worker_shutting_down.connect
def stop_work(**_: Any) -> None:
    runner.shutting_down.set()


def _watch_jobs() -> None:
    # A worker that has just died may have taken announcements with it.
    announce_all = True
    while not runner.shutting_down.is_set():
        try:
            close_old_connections()
            jobs.keep_jobs_moving(announce_all)
            announce_all = False
        except Exception:
            logger.exception("Could not look for waiting jobs")
        runner.shutting_down.wait(settings.JOB_LEASE_SECONDS / 6)
