"""The four ways in which users call an operation: a command, a page, the JSON API and Python."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

from benchmarks.operations.browser import Browser
from benchmarks.operations.evidence import Output
from benchmarks.operations.meter import Cost, Limits, metered
from benchmarks.operations.server import Server
from benchmarks.operations.sites import Site, command_code
from benchmarks.operations.workloads import Workload

MOST_UPLOAD_BYTES = 256 * 2**20  # as docs/importing.md states it
REPEATS = 3


class OverUploadLimitError(Exception):
    """The site takes no upload of this size, so there is nothing to measure."""


@dataclass
class Setting:
    """All that an operation is run with. Only those over HTTP get a server and a browser."""

    site: Site
    workload: Workload
    folder: Path
    limits: Limits
    server: Server | None = None
    browser: Browser | None = None

    def ask(self, cost: Cost, method: str, path: str, **options: Any) -> Output:
        """Send a request, and note what the server spent on it."""
        assert self.server
        assert self.browser
        self.browser.progress_pages = 0
        web_processes = [process.pid for process in self.server.web_processes()]
        with metered(self.server.process, self.limits, cost, web_processes):
            output = self.browser.ask(method, path, **options)
        cost.progress_pages = self.browser.progress_pages
        return output

    @contextmanager
    def upload(self, name: str) -> Iterator[dict[str, Any] | None]:
        """Give the `files` of a request, which are None if there is no name."""
        if not name:
            yield None
            return
        if (self.folder / name).stat().st_size > MOST_UPLOAD_BYTES:
            raise OverUploadLimitError(f"over the limit of {MOST_UPLOAD_BYTES >> 20} MB an upload")
        with (self.folder / name).open("rb") as file:
            yield {"file": (name, file)}


@dataclass(frozen=True)
class Command:
    line: str

    door: ClassVar = "command"

    def call(self, setting: Setting, cost: Cost) -> Output:
        code = command_code(setting.workload.fill_in(self.line).split())
        return Output.of_file(setting.site.run(*code, setting.folder, setting.limits, cost))


@dataclass(frozen=True)
class Python:
    """An expression, whose value is printed. `given` is run first, and counts as start-up."""

    expression: str
    given: str = "site = evalsite.Site(); site.studies()"  # The first call starts the child.

    door: ClassVar = "python"

    def call(self, setting: Setting, cost: Cost) -> Output:
        start_up = f"import evalsite, pandas; {self.given}"
        work = f"print({setting.workload.fill_in(self.expression)})"
        return Output.of_file(
            setting.site.run(start_up, work, setting.folder, setting.limits, cost)
        )


@dataclass(frozen=True)
class Page:
    """A page or a download. With `again` it is also timed when nothing has changed."""

    path: str
    again: bool = False

    door: ClassVar = "page"

    def call(self, setting: Setting, cost: Cost) -> Output:
        output = setting.ask(cost, "GET", self.path)
        if self.again:
            assert setting.browser
            repeats = [Cost() for _ in range(REPEATS)]
            for repeat in repeats:
                setting.browser.http.close()  # A later visit may reach any of the web processes.
                output = setting.ask(repeat, "GET", self.path)
            cost.again_seconds = median(repeat.seconds or 0 for repeat in repeats)
        return output


@dataclass(frozen=True)
class Form:
    """The form that a CSS selector picks on a page, which is the current one if `path` is empty.

    It is timed from the press of its button until the page that it leads to has arrived.
    """

    path: str
    selector: str
    changes: Mapping[str, str] = field(default_factory=dict)
    file: str = ""

    door: ClassVar = "page"

    def call(self, setting: Setting, cost: Cost) -> Output:
        assert setting.browser
        if self.path:
            setting.ask(Cost(), "GET", self.path)
        changes = {name: setting.workload.fill_in(text) for name, text in self.changes.items()}
        form = setting.browser.fill_form(self.selector, changes)
        with setting.upload(self.file) as files:
            return setting.ask(cost, "POST", form.address, data=form.fields, files=files)


@dataclass(frozen=True)
class Api:
    """A route as the manual writes it, such as "GET studies". `body` is sent as JSON."""

    route: str
    body: Mapping[str, object] | None = None
    file: str = ""

    door: ClassVar = "api"

    def call(self, setting: Setting, cost: Cost) -> Output:
        method, path = self.route.split()
        headers = {"Authorization": f"Bearer {setting.site.credential('token')}"}
        body = self.body and {
            key: setting.workload.fill_in(value) if isinstance(value, str) else value
            for key, value in self.body.items()
        }
        with setting.upload(self.file) as files:
            return setting.ask(
                cost, method, f"/api/{path}", headers=headers, json=body, files=files
            )


Call = Command | Python | Page | Form | Api
