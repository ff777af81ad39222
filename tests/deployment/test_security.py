import logging
import re

import pytest
from django.db import connection
from django.test import Client
from django.urls import get_resolver

from evalsite.accounts import throttling
from evalsite.accounts.api_tokens import issue_token
from evalsite.accounts.logs import RedactingFormatter
from evalsite.studies.models import Study
from evalsite.systems.models import ChatRequest, Job, Response
from tests.support.raters import ClientRater, answers, hidden_fields, is_task, prefers_good
from tests.support.studies import launched_study

pytestmark = pytest.mark.django_db

OPEN_TO_ALL = {"healthz", "admin/login/", "join/<slug:token>/", "resume/<slug:secret>/"}
RATERS_OWN = "rate/<slug:key>/"


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


@pytest.fixture
def walk():
    """Two raters of a study, and a real address for every route."""
    study = launched_study(slug="hidden-name")
    owner, other = ClientRater(study, "private-id"), ClientRater(study, "other")
    owner.load(prefers_good(owner.page))
    own, response = study.participations.first(), Response.objects.first()
    Response.objects.filter(pk=response.pk).update(
        attention={"source": ["a"], "reply": ["b"], "weights": [[9]]}
    )
    job = Job.objects.create(system=response.system, kind="decode", total=1)
    asked = ChatRequest.objects.create(
        system=response.system, prompt={"history": ["Hi"], "document": ""}
    )
    values = {"token": study.join_token, "secret": own.secret, "key": own.key, "slug": study.slug}
    values |= {"pseudonym": own.pseudonym, "last": asked.pk, "action": "pause", "name": "ready"}
    values["names"] = study.slug
    by_prefix = {
        "jobs/": job.pk,
        "api/jobs/": job.pk,
        "responses/": response.pk,
        "chat/": response.system_id,
        "systems/": response.system_id,
    }

    def address(route):
        number = next((pk for prefix, pk in by_prefix.items() if route.startswith(prefix)), 1)
        route = route.replace("setup/<slug:name>", "setup/raters")
        route = route.replace("projects/<slug:slug>", "projects/main")
        route = re.sub(r"\(\?P<\w+>.*?\)", "studies", route).strip("^$").replace("/^", "/")
        return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda m: str(values.get(m[1], number)), route)

    return owner, other, {route: address(route) for route in routes()}


def test_every_url_as_a_stranger_a_rater_and_another_rater(walk):
    """tests/projects/test_every_route.py does the same for those who have accounts."""
    owner, other, addresses = walk
    before = list(Study.objects.values())
    for name, client in {
        "stranger": Client(),
        "owner": owner.client,
        "other": other.client,
    }.items():
        client.handler.enforce_csrf_checks = False  # so that it isn't what turns them away
        for route, address in addresses.items():
            if route in OPEN_TO_ALL or (route, name) == (RATERS_OWN, "owner"):
                continue
            for response in (client.get(address), client.post(address)):
                signs_in = response.get("Location", "").startswith("/admin/")
                assert signs_in or response.status_code in (401, 403, 404, 405), (name, address)
                assert not re.search("kestrel|private-id|Good reply", response.text), address
                assert "default-src 'none'" in response["Content-Security-Policy"]
    assert list(Study.objects.values()) == before
    assert is_task(owner.load())


def test_a_superuser_can_open_every_page_and_none_has_inline_code(walk, admin_client):
    *_, addresses = walk
    for route, address in addresses.items():
        if not route.startswith(("admin/", "api/", "invitation/", "welcome/", RATERS_OWN)):
            response = admin_client.get(address)
            assert response.status_code in (200, 302, 405), address
            if not response.streaming:
                assert not re.search(r"<style| style=|<script>| on\w+=", response.text), address


def test_no_api_route_answers_without_a_live_token(walk, admin_user, admin_client):
    addresses = [a for route, a in walk[2].items() if route.startswith("api/") and route != "api/"]
    revoked = issue_token(admin_user, "t")
    assert (
        Client().get("/api/studies", headers={"Authorization": f"Bearer {revoked}"}).status_code
        == 200
    )
    admin_client.post("/api-docs/", {"revoke": admin_user.api_tokens.get().pk})
    assert len(addresses) >= 9
    for address in addresses:
        for client, token in ((admin_client, ""), (Client(), revoked)):
            headers = {"Authorization": f"Bearer {token}"}
            found = {
                send(address, headers=headers).status_code for send in (client.get, client.post)
            }
            assert found - {405} == {401}, address


