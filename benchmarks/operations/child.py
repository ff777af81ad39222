"""Run a command or some Python in the checkout that is measured, and pause before and after.

The arguments are a socket's descriptor, the code that starts up, and the code that works. The
pauses let the parent tell start-up from work, and read the peak memory before it is gone.
"""

import socket
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO
from typing import Any


def load_command(name: str) -> None:
    """Ask a command for its help, which has it import all that it imports before it begins."""
    with redirect_stdout(StringIO()), suppress(SystemExit):
        run_command([name, "--help"])


def run_command(arguments: list[str]) -> None:
    from evalsite.__main__ import main as evalsite

    sys.argv = ["evalsite", *arguments]
    evalsite()


def main() -> None:
    descriptor, *parts = sys.argv[1:]
    parent = socket.socket(fileno=int(descriptor))
    parent.set_inheritable(False)
    names: dict[str, Any] = {"load_command": load_command, "run_command": run_command}
    for code in parts:
        exec(code, names)
        sys.stdout.flush()
        parent.sendall(b".")
        parent.recv(1)


if __name__ == "__main__":
    main()
