"""Handle the buttons on a study's pages: launch, pause, close, extend, copy and compare."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evalsite.accounts.models import Role
from evalsite.formats.errors import InputError
from evalsite.formats.files import storable
from evalsite.raters.shortfall import make_room
from evalsite.staff.access import (
    own_study_for,
    signed_in,
    study_for,
)
from evalsite.staff.importing.outputs import OutputsForm, show_summary
from evalsite.studies.lifecycle.extending import add_places, extend_study
from evalsite.studies.lifecycle.extending_from_files import extend_from_files
from evalsite.studies.lifecycle.new_system import compare_new_system
from evalsite.studies.lifecycle.privileges import check_may_collect
from evalsite.studies.lifecycle.reviewed import launch_as_reviewed
from evalsite.studies.lifecycle.states import Action, apply_action
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import copy_study
from evalsite.studies.tasks.filling import lock_study
from evalsite.studies.tasks.warnings import study_warnings
from evalsite.writes.changes import all_or_nothing


@contextmanager
def reporting_errors(request: HttpRequest) -> Iterator[None]:
    """Turn a user's mistake inside the `with` block into an error message on the next page.

    The exception is swallowed, so the view carries on after the block.
    """
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))


def _redirect_home(study: Study) -> HttpResponse:
    """Redirect to the page that suits the study's state: its review, dashboard or results."""
    return redirect(study.home_page, study.slug)


@signed_in
@require_POST
def change_state(request: HttpRequest, slug: str, action: Action) -> HttpResponse:
    """Launch, pause or close a study."""
    study = study_for(request, slug, Role.EDITOR)
    with reporting_errors(request):
        if action == "launch" and (reviewed := request.POST.get("reviewed")):
            warnings = launch_as_reviewed(study, reviewed, request.user)
        else:
            warnings = apply_action(study, action, request.user)
        messages.success(request, f'"{study}" is {study.state}.')
        for warning in warnings:
            messages.warning(request, warning)
    study.refresh_from_db()
    return _redirect_home(study)


@signed_in
@require_POST
def extend(request: HttpRequest, slug: str) -> HttpResponse:
    """Add places to a study, or add items after importing any files that were sent for them."""
    study = study_for(request, slug, Role.EDITOR)
    check_may_collect(request.user, study)
    count_field = forms.IntegerField(min_value=1, max_value=10**6)
    with reporting_errors(request):
        if "places" in request.POST:
            with _unless_grown(request, study):
                add_places(study, count_field.clean(request.POST["places"]))
        else:
            study = _add_items(request, study, count_field.clean(request.POST.get("items")))
        messages.success(
            request, f'Judgments now planned for "{study}": {study.judgments_wanted:,}.'
        )
    return _redirect_home(study)


def _add_items(request: HttpRequest, study: Study, items: int) -> Study:
    """Import any files and add the items, or do neither. Return the study that got the items."""
    outputs = summary = None
    if study.corpus and request.FILES:
        form = OutputsForm(request.POST, request.FILES)
        if not form.is_valid():
            raise ValidationError(list(form.errors.as_data().values()))
        # Read the files before the change starts, since it keeps other staff waiting.
        outputs = form.read(study.corpus.name)
    try:
        with _unless_grown(request, study):
            if outputs:
                grown, warnings, summary = extend_from_files(study, items, outputs)
            else:
                grown, warnings = extend_study(study, items)
    except InputError:
        if outputs:
            messages.info(request, "Nothing was imported from the files.")
        raise
    if summary:
        show_summary(request, summary)
    for warning in warnings:
        messages.warning(request, warning)
    return grown


@contextmanager
def _unless_grown(request: HttpRequest, study: Study) -> Iterator[None]:
    """Lock a study, and refuse a form that was made before it last grew, as in another tab."""
    with all_or_nothing():
        lock_study(study)
        if request.POST.get("planned", "") not in ("", str(study.judgments_wanted)):
            raise InputError(
                "The study has grown since that page was shown. Nothing more was added."
            )
        yield


@signed_in
@require_POST
def raise_max_raters(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study_for(request, slug, Role.EDITOR)
    make_room(study)
    if study.max_raters:
        messages.success(request, f"The limit on raters is now {study.max_raters:,}.")
    return _redirect_home(study)


@signed_in
@require_POST
def copy(request: HttpRequest, slug: str) -> HttpResponse:
    """Make a new draft with a study's settings."""
    study = study_for(request, slug, Role.EDITOR)
    with reporting_errors(request):
        new_slug = forms.SlugField().clean(request.POST.get("slug"))
        study, _ = copy_study(study, new_slug)
        messages.success(request, f'This is a draft copy of "{slug}".')
    return _redirect_home(study)


@signed_in
@require_POST
def new_system(request: HttpRequest, slug: str) -> HttpResponse:
    """Draft a study that compares a new system with the chosen systems of a finished study."""
    study = study_for(request, slug, Role.EDITOR)
    system, name = (storable(request.POST.get(key, "")).strip() for key in ("system", "name"))
    with reporting_errors(request):
        if not (against := request.POST.getlist("against")):
            raise InputError("Choose at least one system to compare it with.")
        study, warnings = compare_new_system(study, system, against, name, by=request.user)
        messages.success(request, f'This draft compares {system} with the systems of "{slug}".')
        # The review page shows the draft's own warnings.
        shown_there = study_warnings(study)
        for warning in warnings:
            if warning not in shown_there:
                messages.warning(request, warning)
    return _redirect_home(study)
