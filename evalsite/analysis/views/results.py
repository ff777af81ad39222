from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from evalsite.analysis.diagnostic_tables import rater_table
from evalsite.analysis.drilldown import Selection, judged_tasks
from evalsite.analysis.from_study import load_study
from evalsite.analysis.handover import findings_context
from evalsite.analysis.views.access import staff_who_may
from evalsite.stats.intervals import Method
from evalsite.studies.models import Study
from evalsite.studies.views import public_url

TASKS_PER_PAGE = 25


@staff_who_may("view")
def studies(request: HttpRequest) -> HttpResponse:
    received = Count("judgments", filter=Q(judgments__surplus=False))
    rows = Study.objects.select_related("corpus").annotate(received=received).order_by("-pk")
    return render(request, "staff/studies.html", {"studies": rows})


@staff_who_may("view")
def results(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    dataset = load_study(study)
    context = findings_context(dataset.analyse(Method())) | {
        "study": study,
        "join_url": public_url(request, study.join_path),
        "tasks_url": reverse("tasks", args=[slug]),
        "surplus": study.judgments.filter(surplus=True).count(),
        "sample_tasks": [] if dataset.rows else study.tasks.select_related("item")[:10],
    }
    return render(request, "staff/results.html", context)


@staff_who_may("view")
def tasks(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    selection = Selection.from_query(request.GET)
    found = judged_tasks(load_study(study), selection)
    page = Paginator(found, TASKS_PER_PAGE).get_page(request.GET.get("page"))
    return render(
        request, "staff/tasks.html", {"study": study, "selection": selection, "page": page}
    )


@staff_who_may("view")
def raters(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    table = rater_table(load_study(study).rater_profiles())
    people = {p.pseudonym: p for p in study.participations.select_related("rater")}
    context = {
        "study": study,
        "table": table,
        "rows": [(people[row[0].text], row) for row in table.rows],
        "tasks_url": reverse("tasks", args=[slug]),
    }
    return render(request, "staff/raters.html", context)
