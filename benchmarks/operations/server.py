"""Run `serve` on a scratch site, with its default settings."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import requests

from benchmarks.operations.browser import Browser
from benchmarks.operations.meter import OperationError, cpu_seconds, end_family
from benchmarks.operations.sites import Site, last_line
from benchmarks.rating.load import free_port

SECONDS_TO_START = 120
QUIET_SECONDS = 0.25
QUIET_CPU_SECONDS = 0.025


class Server:
    """A server that is ready and idle: its workers have finished starting too."""

    def __init__(self, site: Site) -> None:
        bind = f"127.0.0.1:{free_port()}"
        self.address = f"http://{bind}"
        self._log = site.home / "server.log"
        with self._log.open("wb") as log:
            self.process = psutil.Popen(
                [sys.executable, "-m", "evalsite", "serve", f"--bind={bind}"],
                cwd=site.home,
                env=site.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop()
            raise

    def web_processes(self) -> list[psutil.Process]:
        """Return the forks that answer requests. The workers have command lines of their own."""
        own_command = self.process.cmdline()
        return [child for child in self.process.children() if child.cmdline() == own_command]

    def renew(self) -> None:
        """Have the server fork new web processes, which have no peak and remember nothing.

        That takes a fraction of the time that starting a server does.
        """
        old = self.web_processes()
        for process in old:
            process.terminate()
        psutil.wait_procs(old, SECONDS_TO_START)
        self._wait_until_ready()

    def stop(self) -> None:
        end_family(self.process)
        self.process.wait()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while not (self._answers() and self._is_idle()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise OperationError(f"the server didn't start: {last_line(self._log)}")

    def _answers(self) -> bool:
        with suppress(requests.RequestException, OperationError), Browser(self.address) as browser:
            browser.ask("GET", "/healthz", timeout=SECONDS_TO_START)
            return True
        time.sleep(QUIET_SECONDS)
        return False

    def _is_idle(self) -> bool:
        before = cpu_seconds(self.process)
        time.sleep(QUIET_SECONDS)
        return cpu_seconds(self.process) - before < QUIET_CPU_SECONDS
