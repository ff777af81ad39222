"""The first step of the set-up, which asks where the responses come from and makes a draft."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evalsite.accounts.access import (
    Account,
    project_for_new,
)
from evalsite.accounts.models import Project, Role
from evalsite.analysis.planning.drafting import own_systems
from evalsite.corpora.models import Corpus
from evalsite.corpora.store import lock_corpus
from evalsite.formats.errors import InputError
from evalsite.staff.access import (
    add_project_field,
    limit_choices,
    signed_in,
)
from evalsite.staff.importing.outputs import OutputsForm, show_summary
from evalsite.staff.setup.recommending import starting_size
from evalsite.staff.setup.steps import STEPS
from evalsite.studies.models import Study
from evalsite.studies.spec.defining import define_study
from evalsite.studies.spec.fields import LinesField
from evalsite.systems.models import HUMAN
from evalsite.systems.outputs import import_outputs
from evalsite.tokens import new_token
from evalsite.writes.changes import all_or_nothing
from generation.inference.external.config import EXTERNAL_FORMS

NAME_TAKEN = "A study already has this name."


def slug_field() -> forms.SlugField:
    """Return a field for the name of a new study."""
    return forms.SlugField(
        label="Name of the study",
        max_length=90,
        help_text="Use letters, digits, - and _. Raters never see the name.",
    )


class StartForm(OutputsForm):
    """A new study's name, and its source: files of outputs, a corpus, or language models."""

    field_order = ["slug", "file", "corpus", "models"]

    slug = slug_field()
    corpus = forms.ModelChoiceField(
        Corpus.objects.order_by("name"),
        to_field_name="name",
        required=False,
        label="Or a corpus that is here",
        help_text="If you also choose files, their responses are added to this corpus.",
    )
    models = LinesField(
        20,
        rows=2,
        required=False,
        label="Or language models, for raters to talk to",
        help_text=(
            f"One on each line: {' or '.join(EXTERNAL_FORMS)}. If you also choose files or a "
            "corpus, the models answer those prompts instead of talking to raters."
        ),
    )

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        if Study.objects.filter(slug=slug).exists():
            raise forms.ValidationError(NAME_TAKEN)
        return slug


@signed_in
def new_study(request: HttpRequest) -> HttpResponse:
    form = StartForm(request.POST, request.FILES) if request.method == "POST" else StartForm()
    limit_choices(form, request.user, Role.EDITOR)
    add_project_field(
        form, request.user, "If you choose a corpus, the study goes in that corpus's project."
    )
    if form.is_valid():
        try:
            study = _create_draft(request, form)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("setup", study.slug, "design")
    return render(request, "staff/setup/start.html", {"form": form, "steps": STEPS.items()})


def _create_draft(request: HttpRequest, form: StartForm) -> Study:
    """Import any uploaded files, and create a draft of the recommended design to be edited."""
    data = form.cleaned_data
    slug = data["slug"]
    corpus = data["corpus"]
    project = corpus.project if corpus else project_for_new(request.user, data.get("project", ""))
    outputs = None
    if data["file"]:
        # Read the files before the change starts, since it keeps other staff waiting.
        outputs = form.read(corpus.name if corpus else "")
    elif data["models"] and not corpus:
        return _create_live_draft(slug, data["models"], project, request.user)
    elif not corpus:
        raise InputError("Choose a file of outputs, a corpus, or language models.")
    with all_or_nothing():
        if corpus:
            lock_corpus(corpus)
        # Someone else may have taken the name while the files were read.
        if Study.objects.filter(slug=slug).exists():
            raise InputError(NAME_TAKEN)
        if outputs:
            name = corpus.name if corpus else _unused_corpus_name(slug)
            summary = import_outputs(name, outputs, project=project)
            corpus = Corpus.objects.get(name=name)
        names = _systems_to_compare(corpus, data["models"])
        definition = {"slug": slug, "corpus": corpus.name} | _design_for(names, corpus)
        study, _ = define_study(definition, slug, project=project, by=request.user, is_new=True)
    if outputs:
        show_summary(request, summary)
    return study


def _create_live_draft(slug: str, models: list[str], project: Project, by: Account) -> Study:
    """Create a draft in which raters talk to language models, which needs no existing corpus."""
    definition = {"slug": slug, "live_turns": 4, "topics": ["Your weekend"]}
    definition |= _design_for(models, corpus=None)
    study, _ = define_study(definition, slug, project=project, by=by, is_new=True)
    return study


def _design_for(systems: list[str], corpus: Corpus | None) -> dict[str, Any]:
    """Return the keys that set the first system against the rest. With no corpus it is live."""
    design = "pairwise" if len(systems) > 1 else "absolute"
    tasks_per_item = max(len(systems) - 1, 1)
    size = starting_size(corpus, design, systems, tasks_per_item, live=corpus is None)
    return {"design": design, "systems": systems} | asdict(size)


def _unused_corpus_name(slug: str) -> str:
    """Name a new corpus after its study, with a random ending if a corpus has that name."""
    if Corpus.objects.filter(name=slug).exists():
        return f"{slug}-{new_token()[:6]}"
    return slug


def _systems_to_compare(corpus: Corpus, models: list[str]) -> list[str]:
    """List the given language models, and then the corpus's own systems with `human` last."""
    names = models + own_systems(corpus)
    if not names:
        raise InputError(
            "Nothing has answered these prompts. Name language models to answer them, or add "
            "the files of responses."
        )
    if names == [HUMAN]:
        # Only the corpus's own people have answered, so suggest a model to train.
        names.insert(0, "cmr+w" if corpus.documents.exists() else "seq2seq")
    return names
