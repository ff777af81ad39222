"""Child processes that end when their parent does."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
