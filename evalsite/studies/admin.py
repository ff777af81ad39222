from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from evalsite.admin_base import ReadOnlyAdmin
from evalsite.studies.definition import CHANGEABLE_AFTER_LAUNCH, StudyForm
from evalsite.studies.filling import fill_tasks
from evalsite.studies.launch import launch_study
from evalsite.studies.models import Participation, Study
from generation.errors import InputError

PARTICIPANT_COLUMNS = (
    "rater",
    "study",
    "pseudonym",
    "tasks_done",
    "completion_code",
    "excluded",
    "consented_at",
)


def _link(url: str, text: str) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


@admin.register(Study)
class StudyAdmin(admin.ModelAdmin[Study]):
    form = StudyForm
    list_display = ["slug", "corpus", "state", "task_count", "overview"]
    list_filter = ["state"]
    actions = ["launch"]

    def get_fieldsets(self, request: HttpRequest, obj: Study | None = None) -> Any:
        launched = obj is not None and obj.state != Study.State.DRAFT
        pairs, pool = ("comparisons", "pool") if launched else ("pairs", "pool_name")
        status = [(None, {"fields": ["state", "task_count", "overview"]})] if obj else []
        wording = ["title", "instructions", "consent", "criteria", "normalise"]
        return [
            *status,
            (
                "Design",
                {
                    "fields": [
                        "slug",
                        "corpus",
                        "design",
                        pairs,
                        "items",
                        "judgments_per_task",
                        "seed",
                    ]
                },
            ),
            ("Raters", {"fields": [pool, *CHANGEABLE_AFTER_LAUNCH, "completion_code"]}),
            ("What raters see", {"fields": wording}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Study | None = None) -> list[str]:
        status = ["state", "task_count", "overview"]
        if obj is None or obj.state == Study.State.DRAFT:
            return status
        frozen = [name for name in StudyForm.Meta.fields if name not in CHANGEABLE_AFTER_LAUNCH]
        return [*status, *frozen, "comparisons", "pool"]

    def save_model(self, request: HttpRequest, obj: Study, form: Any, change: bool) -> None:
        # Only the form's own fields, so that a launch or a close meanwhile isn't undone.
        edited = [name for name in form.fields if name in StudyForm.Meta.fields]
        launched = obj.state != Study.State.DRAFT
        fields = CHANGEABLE_AFTER_LAUNCH if launched else [*edited, "pool"]
        obj.save(update_fields=fields if change else None)
        try:
            warnings = fill_tasks(obj)
        except InputError as error:
            warnings = [str(error)]
        for warning in warnings:
            messages.warning(request, warning)

    @admin.display(description="pairs")
    def comparisons(self, study: Study) -> str:
        return "; ".join(" vs ".join(filter(None, pair)) for pair in study.pairs)

    @admin.display(description="study page")
    def overview(self, study: Study) -> str:
        text = "Review and launch" if study.state == Study.State.DRAFT else "Rater link and results"
        return _link(reverse("study", args=[study.slug]), text)

    @admin.action(description="Launch selected drafts", permissions=["change"])
    def launch(self, request: HttpRequest, studies: QuerySet[Study]) -> None:
        for study in studies.filter(state=Study.State.DRAFT):
            try:
                for warning in launch_study(study):
                    messages.warning(request, warning)
            except InputError as error:
                messages.error(request, str(error))
            else:
                messages.success(request, f'"{study}" is open to raters.')


@admin.register(Participation)
class ParticipationAdmin(ReadOnlyAdmin):
    """Where to check a completion code, or fetch the link of a rater who lost their cookie."""

    list_display = PARTICIPANT_COLUMNS
    list_filter = ["study"]
    list_select_related = ["rater", "study"]
    search_fields = ["rater__external_id", "own_code"]
    fields = [*PARTICIPANT_COLUMNS, "personal_link"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # it is the record of consent, and pseudonyms are numbered by count

    @admin.display
    def personal_link(self, participation: Participation) -> str:
        return f"{settings.EVALSITE_URL}{participation.resume_path}"
