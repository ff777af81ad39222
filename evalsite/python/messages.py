"""Requests to the JSON API and their replies, in one form for a local and a remote site."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evalsite.formats.errors import InputError
from evalsite.python.errors import SiteError, describe_invalid_values


@dataclass(frozen=True)
class Request:
    method: str
    route: str  # under /api/
    query: str = ""
    body: bytes = b""
    content_type: str = "application/json"
    save_as: Path | None = None  # for a successful reply that may be too large to hold

    def receive(self, status: int, parts: Iterable[bytes], summary: str) -> "Reply":
        """Return the reply whose body comes in these parts. A body that is saved is left out."""
        if status != 200 or self.save_as is None:
            return Reply(status, b"".join(parts), summary)
        with self.save_as.open("wb") as file:
            file.writelines(parts)
        return Reply(status, b"", summary)


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    summary: str = ""  # what an export left out

    def checked_body(self) -> bytes:
        """Return the body of a successful reply, or raise the error that the site gave."""
        if self.status == 200:
            return self.body
        if self.status == 401:
            raise InputError("The site doesn't accept the token. Make one on its API page.")
        if self.status == 413:
            raise InputError(
                "The site refused a request of this size. Either it is over the limit for "
                "uploads, or the site doesn't accept the token."
            )
        if self.status in (400, 403, 404, 422) and (cause := self._cause()):
            raise InputError(cause)
        raise SiteError(
            f"The site answered with status {self.status}. Check its address, and then its log."
        )

    def _cause(self) -> str:
        """Read the cause of a refusal. It is empty if something other than a route answered."""
        try:
            detail = json.loads(self.body)["detail"]
            return detail if isinstance(detail, str) else describe_invalid_values(detail)
        except (ValueError, LookupError, TypeError):
            return ""
