"""Middleware that carries out a researcher's form once, however often it is sent.

Django masks the CSRF token afresh for each page that it renders. That token, the address and the
form's content thus identify a submission, and no form or view has to do anything.
"""

import hashlib
import json

from django.contrib import messages
from django.contrib.messages.storage.base import BaseStorage
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.crypto import salted_hmac

from evalsite.accounts.log.recording import recording
from evalsite.accounts.middleware import RATERS_PATHS, Handler
from evalsite.accounts.submissions import Reply, StillRunningError, SubmittedForm

# A rater's second click waits on the rater's own row. The API has no forms.
_NOT_GUARDED = (*RATERS_PATHS, "/api/")
SENT_TWICE = "That form was sent more than once, and was carried out only once."


def once_for_each_submission(handle: Handler) -> Handler:
    """Make a repeated submission wait for the first, and give it the same reply."""

    def guarded(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(_NOT_GUARDED) or not _is_researchers_form(request):
            return handle(request)
        assert request.user.pk
        form = SubmittedForm(request.user.pk, _fingerprint(request))
        try:
            first_reply = form.claim_or_wait()
        except StillRunningError:
            return render(request, "staff/still_running.html", status=409)
        if first_reply:
            return _repeat(request, first_reply)
        return _carry_out(request, form, handle)

    return guarded


def _is_researchers_form(request: HttpRequest) -> bool:
    is_staff_post = request.method == "POST" and request.user.is_staff
    return is_staff_post and "csrfmiddlewaretoken" in request.POST


def _fingerprint(request: HttpRequest) -> bytes:
    """Hash who sent the form, where to, and all its fields and files."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, content.hexdigest()])
    sent = [request.user.pk, request.get_full_path(), list(request.POST.lists()), files]
    return salted_hmac(__name__, json.dumps(sent), algorithm="sha256").digest()


def _carry_out(request: HttpRequest, form: SubmittedForm, handle: Handler) -> HttpResponseBase:
    """Run the view, and remember its reply unless it did nothing.

    A redirect with no error counts as something done, since the work may have been elsewhere, such
    as on Prolific. Django turns a view's exception into a reply before it gets here.
    """
    earlier = len(_unshown_messages(request))
    with recording() as recorded:
        response = handle(request)
    is_redirect = response.has_header("Location")
    added = _unshown_messages(request)[earlier:] if is_redirect else []
    went_well = is_redirect and all(level < messages.ERROR for level, _ in added)
    if isinstance(response, HttpResponse) and (recorded.has_changed or went_well):
        body = response.content.decode("latin-1")
        form.remember(Reply(response.status_code, dict(response.headers), body, added))
    else:
        form.forget()
    return response


def _repeat(request: HttpRequest, reply: Reply) -> HttpResponse:
    """Give a reply again, with its messages, since a browser drops the first reply's cookies."""
    if "Location" in reply.headers:
        arrived = _unshown_messages(request)
        for level, text in [*reply.messages, (messages.INFO, SENT_TWICE)]:
            if (level, text) not in arrived:
                messages.add_message(request, level, text)
    return HttpResponse(reply.body.encode("latin-1"), status=reply.status, headers=reply.headers)


def _unshown_messages(request: HttpRequest) -> list[tuple[int, str]]:
    """List the messages that wait for the next page, and leave them waiting."""
    storage = messages.get_messages(request)
    assert isinstance(storage, BaseStorage)
    waiting = [(message.level, str(message)) for message in storage]
    storage.used = False
    return waiting
