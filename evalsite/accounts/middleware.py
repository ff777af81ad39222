"""Middleware that limits the size of requests and sets the content security policy."""

from collections.abc import Callable
from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from evalsite.accounts.api_tokens import token_owner

MAX_UPLOAD_BYTES = 256 * 2**20
MAX_STRANGER_BYTES = 128 * 2**10

RATERS_PATHS = ("/rate/", "/join/", "/resume/")  # how the addresses of their pages begin

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Handler = Callable[[HttpRequest], HttpResponseBase]


def guard(handle: Handler) -> Handler:
    """Refuse a large body before any of it is read, and set the content security policy."""

    def guarded(request: HttpRequest) -> HttpResponseBase:
        stated_length = request.META.get("CONTENT_LENGTH") or ""
        length = int(stated_length) if stated_length.isdecimal() else 0
        response: HttpResponseBase
        if length > MAX_UPLOAD_BYTES:
            response = _too_large(f"An upload may be at most {MAX_UPLOAD_BYTES >> 20} MB.")
        elif length > MAX_STRANGER_BYTES and not _is_staff(request):
            response = _too_large(f"Sign in to send more than {MAX_STRANGER_BYTES >> 10} KB.")
        else:
            response = handle(request)
        if not settings.DEBUG:  # Django's debug pages have inline styles
            response.headers["Content-Security-Policy"] = POLICY
        return response

    return guarded


def _too_large(message: str) -> HttpResponse:
    return HttpResponse(message, "text/plain; charset=utf-8", status=413)


def _is_staff(request: HttpRequest) -> bool:
    """Tell whether a request comes from staff, by its API token or its session.

    The session is loaded here because `guard` runs before Django's session middleware.
    """
    session_key = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    return bool(token_owner(request) or auth.get_user(request).is_staff)
