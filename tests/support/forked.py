"""Run `manage.py` in a process that is forked with the libraries already imported.

The tests run hundreds of commands, most of whose time went on importing. Each is still a process
of its own, which imports our code, and reads its settings, afresh.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys

LIBRARIES = [
    *("bs4", "celery.app.task", "cryptography.fernet", "environ", "filelock", "gunicorn.app.base"),
    *("django.contrib.admin", "django.core.management", "django.db.migrations", "django.test"),
    *("jinja2", "jwt", "kombu.connection", "markdown_it", "pydantic.main", "requests"),
    *("matplotlib.backends.backend_pdf", "matplotlib.figure", "scipy.optimize", "scipy.special"),
    __name__,
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(LIBRARIES)


def _become(command, folder, environment, files):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stdin, stdout, stderr = files
    os.dup2(os.open(stdin, os.O_RDONLY), 0)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


class Forked:
    """Like `subprocess.Popen`, for a Python script whose input and outputs are files."""

    def __init__(self, command, folder, environment, files):
        self.command = command
        self.process = _context.Process(target=_become, args=(command, folder, environment, files))
        self.process.start()
        self.pid = self.process.pid

    def poll(self):
        return self.process.exitcode

    def wait(self, seconds):
        self.process.join(seconds)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.command, seconds)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.process.terminate()

    def kill(self):
        self.process.kill()
