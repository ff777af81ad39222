"""The researcher's pages."""

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from evalsite.analysis import layout
from evalsite.analysis.charts import preference_chart
from evalsite.analysis.judgments import EXPORT_COLUMNS, analyse_study, export_rows
from evalsite.stats.intervals import Method
from evalsite.studies.admin import close_with_messages, launch_with_messages
from evalsite.studies.models import Study
from evalsite.studies.views import public_url
from evalsite.tables import write_csv

may_view = permission_required("studies.view_study", raise_exception=True)
may_change = permission_required("studies.change_study", raise_exception=True)


@staff_member_required
@may_view
def studies(request: HttpRequest) -> HttpResponse:
    counted = Count("judgments", filter=Q(judgments__slot__isnull=False))
    rows = Study.objects.select_related("corpus").annotate(counted=counted).order_by("-pk")
    return render(request, "staff/studies.html", {"studies": rows})


@staff_member_required
@may_view
def results(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    report = analyse_study(study, Method())
    comparisons = layout.shown_comparisons(report)
    context = {
        "study": study,
        "report": report,
        "join_url": public_url(request, study.join_path),
        "surplus": study.judgments.filter(slot=None).count(),
        "chart": preference_chart(comparisons) if comparisons else "",
        "tables": layout.report_tables(report),
        "method": layout.method_summary(report),
        "sample_tasks": [] if report.ratings else study.tasks.select_related("item")[:10],
    }
    return render(request, "staff/results.html", context)


@staff_member_required
@may_view
def judgments_csv(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{slug}.csv") or ""
    write_csv(response, EXPORT_COLUMNS, export_rows(study, everything=False, real_ids=False))
    return response


@staff_member_required
@may_change
@require_POST
def launch(request: HttpRequest, slug: str) -> HttpResponse:
    launch_with_messages(request, get_object_or_404(Study, slug=slug))
    return redirect("study", slug)


@staff_member_required
@may_change
@require_POST
def close(request: HttpRequest, slug: str) -> HttpResponse:
    close_with_messages(request, get_object_or_404(Study, slug=slug))
    return redirect("study", slug)
