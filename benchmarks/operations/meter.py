"""Measure the time and memory of a tree of processes, and end it if it passes a limit.

Peak memory comes from /proc, so this needs Linux.
"""

import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

SECONDS_BETWEEN_LOOKS = 0.1
# A server's process did some of the work if it had this much CPU, or its peak rose this much.
WORKING_SHARE = 0.1
WORKING_CPU_SECONDS = 0.5
WORKING_MEGABYTES = 20


class OperationError(Exception):
    """An operation failed, passed a limit, or didn't do its work. The message says which."""


class Limits(NamedTuple):
    seconds: float
    megabytes: float


@dataclass
class Cost:
    """What one operation cost. The figures that don't apply to it stay None."""

    seconds: float | None = None
    cpu_seconds: float | None = None
    megabytes: float | None = None
    start_up_seconds: float | None = None
    again_seconds: float | None = None
    progress_pages: int | None = None
    longest_wait_seconds: float | None = None
    output_bytes: int | None = None
    failure: str = ""
    skipped: str = ""


class _Reading(NamedTuple):
    own_cpu: float = 0
    cpu_with_ended_children: float = 0
    megabytes: float = 0
    peak_megabytes: float = 0


def family(root: psutil.Process) -> list[psutil.Process]:
    """Return a process and all its descendants, or nothing if it has ended."""
    try:
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def end_family(root: psutil.Process) -> None:
    for process in family(root):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def cpu_seconds(root: psutil.Process) -> float:
    return _total_cpu(_read_family(root))


@contextmanager
def metered(
    root: psutil.Process, limits: Limits, cost: Cost, web_processes: Collection[int] = ()
) -> Iterator[None]:
    """Note in `cost` what processes spend during the block. A server names its web processes.

    If they pass a limit they are killed. That breaks whatever the block is waiting for, and the
    error which it then raises is replaced by one that names the limit.
    """
    first = _read_family(root)
    latest, is_over, passed = dict(first), threading.Event(), []
    started = time.perf_counter()

    def watch() -> None:
        while not is_over.wait(SECONDS_BETWEEN_LOOKS):
            latest.update(now := _read_family(root))
            if time.perf_counter() - started > limits.seconds:
                passed.append(f"over the time limit of {limits.seconds:g} s")
            if sum(reading.megabytes for reading in now.values()) > limits.megabytes:
                passed.append(f"over the memory cap of {limits.megabytes:g} MB")
            if passed:
                end_family(root)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception:
        if not passed:
            raise
    finally:
        cost.seconds = time.perf_counter() - started
        is_over.set()
        watcher.join()
    if passed:
        raise OperationError(passed[0])
    latest.update(last := _read_family(root))
    if not last:
        raise OperationError("its process ended unexpectedly")
    cost.cpu_seconds = _total_cpu(last) - _total_cpu(first)
    cost.megabytes = _working_peak(first, latest, web_processes)


def _read_family(root: psutil.Process) -> dict[int, _Reading]:
    readings = {}
    for process in family(root):
        with suppress(psutil.NoSuchProcess, OSError, KeyError):  # It may end at any moment.
            status = Path(f"/proc/{process.pid}/status").read_text()
            kilobytes = {key: int(size) for key, size in re.findall(r"(Vm\w+):\s+(\d+)", status)}
            times = process.cpu_times()
            readings[process.pid] = _Reading(
                sum(times[:2]), sum(times[:4]), kilobytes["VmRSS"] / 1024, kilobytes["VmHWM"] / 1024
            )
    return readings


def _total_cpu(readings: dict[int, _Reading]) -> float:
    return sum(reading.cpu_with_ended_children for reading in readings.values())


def _working_peak(
    first: dict[int, _Reading], last: dict[int, _Reading], web_processes: Collection[int]
) -> float:
    """Add up the peaks of the processes, leaving out those of a server that only stood by."""
    spent = {pid: last[pid].own_cpu - first[pid].own_cpu for pid in first}
    rise = {pid: last[pid].peak_megabytes - first[pid].peak_megabytes for pid in first}
    standing_by = set()
    if web_processes:
        of_new_processes = sum(last[pid].own_cpu for pid in last.keys() - first.keys())
        enough = max(WORKING_SHARE * (sum(spent.values()) + of_new_processes), WORKING_CPU_SECONDS)
        standing_by = {p for p in first if spent[p] < enough and rise[p] < WORKING_MEGABYTES}
        answering = max(web_processes, key=lambda pid: (spent.get(pid, 0), rise.get(pid, 0)))
        standing_by.discard(answering)
    return sum(last[pid].peak_megabytes for pid in last.keys() - standing_by)
