"""Open pages and send their forms, as a browser without scripts would."""

import html
import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup, Tag

from benchmarks.operations.evidence import CHUNK_BYTES, Output
from benchmarks.operations.meter import OperationError

SECONDS_BETWEEN_RELOADS = 0.2
_LINK_OF_A_PART_TO_COME = re.compile(r'role="status"><progress.*?<a href="([^"]*)"')


class FilledForm(NamedTuple):
    address: str
    fields: list[tuple[str, str]]


class Browser:
    """A visitor with cookies, who follows redirects and sits through pages of progress."""

    def __init__(self, address: str, session: str = "") -> None:
        self.http = requests.Session()
        self.http.trust_env = False  # no proxies
        if session:
            self.http.cookies.set("sessionid", session)
        self.address = address
        self.page = Output("", 0)
        self.progress_pages = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def ask(self, method: str, path: str, **options: Any) -> Output:
        """Send a request, and return the page or file at which it ends."""
        address = urljoin(self.address, path)
        while True:
            with self.http.request(method, address, stream=True, **options) as reply:
                self.address, self.page = reply.url, Output.of(reply.iter_content(CHUNK_BYTES))
            if not reply.ok:
                raise OperationError(f"status {reply.status_code}: {self.page.complaint()}")
            if (later := self._where_to_look_again()) is None:
                return self.page
            self.progress_pages += 1
            time.sleep(SECONDS_BETWEEN_RELOADS)
            method, address, options = "GET", urljoin(reply.url, later), {}

    def fill_form(self, selector: str, changes: Mapping[str, str]) -> FilledForm:
        """Take the current page's form that a CSS selector picks, and change some fields."""
        form = BeautifulSoup(self.page.text, "lxml").select_one(selector)
        if form is None:
            raise OperationError(f"the page has no {selector}: {self.page.complaint()}")
        kept = [(name, value) for name, value in _fields(form) if name not in changes]
        return FilledForm(str(form.get("action", "")), [*kept, *changes.items()])

    def _where_to_look_again(self) -> str | None:
        """Return the address that a page of progress gives, or None for any other reply."""
        link = _LINK_OF_A_PART_TO_COME.search(self.page.text)
        return html.unescape(link[1]) if link else None


def _fields(form: Tag) -> list[tuple[str, str]]:
    """List what a browser would send for a form that nobody has touched."""
    fields = []
    for field in form.select(":is(input, select, textarea)[name]:not([disabled])"):
        if field.name == "textarea":
            values = [field.get_text().removeprefix("\n")]
        elif field.name == "select":
            first = [] if field.has_attr("multiple") else field.select("option", limit=1)
            values = [str(each["value"]) for each in field.select("option[selected]") or first]
        elif field.get("type") in ("checkbox", "radio"):
            values = [str(field.get("value", "on"))] if field.has_attr("checked") else []
        else:
            values = [] if field.get("type") == "file" else [str(field.get("value", ""))]
        fields += [(str(field["name"]), value) for value in values]
    return fields
