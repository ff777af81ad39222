"""Write the log's entries, for every request that changes something or gives out real ids."""

from collections import defaultdict

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from evalsite.accounts.log.recording import Recording, Subject, recording
from evalsite.accounts.log.wording import describe
from evalsite.accounts.middleware import RATERS_PATHS, Handler
from evalsite.accounts.models import Event, Project

MOST_SUBJECTS_NAMED = 10
# What raters do is data, and must not be slowed down. Signing in and out changes no one's work.
_NOT_LOGGED = (*RATERS_PATHS, "/admin/login/", "/admin/logout/")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


def log_requests(handle: Handler) -> Handler:
    """Log what each request did. As middleware, this covers routes that know nothing of the log."""

    def logged(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(_NOT_LOGGED):
            return handle(request)
        with recording() as recorded:
            response = handle(request)
        has_changed = request.method not in _READING_METHODS and recorded.has_changed
        if has_changed or (recorded.gave_real_ids and response.status_code == 200):
            _log_request(request, recorded)
        return response

    return logged


def write_entries(recorded: Recording, action: str, door: Event.Door, user: User | None) -> None:
    """Write an entry for each project that was touched, or else one for the site as a whole."""
    by_project: dict[int | None, list[Subject]] = defaultdict(list)
    for subject in recorded.subjects.values():
        by_project[subject.project_id].append(subject)
    # A project whose making was rolled back may have been noted all the same.
    standing = Project.objects.filter(
        pk__in=[each.project_id for each in recorded.subjects.values()]
    )
    projects: list[int | None] = [project.pk for project in standing]
    for project_id in projects or [None]:
        Event.objects.create(
            project_id=project_id,
            account=user.get_username() if user else "",
            door=door,
            action=action,
            subject=_listed(by_project[project_id]),
        )


def _log_request(request: HttpRequest, recorded: Recording) -> None:
    route = request.resolver_match
    assert route
    # The Python API acts on a local site as an account that isn't stored.
    user = request.user if isinstance(request.user, User) and request.user.pk else None
    door = Event.Door.PAGE
    if route.namespace == "admin":
        door = Event.Door.ADMIN
    elif route.namespace == "api":
        door = Event.Door.API if user else Event.Door.PYTHON
    buttons = [route.kwargs.get("action", ""), request.POST.get("action", "")]
    buttons += [*request.POST, *(key for key in request.GET if request.GET[key].lower() == "true")]
    write_entries(recorded, describe(route.url_name or route.route, buttons), door, user)


def _listed(subjects: list[Subject]) -> str:
    """Name the subjects, leaving out pools and the project if there is anything more particular.

    A study's pool is made along with it, under a name that its user never chose.
    """
    within = [subject for subject in subjects if subject.kind != "access.project"]
    particular = (
        [subject for subject in within if subject.kind != "raters.pool"] or within or subjects
    )
    names = [subject.name for subject in particular]
    if len(names) > MOST_SUBJECTS_NAMED:
        names[MOST_SUBJECTS_NAMED:] = [f"{len(names) - MOST_SUBJECTS_NAMED:,} more"]
    return "; ".join(names)
