"""The pages for paying raters: lists to upload to a panel, and approval through Prolific's API."""

import io
from collections import Counter
from decimal import Decimal
from functools import partial

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from evalsite.accounts.log.recording import note_real_ids
from evalsite.accounts.models import Role
from evalsite.accounts.trust import Privilege, require
from evalsite.formats.csv_writing import write_csv, write_list_for_upload
from evalsite.raters import prolific
from evalsite.raters.pay.approval_and_bonuses import (
    amount_due,
    bonuses,
    is_screen_out_to_pay,
    payment_of,
    screen_outs_to_pay,
    to_approve,
)
from evalsite.raters.pay.reward_and_cost import estimate, fee_percent
from evalsite.raters.prolific import approval, submissions
from evalsite.staff.access import (
    own_study_for,
    signed_in,
)
from evalsite.staff.actions import reporting_errors
from evalsite.staff.downloads import attachment
from evalsite.studies.models import Study

RATERS_SHOWN = 200  # in each of the page's lists

_amount_field = partial(
    forms.DecimalField, min_value=0, max_value=10_000, decimal_places=4, required=False
)


class BonusForm(forms.Form):
    """The amounts that make up each approved rater's bonus."""

    each = _amount_field(label="For each rater")
    per_task = _amount_field(label="For each task, checks included")


@signed_in
def payments(request: HttpRequest, slug: str) -> HttpResponse:
    """Show how many raters are approved or held, and why, and list those who need a look."""
    study = own_study_for(request, slug, Role.EDITOR)
    people = study.participations.select_related("rater").order_by("-tasks_done")
    decisions = [(person, payment_of(person)) for person in people]
    amounts = {person.pk: amount_due(person) for person in people}
    held = [
        (person, decision.why, approval.approved_by_default_on(person))
        for person, decision in decisions
        if not decision.approved and not person.is_erased and (person.code or person.tasks_done)
    ]
    plan = estimate(study)
    cut_short = [
        (person, amounts[person.pk])
        for person, decision in decisions
        if decision.approved and amounts[person.pk] < plan.reward
    ]
    total = sum(amounts.values())
    context = {
        "study": study,
        "plan": plan,
        "approved": sum(decision.approved for _, decision in decisions),
        "counts": Counter(decision for _, decision in decisions).most_common(),
        "total": total,
        "total_with_fee": total * (1 + fee_percent(study) / 100),
        "held": held[:RATERS_SHOWN],
        "cut_short": cut_short[:RATERS_SHOWN],
        "screen_outs": sum(map(is_screen_out_to_pay, people)),
        "form": BonusForm(),
        "has_token": prolific.has_token(),
    }
    return render(request, "staff/payments.html", context)


def _study_for_file(request: HttpRequest, slug: str) -> Study:
    """Fetch a study for a download that holds real ids, which the log therefore records."""
    note_real_ids()
    return own_study_for(request, slug, Role.EDITOR)


def _panel_file(name: str, rows: list[tuple[object, ...]]) -> FileResponse:
    """Send rows as a CSV file with no header, for uploading to a panel."""
    file = io.StringIO()
    write_list_for_upload(file, rows)
    return attachment(name, file.getvalue().encode())


@signed_in
def approval_list(request: HttpRequest, slug: str) -> FileResponse:
    """Send the real ids of the approved raters, one on each line."""
    ids = [(person.rater.external_id,) for person in to_approve(_study_for_file(request, slug))]
    return _panel_file(f"{slug}-approve.csv", list(ids))


@signed_in
def amounts_file(request: HttpRequest, slug: str) -> FileResponse:
    """Send a table of what each rater is owed, and why."""
    study = _study_for_file(request, slug)
    rows = []
    for person in study.participations.select_related("rater").order_by("pk"):
        if amount := amount_due(person):
            why = payment_of(person).why
            rows.append((str(person.rater), person.code, f"{amount:.2f}", why, person.tasks_done))
    file = io.StringIO()
    write_csv(file, ["id", "code", "amount", "reason", "tasks"], rows)
    return attachment(f"{slug}-amounts.csv", file.getvalue().encode())


@signed_in
def screen_out_file(request: HttpRequest, slug: str) -> FileResponse:
    """Send a line of id,amount for each rater who was turned away and is owed something."""
    study = _study_for_file(request, slug)
    return _panel_file(f"{slug}-screened-out.csv", list(screen_outs_to_pay(study)))


@signed_in
def bonus_file(request: HttpRequest, slug: str) -> HttpResponseBase:
    """Send a line of id,amount for each approved rater who earns a bonus."""
    study = _study_for_file(request, slug)
    form = BonusForm(request.GET)
    amounts = []
    if form.is_valid():
        amounts = [form.cleaned_data[key] or Decimal(0) for key in form.fields]
    if not any(amounts):
        messages.error(request, "Give an amount above zero, with a point before its decimals.")
        return redirect("payments", slug)
    return _panel_file(f"{slug}-bonuses.csv", list(bonuses(study, *amounts)))


def _confirmation_page(request: HttpRequest, study: Study) -> HttpResponse:
    """Sync the study, then show whom approving would pay and whom Prolific will pay regardless."""
    statuses = submissions.sync_submissions(study)
    raters_awaiting = study.participations.filter(submission_status=prolific.AWAITING_REVIEW)
    due = approval.awaiting_approval(study)
    context = {
        "study": study,
        "due": due,
        "reward": estimate(study).reward,
        "cut_short": [
            (person, amount)
            for person in due
            if (amount := amount_due(person)) < estimate(study).reward
        ],
        "held": approval.held_until_approved_by_default(study),
        "strangers": max(statuses[prolific.AWAITING_REVIEW] - raters_awaiting.count(), 0),
    }
    return render(request, "staff/approve.html", context)


@signed_in
def approve(request: HttpRequest, slug: str) -> HttpResponse:
    """Approve submissions on Prolific, in two steps.

    The first POST only lists the submissions that are due, and pays nobody. The second confirms
    that list and approves them.
    """
    study = own_study_for(request, slug, Role.EDITOR)
    require(request.user, Privilege.PROLIFIC)
    with reporting_errors(request):
        if "confirmed" in request.POST:
            count = approval.approve(study, request.POST["confirmed"].split())
            messages.success(request, f"Prolific is approving {count:,} submissions.")
        elif request.method == "POST":
            return _confirmation_page(request, study)
    return redirect("payments", slug)
