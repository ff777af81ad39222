"""What the parent process can ask of its child."""

import io
from contextlib import closing
from functools import cache, partial
from typing import Any

from django.db import close_old_connections
from django.urls import resolve

from evalsite.api.replies import SUMMARY_HEADER
from evalsite.management import sources
from evalsite.management.base import prepare_database
from evalsite.python.messages import Reply, Request
from evalsite.studies.tasks.showing.renderings import wait_for_rendering

_prepare_database_once = cache(prepare_database)


def names_a_file(source: str) -> bool:
    """Tell a file from a study's slug, as the command does."""
    return sources.names_a_file(source)


def analyse(names: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """Return what `analyze --json` prints for these options."""
    dataset = sources.load_sources(names, options)
    return dataset.analyse(sources.method_from(options), options["by"]).as_json()


def answer(request: Request) -> Reply:
    """Hand a request to the route that would get it from the web server."""
    # Both need a site's settings, which a child that only analyses files doesn't have.
    from evalsite.accounts.log.writing import log_requests
    from evalsite.api.access import LocalRequest
    from evalsite.management.server import DEFAULT_BIND

    close_old_connections()
    _prepare_database_once()
    path = f"/api/{request.route}"
    environment = {
        "REQUEST_METHOD": request.method,
        "PATH_INFO": path,
        "QUERY_STRING": request.query,
        "CONTENT_TYPE": request.content_type,
        "CONTENT_LENGTH": str(len(request.body)),
        "HTTP_HOST": DEFAULT_BIND,  # for rater links, unless EVALSITE_URL is set
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(request.body),
    }
    route = resolve(path)
    local = LocalRequest(environment)
    local.resolver_match = route
    try:
        response: Any = log_requests(partial(route.func, **route.kwargs))(local)
    finally:
        local.close()
    with closing(response):
        return request.receive(response.status_code, response, response.get(SUMMARY_HEADER, ""))


def finish() -> None:
    """Let the rendering that a launch began come to its end, as a command does."""
    wait_for_rendering()
