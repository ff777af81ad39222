"""The two ways in which a request reaches a site's routes."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import requests

from evalsite.api.replies import SUMMARY_HEADER
from evalsite.formats.errors import InputError
from evalsite.python.errors import SiteError
from evalsite.python.messages import Reply, Request
from evalsite.python.process import ChildProcess

SECONDS_TO_CONNECT = 15
SECONDS_TO_ANSWER = 600
BYTES_AT_ONCE = 2**16


def default_home() -> Path:
    """Return the folder of the site that the commands would use."""
    return Path(os.environ.get("EVALSITE_HOME") or "~/.evalsite").expanduser().resolve()


class LocalConnection:
    """Hands requests to the routes in a child process, so no server has to be running."""

    def __init__(self, home: Path) -> None:
        self.location = str(home)
        self._child = ChildProcess(home)

    def send(self, request: Request) -> Reply:
        reply: Reply = self._child.call("answer", request)
        return reply

    def close(self) -> None:
        self._child.stop()


class RemoteConnection:
    """Sends requests over HTTP. The token goes to the given address and nowhere else."""

    def __init__(self, address: str, token: str) -> None:
        if not re.fullmatch(r"https?://[^/?#@\s]+/?", address, re.IGNORECASE):
            raise InputError("A site's address must look like https://rate.example.org")
        if not token.strip():
            raise InputError("A remote site needs a token. Pass token=, or set EVALSITE_TOKEN.")
        # The HTTP library would quote a malformed token in its own error.
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise InputError("The token holds a space or another character that no token has.")
        self.location = address.rstrip("/")
        self._token = token.strip()
        self._session = requests.Session()

    def send(self, request: Request) -> Reply:
        try:
            with self._session.request(
                request.method,
                f"{self.location}/api/{request.route}",
                params=request.query,
                data=request.body,
                headers={"Content-Type": request.content_type},
                auth=self._sign,  # a plain header would give way to an entry in ~/.netrc
                allow_redirects=False,
                timeout=(SECONDS_TO_CONNECT, SECONDS_TO_ANSWER),
                stream=True,
            ) as response:
                self._refuse_redirect(response)
                parts = response.iter_content(BYTES_AT_ONCE)
                summary = response.headers.get(SUMMARY_HEADER, "")
                return request.receive(response.status_code, parts, summary)
        except requests.RequestException as error:
            raise SiteError(f"{self.location} didn't answer: {error}") from None

    def _refuse_redirect(self, response: requests.Response) -> None:
        if response.is_redirect:
            target = urlsplit(response.headers["Location"])._replace(query="").geturl()
            raise InputError(
                f"{self.location} redirects to {target}, and the token was not sent there. "
                "If the site has moved, use its new address."
            )

    def close(self) -> None:
        self._session.close()

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request
