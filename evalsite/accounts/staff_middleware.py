"""Django's middleware for signed-in users, which the raters' pages go without.

Raters have no session, account or messages, and setting those up adds to each judgment's cost.
"""

from typing import Any

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from evalsite.accounts.middleware import RATERS_PATHS


class _NotForRaters(MiddlewareMixin):
    def __call__(self, request: HttpRequest) -> Any:
        if request.path_info.startswith(RATERS_PATHS):
            return self.get_response(request)
        return super().__call__(request)


class Sessions(_NotForRaters, SessionMiddleware):
    pass


class Authentication(_NotForRaters, AuthenticationMiddleware):
    pass


class Messages(_NotForRaters, MessageMiddleware):
    pass
