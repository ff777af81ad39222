"""The pages that replace a draft's files, and that add a system to it."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalsite.accounts.models import Role
from evalsite.formats.errors import InputError
from evalsite.staff.access import own_study_for, signed_in
from evalsite.staff.importing.outputs import OutputsForm, show_summary
from evalsite.staff.setup.recommending import has_starting_size, starting_size
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import define_study, definition_of
from evalsite.studies.spec.fields import LinesField
from evalsite.studies.tasks.selection import imported_systems
from evalsite.studies.undo import replacing
from evalsite.studies.undo.adding import Change, add_systems
from evalsite.studies.undo.locking import lock_draft
from evalsite.writes.changes import all_or_nothing
from generation.inference.external.config import EXTERNAL_FORMS


class AddSystemForm(OutputsForm):
    """Systems for a draft: from files, from its corpus, or language models."""

    field_order = ["file", "present", "models"]

    present = forms.MultipleChoiceField(
        label="Systems that the corpus has", required=False, widget=forms.CheckboxSelectMultiple
    )
    models = LinesField(
        20,
        rows=2,
        required=False,
        label="Language models",
        help_text=f"One on each line: {' or '.join(EXTERNAL_FORMS)}.",
    )

    def __init__(self, study: Study, *data: Any) -> None:
        super().__init__(*data)
        assert study.corpus
        others = study.corpus.systems.filter(archived_at=None).exclude(name__in=study.system_names)
        names = sorted(each.name for each in others if each.can_reply or not study.live_turns)
        if names:
            self.fields["present"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        else:
            del self.fields["present"]
        if study.live_turns:
            del self.fields["file"]


@signed_in
def add_system(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study_for(request, slug, Role.EDITOR)
    if study.state != Study.State.DRAFT:
        return _too_late(request, study)
    form = AddSystemForm(study, *_posted(request))
    if form.is_valid():
        data = form.cleaned_data
        names = [*data.get("present", []), *data["models"]]
        try:
            outputs = form.read(str(study.corpus)) if data.get("file") else None
            return _apply(request, study, partial(add_systems, study, names, outputs, request.user))
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "staff/undo/add_system.html", {"study": study, "form": form})


@signed_in
def replace(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study_for(request, slug, Role.EDITOR)
    if study.state != Study.State.DRAFT:
        return _too_late(request, study)
    form = OutputsForm(*_posted(request))
    ticked = request.POST.getlist("only")
    scope = request.POST.get("scope", "")
    if form.is_valid():
        try:
            only = _systems_meant(scope, ticked)
            # The files are read before the change starts, since it keeps other staff waiting.
            outputs = form.read(str(study.corpus) if only else "")
            agreed = request.POST.get("agreed", "")
            change = partial(replacing.replace_files, study, outputs, only, agreed)
            return _apply(request, study, change)
        except InputError as error:
            form.add_error(None, str(error))
            # A rollback doesn't undo what the attempt did to the corpus in memory.
            study = own_study_for(request, slug, Role.EDITOR)
    everything = replacing.preview_of_everything(study)
    assert study.corpus
    keeps_prompts = everything.obstacles or study.corpus.digest
    context = {
        "study": study,
        "form": form,
        "everything": everything,
        "systems": [
            (system, replacing.preview_of_system(study, system))
            for system in imported_systems(study)
        ],
        "scope": scope or ("systems" if keeps_prompts else "everything"),
        "ticked": ticked,
        "agreed": replacing.fingerprint(study),
    }
    return render(request, "staff/undo/replace.html", context)


def _systems_meant(scope: str, ticked: list[str]) -> list[str]:
    """Return the systems to replace, or none for everything. Refuse answers that disagree."""
    if scope != ("systems" if ticked else "everything"):
        raise InputError(
            "To replace only some responses, choose that and tick their systems. To replace "
            "everything, tick no system."
        )
    return ticked


def _posted(request: HttpRequest) -> tuple[Any, ...]:
    return (request.POST, request.FILES) if request.method == "POST" else ()


def _too_late(request: HttpRequest, study: Study) -> HttpResponse:
    messages.error(request, f'"{study}" has been launched, which froze its systems and responses.')
    return redirect("review", study.slug)


def _apply(request: HttpRequest, study: Study, make_change: Callable[[], Change]) -> HttpResponse:
    """Change a draft and go to its review. A size that the wizard chose is chosen again."""
    with all_or_nothing():
        lock_draft(study)
        is_wizards_size = has_starting_size(study)
        change = make_change()
        draft = change.draft
        if is_wizards_size:
            live = bool(draft.live_turns)
            size = starting_size(
                draft.corpus, draft.design, draft.system_names, len(draft.pairs), live
            )
            define_study(definition_of(draft) | asdict(size), draft.slug, project=draft.project)
    if change.summary:
        show_summary(request, change.summary)
    else:
        messages.success(request, f"The draft's systems are now {', '.join(draft.system_names)}.")
    for warning in change.warnings:
        messages.warning(request, warning)
    return redirect("review", draft.slug)