def test_a_form_from_another_site_is_refused():
    rater = ClientRater(launched_study(), "r")
    fields = answers(rater.page, 3)
    forged = rater.client.post(rater.url, fields, headers={"Origin": "https://elsewhere.example"})
    del fields["csrfmiddlewaretoken"]
    assert (forged.status_code, rater.client.post(rater.url, fields).status_code) == (403, 403)
    assert "Task 1 of" in rater.load()


def test_a_refused_form_sets_no_cookie_that_would_spoil_the_open_forms():
    # A browser sends no cookies with a form from another site, but keeps those of the reply.
    refused = Client(enforce_csrf_checks=True).post("/join/unknown/")
    assert (refused.status_code, list(refused.cookies)) == (403, [])


def test_tokens_are_long_and_random_and_the_cookie_is_not_stored():
    study = launched_study()
    raters = [ClientRater(study, name) for name in "ab"]
    tokens = [study.join_token, *(hidden_fields(rater.page)["task"] for rater in raters)]
    tokens += [
        token for pair in study.participations.values_list("key", "secret") for token in pair
    ]
    assert len({token[:8] for token in tokens}) == 7
    assert all(re.fullmatch("[0-9a-f]{32}", token) for token in tokens)
    stored = everything_stored()
    assert study.join_token in stored
    assert raters[0].client.cookies["evalsite_browser"].value not in stored
    assert "127.0.0.1" not in stored


def everything_stored():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([(cursor.execute(f"SELECT * FROM {t}"), cursor.fetchall())[1] for t in tables])


def test_guessing_a_password_is_throttled_without_locking_its_owner_out(admin_user, settings):
    settings.TRUSTED_PROXIES = 1

    def sign_in(password, address):
        fields = {"username": "admin", "password": password}
        return Client().post("/admin/login/", fields, headers={"X-Forwarded-For": address})

    assert all(sign_in("password", "203.0.113.9").status_code == 302 for _ in range(10))
    for number in range(8):  # what comes before the proxy's entry is the guesser's to invent
        assert "correct username" in sign_in("wrong", f"192.0.2.{number}, 203.0.113.7").text
    assert "Too many failed attempts" in sign_in("password", "203.0.113.7").text
    assert sign_in("password", "203.0.113.9").status_code == 302
    assert "203.0.113" not in everything_stored()


def test_a_flood_of_joins_is_throttled_and_those_who_are_in_go_on(monkeypatch):
    monkeypatch.setattr(throttling, "JOINS", 3)  # a class of 500 gets in, in concurrency/
    study = launched_study()
    *admitted, refused = (ClientRater(study, number) for number in range(4))
    assert refused.response.status_code == 429
    assert all(
        is_task(rater.load(url=f"{study.join_path}?rater={n}")) for n, rater in enumerate(admitted)
    )


def test_a_large_body_is_refused_before_it_is_read(client, admin_client):
    def send(client, size):
        return client.post("/new/", b"", "text/plain", CONTENT_LENGTH=str(size)).status_code

    assert [send(client, 2**18), send(admin_client, 2**18), send(admin_client, 2**29)] == [
        413,
        200,
        413,
    ]


def test_deep_nesting_is_refused(admin_user):
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 't')}"}
    for depth in (600, 100_000):
        body = '{"slug": ' + "[" * depth + "]" * depth + "}"
        assert (
            Client().post("/api/studies", body, "application/json", headers=headers).status_code
            == 400
        )


def test_logs_hold_no_address_or_secret():
    message = f"/resume/{'ab' * 16}/?prolific_token=eyJ{'x' * 30}.y"
    message += " from 203.0.113.7, ip=2001:db8::1, redis://:pw@host"
    line = RedactingFormatter().format(logging.makeLogRecord({"msg": message}))
    assert (
        line
        == "/resume/[secret]/?prolific_token=[secret] from [address], ip=[address], redis://[secret]@host"
    )


def test_a_study_with_raters_cannot_be_deleted_in_the_admin(admin_client):
    study = launched_study()
    ClientRater(study, "r").finish()
    for model, pk in (
        ("studies/study", study.pk),
        ("raters/pool", study.pool_id),
        ("corpora/corpus", study.corpus_id),
    ):
        admin_client.post(f"/admin/{model}/{pk}/delete/", {"post": "yes"})
    assert study.judgments.count() == 4


def test_the_api_page_says_which_inputs_are_required(admin_client):
    # A study has "systems" too, so only the part about this route is read.
    page = admin_client.get("/api-docs/").text.partition("/generation")[2].partition("/jobs/")[0]
    places = dict(re.findall(r'<code>(\w+)</code></td><td class="muted">(.*?)</td>', page))
    assert (places["systems"], places["retrain"]) == ("json, required", "json")
