"""Measure one operation at a time, each on a site that no other has changed."""

import shutil
from contextlib import ExitStack

import psutil
import requests

from benchmarks.operations.browser import Browser
from benchmarks.operations.bystander import rater_at_work
from benchmarks.operations.doors import OverUploadLimitError, Setting
from benchmarks.operations.meter import Cost, Limits, OperationError
from benchmarks.operations.operation import Operation
from benchmarks.operations.server import Server
from benchmarks.operations.set_up import SetUp
from benchmarks.operations.sites import Site
from benchmarks.operations.workloads import Workload

_CHEAP_PAGE = "/projects/"


class Bench:
    """Keeps its copy of a site, and its server, for as long as operations store nothing there."""

    def __init__(self, set_up: SetUp, limits: Limits) -> None:
        self._set_up = set_up
        self._limits = limits
        self._original: Site | None = None
        self._copy: Site | None = None
        self._server: Server | None = None

    def prepare(self, operation: Operation, workload: Workload) -> None:
        """Do the set-up that an operation needs, and no more."""
        self._set_up.site(operation.stage, workload)
        self._set_up.folder_with(operation.files, workload)

    def measure(self, operation: Operation, workload: Workload) -> Cost:
        """Return what an operation cost or, in the same form, why it failed."""
        try:
            return self._measure(operation, workload)
        except OverUploadLimitError as reason:
            cost = Cost(skipped=str(reason))
        except (OperationError, requests.RequestException, psutil.Error) as error:
            cost = Cost(failure=str(error))
        self.clear()
        return cost

    def clear(self) -> None:
        self._stop_server()
        if self._copy:
            self._copy.remove()
        self._original = self._copy = None

    def _measure(self, operation: Operation, workload: Workload) -> Cost:
        cost = Cost()
        with ExitStack() as stack:
            folder = self._set_up.folder_with(operation.files, workload)
            stack.callback(shutil.rmtree, folder)
            site = self._copy_of(self._set_up.site(operation.stage, workload))
            setting = Setting(site, workload, folder, self._limits)
            if operation.needs_server:
                setting.server = self._fresh_server(site)
                browser = Browser(setting.server.address, site.credential("session"))
                setting.browser = stack.enter_context(browser)
                setting.ask(Cost(), "GET", _CHEAP_PAGE)  # It connects to the database.
            untouched = site.fingerprint()
            for call in operation.after:
                call.call(setting, Cost())
            if setting.server and setting.browser and operation.after:
                setting.browser.http.close()
                setting.server.renew()
            with ExitStack() as others:
                if operation.beside_rater:
                    others.enter_context(rater_at_work(setting, cost))
                output = operation.call.call(setting, cost)
            operation.evidence.check(output, workload, folder)
            cost.output_bytes = output.size
        if site.fingerprint() != untouched:
            self.clear()
        return cost

    def _copy_of(self, original: Site) -> Site:
        if self._copy is None or original is not self._original:
            self.clear()
            self._copy = original.copy_to(self._set_up.scratch / "home")
            self._original = original
        return self._copy

    def _fresh_server(self, site: Site) -> Server:
        if self._server:
            self._server.renew()
        else:
            self._server = Server(site)
        return self._server

    def _stop_server(self) -> None:
        if self._server:
            self._server.stop()
        self._server = None
