"""Ask for a page's results, and have the page wait for them if they take long."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from evalsite.analysis.keeping.results import Failed, Ready, UnderWay, result_or_progress
from evalsite.analysis.keeping.work import Work

TICKET = "run"  # in the query of a page that waits


def ask_for(request: HttpRequest, work: Work) -> Ready | UnderWay | Failed:
    ticket = request.GET.get(TICKET, "")
    return result_or_progress(work, ticket if ticket.isascii() and ticket.isalnum() else "")


def waiting_page(
    request: HttpRequest, template: str, context: dict[str, Any], state: UnderWay | Failed
) -> HttpResponse:
    """Show a page without its results, and say why. While they are coming, it asks for them."""
    response = render(request, template, context | state_context(state) | {"keeps_asking": True})
    if isinstance(state, UnderWay):
        response.status_code = 202
        response["Cache-Control"] = "no-store"
    return response


def state_context(state: Ready | UnderWay | Failed) -> dict[str, Any]:
    """Return the context for `staff/_waiting.html`."""
    if isinstance(state, UnderWay):
        seconds = max(int((timezone.now() - state.started_at).total_seconds()), 0)
        return {"ticket": state.ticket, "seconds_so_far": seconds}
    if isinstance(state, Failed):
        return {"failure": state.cause}
    return {"outdated_since": state.outdated_since}
