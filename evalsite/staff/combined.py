"""The page that shows the results of several studies together."""

import json

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalsite.accounts.access import check_may_combine, visible
from evalsite.accounts.models import Role
from evalsite.analysis.keeping.results import Failed, UnderWay
from evalsite.analysis.keeping.work import Work
from evalsite.formats.errors import InputError
from evalsite.formats.files import storable
from evalsite.reports import writers
from evalsite.staff.access import signed_in, study_for
from evalsite.staff.waiting import ask_for, state_context, waiting_page
from evalsite.studies.models import Study

SEPARATOR = "+"  # between slugs in the address, since no slug has one


@signed_in
def choose_studies(request: HttpRequest) -> HttpResponse:
    """Go to the combined results of the studies that were chosen on the list of studies."""
    asked = map(storable, request.GET.getlist("study"))
    slugs = visible(request.user, Study).filter(slug__in=asked)
    chosen = list(slugs.order_by("pk").values_list("slug", flat=True))
    if len(chosen) < 2:
        messages.error(request, "Choose at least two studies to analyse together.")
        return redirect("studies")
    return redirect("combined", SEPARATOR.join(chosen))


@signed_in
def combined_results(request: HttpRequest, names: str) -> HttpResponse:
    """Show several studies' results and, if the query names metadata as `by`, those by group."""
    slugs = storable(names).split(SEPARATOR)
    studies = [study_for(request, slug, Role.VIEWER) for slug in slugs]
    try:
        check_may_combine(request.user, studies)
    except InputError as error:
        return _refuse(request, str(error))
    state = ask_for(request, Work(writers.findings, studies, {"by": request.GET.get("by", "")}))
    if isinstance(state, Failed):
        return _refuse(request, state.cause)
    if isinstance(state, UnderWay):
        return waiting_page(request, "staff/combined.html", {"slugs": slugs}, state)
    context = {"slugs": slugs, "findings": json.loads(state.content)}
    return render(request, "staff/combined.html", context | state_context(state))


def _refuse(request: HttpRequest, cause: str) -> HttpResponse:
    messages.error(request, cause)
    return redirect("studies")
