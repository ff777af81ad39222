"""The rater's pages. No template here is given a system's name, the slug or an item's id."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from evalsite.raters import identity
from evalsite.studies import assignment as assigning
from evalsite.studies.models import Assignment, Participation, Study
from evalsite.studies.protocol import SCALE_POINTS

_RATINGS = {str(value): value for value, _, _ in SCALE_POINTS}


def public_url(request: HttpRequest, path: str) -> str:
    """Behind a proxy, the request doesn't know the address that raters use."""
    base: str = settings.EVALSITE_URL
    return base + path if base else request.build_absolute_uri(path)


def _notice(request: HttpRequest, name: str, status: int = 200) -> HttpResponse:
    return render(request, f"rater/notices/{name}.html", status=status)


def cookies_needed(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _notice(request, "cookies_needed", 403)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = Study.objects.select_related("pool").filter(join_token=token).first()
    if study is None:
        return _notice(request, "unknown_link", 404)
    external_id = request.GET.get("rater", "").strip()
    if not identity.is_usable_id(external_id):
        return _notice(request, "unusable_id", 400)
    try:
        return _admit(request, study, external_id)
    except identity.IdTakenError:
        return _notice(request, "other_browser", 403)


def _admit(request: HttpRequest, study: Study, external_id: str) -> HttpResponse:
    browser = identity.browser_of(request)
    rater = identity.recognise(study.pool, external_id, browser)
    if rater and (returning := study.participations.filter(rater=rater).first()):
        return redirect(returning.rating_path)
    if study.state != Study.State.OPEN:
        return _notice(request, study.state)
    if assigning.is_full(study):
        return _notice(request, "full")

    if request.method != "POST":
        response = render(request, "rater/consent.html", _study_context(study))
        identity.remember_browser(request, response)
        return response
    if not browser:
        return cookies_needed(request)
    return redirect(assigning.admit(study, external_id, browser).rating_path)


@never_cache
@require_safe
def resume(request: HttpRequest, secret: str) -> HttpResponse:
    participation = Participation.objects.filter(secret=secret).first()
    if participation is None:
        return _notice(request, "unknown_link", 404)
    response = redirect(participation.rating_path)
    identity.trust_browser(participation.rater, identity.remember_browser(request, response))
    return response


@never_cache
@require_http_methods(["GET", "POST"])
def rate(request: HttpRequest, key: str) -> HttpResponse:
    own = Participation.objects.filter(rater__devices__cookie_hash=identity.browser_of(request))
    participation = own.select_related("study").filter(key=key).first()
    if participation is None:
        return _notice(request, "other_browser", 403)
    if request.method == "POST":
        return _take_answer(request, participation)
    if assignment := assigning.current_assignment(participation):
        return _task_page(request, participation, assignment)

    if participation.study.state == Study.State.PAUSED:
        return _page(request, "rater/paused.html", participation)
    if assigning.work_may_come_free(participation):
        return _page(request, "rater/wait.html", participation)
    if participation.tasks_done:
        return _page(request, "rater/finished.html", participation)
    return _notice(request, "full" if participation.study.state == Study.State.OPEN else "closed")


def _take_answer(request: HttpRequest, participation: Participation) -> HttpResponse:
    token = request.POST.get("task", "")
    assignment = token.isalnum() and participation.assignments.filter(token=token).first()
    if not assignment:
        return _notice(request, "unknown_link", 404)
    criteria = participation.study.criteria
    given = {
        criterion["name"]: _RATINGS[answer]
        for number, criterion in enumerate(criteria, 1)
        if (answer := request.POST.get(f"q{number}", "")) in _RATINGS
    }
    if len(given) == len(criteria):
        assigning.record_judgment(participation, assignment, given)
    elif assignment.state != Assignment.State.ANSWERED:
        return _task_page(request, participation, assignment, given)
    return redirect(participation.rating_path)


def _task_page(
    request: HttpRequest,
    participation: Participation,
    assignment: Assignment,
    incomplete: dict[str, int] | None = None,
) -> HttpResponse:
    item = assignment.item
    context = {
        "token": assignment.token,
        "heading": item.heading,
        "snippet": item.snippet,
        "turns": item.turns,
        "earlier_turns": item.earlier_turns,
        "next_speaker": item.next_speaker,
        "replies": zip("AB", assignment.responses_as_shown, strict=True),
        "questions": [
            {**criterion, "chosen": (incomplete or {}).get(criterion["name"])}
            for criterion in participation.study.criteria
        ],
        "incomplete": incomplete is not None,
    }
    status = 200 if incomplete is None else 422
    return _page(request, "rater/task.html", participation, context, status)


def _page(
    request: HttpRequest,
    template: str,
    participation: Participation,
    extra: dict[str, Any] | None = None,
    status: int = 200,
) -> HttpResponse:
    context = _study_context(participation.study) | {
        "done": participation.tasks_done,
        "code": participation.completion_code,
        "resume_url": public_url(request, participation.resume_path),
    }
    return render(request, template, context | (extra or {}), status=status)


def _study_context(study: Study) -> dict[str, Any]:
    return {
        "title": study.title,
        "instructions": study.instructions,
        "consent": study.consent,
        "criteria": study.criteria,
        "scale": SCALE_POINTS,
        "total": study.tasks_each,
    }
