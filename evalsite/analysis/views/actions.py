from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from evalsite.analysis.views.access import staff_who_may
from evalsite.studies.assignment import set_excluded
from evalsite.studies.extending import extend_study
from evalsite.studies.launch import close_study, launch_study, pause_study
from evalsite.studies.models import Participation, Study
from generation.errors import InputError


class ExtensionForm(forms.Form):
    items = forms.IntegerField(min_value=1, max_value=10**6)


@staff_who_may("change")
@require_POST
def change_state(request: HttpRequest, slug: str, action: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    warnings: list[str] = []
    try:
        if action == "launch":
            warnings = launch_study(study)
        else:
            (pause_study if action == "pause" else close_study)(study)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f'"{study}" is {study.state}.')
    for warning in warnings:
        messages.warning(request, warning)
    return redirect("study", slug)


@staff_who_may("change")
@require_POST
def extend(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = get_object_or_404(Study, slug=slug), ExtensionForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(f"Items: {form.errors['items'][0]}")
        study, warnings = extend_study(study, form.cleaned_data["items"])
    except InputError as error:
        messages.error(request, str(error))
    else:
        for warning in warnings:
            messages.warning(request, warning)
    return redirect("study", study.slug)


@staff_who_may("change")
@require_POST
def set_exclusion(request: HttpRequest, slug: str, pseudonym: str) -> HttpResponse:
    participation = get_object_or_404(Participation, study__slug=slug, pseudonym=pseudonym)
    set_excluded(participation, "exclude" in request.POST)
    return redirect("raters", slug)
