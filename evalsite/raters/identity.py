"""Recognise raters by their ids and browsers.

An id in a link can create a rater, but only the rater's own browser or secret link resumes their
work.

The browser's cookie is set with the first page, before there is a rater. If it were set in the
answer to the consent form, a double click would create the rater and throw away the answer that
carries the cookie.
"""

import hashlib
import re
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from evalsite import sql
from evalsite.formats.csv_writing import could_run_as_formula
from evalsite.raters.models import MAX_ID_LENGTH
from evalsite.tokens import new_token

COOKIE = "evalsite_browser"
COOKIE_LIFETIME = timedelta(days=365)

# What panels and mail merges leave behind when they fail to fill in a link.
_PLACEHOLDER = re.compile(r"[{}]|^%\w+%$|^\[.*\]$|^<\w+>$")


class IdTakenError(Exception):
    """The id belongs to a rater who started in another browser."""


def is_usable_id(external_id: str) -> bool:
    """Tell whether an id is short enough, printable, and not a placeholder left in a link.

    A panel's lists must hold each id exactly, so one that a spreadsheet could run is refused too.
    """
    return (
        len(external_id) <= MAX_ID_LENGTH
        and external_id.isprintable()
        and not _PLACEHOLDER.search(external_id)
        and not could_run_as_formula(external_id)
    )


def browser_of(request: HttpRequest) -> str:
    """Return the hash that identifies the request's browser, or "" if it sent no cookie."""
    cookie = request.COOKIES.get(COOKIE, "")
    return _hashed(cookie) if cookie else ""


def remember_browser(request: HttpRequest, response: HttpResponse) -> str:
    """Set or renew the browser's cookie, and return the hash that identifies the browser."""
    cookie = request.COOKIES.get(COOKIE) or new_token()
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=COOKIE_LIFETIME,
        httponly=True,
        samesite="Lax",
        secure=settings.SESSION_COOKIE_SECURE,
    )
    return _hashed(cookie)


def _hashed(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()


def recognise(pool_id: int, external_id: str, browser: str) -> int | None:
    """Return the primary key of the rater who is back in this browser, or None for a newcomer.

    Without an id, that is whoever last started in this browser. Raises `IdTakenError` if the id
    belongs to a rater who was invited or has started elsewhere, and who hasn't used this browser.
    """
    if not external_id:
        latest = sql.first_row(
            """SELECT rater_id FROM raters_device WHERE cookie_hash = %s
            AND (SELECT pool_id FROM raters_rater WHERE id = rater_id) = %s
            ORDER BY id DESC LIMIT 1""",
            browser,
            pool_id,
        )
        return latest[0] if latest else None
    devices = "SELECT 1 FROM raters_device WHERE rater_id = rater.id"
    found = sql.first_row(
        f"""SELECT id, invitation, EXISTS ({devices}), EXISTS ({devices} AND cookie_hash = %s)
        FROM raters_rater rater WHERE pool_id = %s AND external_id = %s""",
        browser,
        pool_id,
        external_id,
    )
    if found is None:
        return None
    rater_id, invitation, has_started, is_in_this_browser = found
    if is_in_this_browser:
        return int(rater_id)
    if invitation or has_started:
        raise IdTakenError
    return None  # staff named this id, and nobody has used it yet


def enrol(pool_id: int, external_id: str, browser: str, proven: bool = False) -> int:
    """Return the primary key of the rater for an id and a browser, creating them if need be.

    The browser may act as that rater from then on. If the id is `proven`, any browser is accepted.
    Call this in a transaction. The pool stays locked until that ends, so a double click waits.
    """
    sql.execute(
        f"SELECT 1 FROM raters_pool WHERE id = %s {sql.locking('FOR NO KEY UPDATE')}", pool_id
    )
    rater_id = None if proven else recognise(pool_id, external_id, browser)
    if rater_id is None:
        # The update changes nothing. It makes the statement give the id of a rater who exists.
        rater_id = sql.one_value(
            """INSERT INTO raters_rater (pool_id, external_id, blocked, created_at)
            VALUES (%s, %s, %s, %s)
            ON CONFLICT (pool_id, external_id) DO UPDATE SET blocked = raters_rater.blocked
            RETURNING id""",
            pool_id,
            external_id or f"anonymous-{new_token()[:12]}",
            False,
            timezone.now(),
        )
        trust_browser(rater_id, browser)
    return int(rater_id)


def trust_browser(rater_id: int, browser: str) -> None:
    """Let a browser act as the rater from now on."""
    sql.execute(
        "INSERT INTO raters_device (rater_id, cookie_hash) VALUES (%s, %s) ON CONFLICT DO NOTHING",
        rater_id,
        browser,
    )
