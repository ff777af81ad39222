"""Child processes that end when their parent does."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import generation

SECONDS_TO_STOP = 10


@contextmanager
def child_module(
    module: str, *arguments: object, stdout: IO[bytes] | int, stderr: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m module`, which watches its standard input for the end of this process."""
    # -P and PYTHONPATH: our own packages, not a folder of the same name where the user stands.
    packages = str(Path(generation.__file__).parent.parent)
    search_path = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments), "--exit-with-parent"],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env={**os.environ, "PYTHONPATH": search_path},
        start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops it in order
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()


def forward_lines(process: subprocess.Popen[bytes]) -> queue.Queue[bytes]:
    """Its whole lines of events, for reading with a time limit. An empty one ends them."""
    lines: queue.Queue[bytes] = queue.Queue()

    def forward() -> None:
        with suppress(ValueError):  # the reader has gone, and closed the pipe
            for line in process.stdout or ():
                if line.startswith(b'{"event"') and line.endswith(b"\n"):
                    lines.put(line)
        lines.put(b"")

    threading.Thread(target=forward, daemon=True).start()
    return lines


def cause_of_exit(status: int, log: IO[bytes]) -> str:
    if status < 0:
        return f"The process was killed by signal {-status}. Is the machine short of memory?"
    log.seek(0)
    said = log.read().decode(errors="replace").replace("\x00", "").strip()
    return said[-2000:] or f"The process ended with status {status}."
