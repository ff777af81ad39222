"""Simulated raters with no time to think, and the processor time that they cost a server."""

import json
import random
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psutil

RATERS, JUDGMENTS_A_TASK = 32, 4
CRITERIA = ("Relevance", "Informativeness")
SECONDS_TO_START = 300

Judge = Callable[[], bool]  # makes one judgment; False once there is nothing left


def pairs(count: int) -> Iterator[dict[str, str]]:
    rng, words = random.Random(0), [f"word{number}" for number in range(5000)]
    for number in range(count):
        sizes = {"document": 100, "context": 12, "a": 12, "b": 12}
        yield {"item": str(number)} | {
            k: " ".join(rng.choices(words, k=n)) for k, n in sizes.items()
        }


class Browser:
    """One connection, kept alive, with cookies. It follows redirects."""

    def __init__(self, port: int) -> None:
        self.http, self.cookies = HTTPConnection("127.0.0.1", port, timeout=120), SimpleCookie()
        self.path = ""

    def ask(self, path: str, form: dict[str, Any] | None = None, data: object = None) -> str:
        body = urlencode(form) if form is not None else None if data is None else json.dumps(data)
        headers = {
            "Cookie": "; ".join(
                f"{key}={morsel.coded_value}" for key, morsel in self.cookies.items()
            ),
            "Content-Type": "application/json" if data else "application/x-www-form-urlencoded",
        }
        self.http.request("GET" if body is None else "POST", path, body and body.encode(), headers)
        response = self.http.getresponse()
        text, self.path = response.read().decode(), path
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        if response.status >= 400:
            raise RuntimeError(f"{path}: {response.status} {text[:300]}")
        return self.ask(response.headers["Location"]) if response.status > 300 else text


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def idle_connection(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port))


@contextmanager
def running(
    command: Sequence[object], port: int, folder: Path, env: dict[str, str]
) -> Iterator[psutil.Process]:
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=env, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while True:
            with suppress(OSError, RuntimeError):
                HTTPConnection("127.0.0.1", port).connect()
                break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((folder / "server.log").read_text()[-2000:])
            time.sleep(0.2)
        yield psutil.Process(server.pid)
    finally:
        server.terminate()
        server.wait()


def _processor_seconds(server: psutil.Process, postgres: bool) -> float:
    processes = [server, *server.children(recursive=True)]
    processes += [
        p for p in psutil.process_iter(["name"]) if postgres and p.info["name"] == "postgres"
    ]
    return float(sum(sum(process.cpu_times()[:4]) for process in processes))


def measure(
    server: psutil.Process,
    join: Callable[[int], Judge],
    seconds: float,
    postgres: bool = False,
    stored: Callable[[], int] | None = None,
) -> dict[str, float]:
    """Have the raters work for some seconds, and return what a judgment cost the server.

    The first raters join, and give one judgment, before the clock starts. `stored` counts the
    judgments, for a server on which not every answer is one.
    """

    def start(number: int) -> Judge:
        (judge := join(number))()
        return judge

    def work(judge: Judge) -> int:
        done = 0
        while time.monotonic() < deadline and judge():
            done += 1
        return done

    time.sleep(min(seconds, 4))  # for whatever starts beside the server
    with ThreadPoolExecutor(RATERS) as pool:
        judges = list(pool.map(start, range(RATERS)))
        stored_before = stored() if stored else 0
        before, started = _processor_seconds(server, postgres), time.monotonic()
        deadline = started + seconds
        done = sum(pool.map(work, judges))
    spent, elapsed = _processor_seconds(server, postgres) - before, time.monotonic() - started
    if stored:
        done = stored() - stored_before
    return {"cpu_ms": 1000 * spent / done, "judgments": done, "judgments_a_second": done / elapsed}
