"""`serve --share`, against a stand-in for cloudflared. No test reaches Cloudflare."""

import json
import os
import re
import signal
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from django.test import RequestFactory
from django.urls import URLResolver, get_resolver

from evalsite.accounts import first_account, sharing, throttling
from evalsite.accounts.sharing_listener import RATERS_ASSETS, RatersOnly
from evalsite.formats.errors import InputError
from evalsite.management.tunnel.cloudflared import Status
from evalsite.management.tunnel.opening import Tunnel, open_tunnel
from evalsite.studies.models import Study
from tests.support import cloudflared
from tests.support.raters import HttpRater, hidden_fields, is_task, prefers_good
from tests.support.site import ROOT, output_rows, wait_until
from tests.support.studies import command

SHARED = "https://quiet-river.example.org"
RATERS_ROUTES = {"rate/<slug:key>/", "join/<slug:token>/", "resume/<slug:secret>/"}


def every_route(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).strip("^$")
        if isinstance(entry, URLResolver):
            yield from every_route(entry.url_patterns, route)
        else:
            yield route


def example_path(route):
    route = re.sub(r"\(\?P<app_label>[^)]*\)", "auth", route)
    return "/" + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "1", route)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def started(folder):
    return json.loads((folder / "started.json").read_text())


@pytest.mark.once
def test_a_simulated_rater_finishes_through_the_tunnel_and_nothing_else_answers(site):
    environment, trust = cloudflared.install(site.folder / "bin")
    site.without_workers().env |= environment
    site.import_outputs(output_rows(3))
    join_path = site.launch(items=3, judgments_per_task=1)
    server = site.start("serve", "--bind", "127.0.0.1:0", "--share")
    first_link = site.output_matching(server, r"first account at (\S+)\n")[1]
    printed = server.log.read_text()
    local = re.search(r"Serving at (\S+)/ ", printed)[1]
    shared = re.search(r"shared, at (https://\S+)/\n", printed)[1]
    assert f"Rater link for trial: {shared}{join_path}\n" in printed
    assert "changes at each start" in printed
    assert first_link.startswith(f"{local}/welcome/")

    tls = urllib.request.HTTPSHandler(context=trust)
    rater = HttpRater(f"{shared}{join_path}?rater=simulated", tls)
    rater.opener.addheaders = [("Origin", shared)]
    rater.load(hidden_fields(rater.page))
    assets = set(re.findall(r'"(/static/[^"]+)"', rater.page))
    while is_task(rater.page):
        rater.load(prefers_good(rater.page))
    assert rater.url.startswith(f"{shared}/rate/")
    assert site.query("select count(*) from studies_judgment") == [(3,)]

    def answer(url, data=None, **headers):
        try:
            with rater.opener.open(urllib.request.Request(url, data, headers)) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    assert {answer(shared + asset)[0] for asset in assets} == {200}
    not_found = answer(f"{shared}/no/such/page")
    assert not_found[0] == 404
    host = local.removeprefix("http://")
    as_if_local = {"Host": host, "X-Forwarded-Host": host, "X-Forwarded-Port": host.split(":")[1]}
    routes = set(every_route())
    assert {"welcome/", "healthz", "admin/login/"} <= routes
    for data, headers in [(None, {}), (None, as_if_local), (b"a=1", {})]:
        paths = {route: shared + example_path(route) for route in routes}
        answering = {r for r, url in paths.items() if answer(url, data, **headers) != not_found}
        assert answering == RATERS_ROUTES
    assert answer(first_link.replace(local, shared)) == not_found
    assert answer(f"{shared}/static/evalsite/staff.css") == not_found
    assert answer(f"{local}/healthz")[0] == 200

    staff = HttpRater(first_link)
    password = dict.fromkeys(("password1", "password2"), "correct horse battery")
    staff.load(hidden_fields(staff.page) | {"username": "lead"} | password)
    recruiting = f"{local}/studies/trial/recruiting/"
    assert shared + join_path in staff.load(url=recruiting)

    tunnel = started(site.folder / "bin")["pid"]

    def warnings():
        dashboard = staff.load(url=f"{local}/studies/trial/dashboard/")
        parts = (staff.load(url=recruiting), dashboard.partition('id="live"')[2])
        return [re.findall("The tunnel has (lost|stopped)", part) for part in parts]

    assert warnings() == [[], []]
    for sent, news, shown in (
        (signal.SIGUSR1, "lost its connection", ["lost"]),
        (signal.SIGUSR1, "connected again", []),
        (signal.SIGKILL, "The tunnel has stopped", ["stopped"]),
    ):
        os.kill(tunnel, sent)
        site.output_matching(server, news)
        assert warnings() == [shown, shown]
    assert local + join_path in staff.load(url=recruiting)
    assert server.log.read_text().count(first_link.partition("=")[2]) == 1
    log = (site.home / "tunnel.log").read_text()
    assert "/join/[secret]/" in log
    assert not re.search("[0-9a-f]{32}", log)


@pytest.mark.once
def test_the_tunnel_outlives_a_web_process_but_not_a_killed_server(site):
    environment, trust = cloudflared.install(site.folder / "bin")
    site.without_workers().env |= environment
    server = site.start("serve", "--bind", "127.0.0.1:0", "--processes", "1", "--share")
    shared = site.output_matching(server, r"shared, at (https://\S+)/\n")[1]

    def icon():
        url = f"{shared}/static/evalsite/icon.svg"
        return HttpRater(url, urllib.request.HTTPSHandler(context=trust)).page

    assert "<svg" in icon()
    parent = psutil.Process(server.pid)
    (web,) = [child for child in parent.children() if child.cmdline() == parent.cmdline()]
    web.terminate()
    wait_until(lambda: is_gone(web.pid))
    assert "<svg" in icon()

    server.kill()
    wait_until(lambda: is_gone(started(site.folder / "bin")["pid"]))
    wait_until(lambda: not sharing.shared_address(site.home))


@pytest.fixture
def stand_in(tmp_path, monkeypatch, settings, capfd):
    settings.EVALSITE_HOME = tmp_path
    for name, value in cloudflared.install(tmp_path / "bin")[0].items():
        monkeypatch.setenv(name, value)
    return tmp_path / "bin"


def test_a_named_tunnel_has_its_fixed_address_until_it_is_closed(stand_in, monkeypatch):
    monkeypatch.setenv("TUNNEL_TOKEN", "of another tunnel")
    with open_tunnel(Tunnel("lab", SHARED), "http://127.0.0.1:9") as address:
        assert address == sharing.raters_address() == SHARED
    assert started(stand_in)["words"] == ["tunnel", "run", "lab"]
    assert "TUNNEL_TOKEN" not in started(stand_in)["settings"]
    assert is_gone(started(stand_in)["pid"])
    assert sharing.raters_address() == ""


def test_a_tunnel_that_is_refused_says_why(stand_in, monkeypatch):
    monkeypatch.setenv("STAND_IN_REFUSES", "1")
    expected = pytest.raises(InputError, match=r"(?s)didn't open.*failed to request quick Tunnel")
    with expected, open_tunnel(Tunnel(), "http://127.0.0.1:9"):
        pass


def test_a_quick_tunnel_is_not_up_until_it_has_connected():
    status = Status()
    for line in (cloudflared.REFUSED, "INF |  https://a-b.trycloudflare.com    |"):
        status.note(line)
    assert (status.address, status.is_up) == ("https://a-b.trycloudflare.com", False)
    status.note(cloudflared.CONNECTED)
    assert status.is_up


@pytest.mark.parametrize(
    ("arguments", "debug", "message"),
    [
        (["--share"], False, "brew install cloudflared"),
        (["--share"], True, "Unset EVALSITE_DEBUG"),
        (["--tunnel=lab"], False, "needs both"),
        (["--tunnel=lab", "--tunnel-url=http://rate.example.org"], False, "must look like"),
        (["--tunnel=-x", f"--tunnel-url={SHARED}"], False, "name or id of a tunnel"),
    ],
)
def test_sharing_that_cannot_work_is_refused_at_once(
    tmp_path, monkeypatch, settings, arguments, debug, message
):
    monkeypatch.setenv("PATH", str(tmp_path))
    settings.DEBUG = debug
    with pytest.raises(CommandError, match=message):
        command("serve", *arguments)


def test_an_address_that_a_crash_left_behind_is_not_used(tmp_path):
    sharing.publish_address(tmp_path, SHARED)
    assert sharing.shared_address(tmp_path) == ""


def test_a_server_that_was_never_shared_warns_of_no_tunnel(admin_client):
    assert "tunnel" not in admin_client.get("/").text


def test_the_shared_assets_are_those_that_raters_pages_name():
    templates = [*(ROOT / "templates/rater").rglob("*.html"), ROOT / "templates/base.html"]
    text = "".join(map(Path.read_text, templates))
    assert set(re.findall(r"{% (?:asset|static) '([^']+)'", text)) == set(RATERS_ASSETS)


@pytest.fixture
def through_tunnel(db):
    """Send a request to the tunnel's application, as its listener would."""
    application = RatersOnly(SHARED)

    def send(request):
        request.environ["wsgi.input"] = type(request.environ["wsgi.input"])(request.body)
        return application(request.environ, lambda *_: None)

    for event in (request_started, request_finished):
        event.disconnect(close_old_connections)
    yield send
    for event in (request_started, request_finished):
        event.connect(close_old_connections)


@pytest.fixture
def study(db, tmp_path):
    (tmp_path / "outputs.csv").write_text("prompt,a,b\nHi?,Good.,Poor.\nWhy?,Good!,Poor!\n")
    (tmp_path / "study.toml").write_text(
        'slug = "s"\ncorpus = "c"\npairs = [["a", "b"]]\nitems = 2\njudgments_per_task = 5\n'
        "quality_checks = false\n"
    )
    command("import_outputs", "c", tmp_path / "outputs.csv")
    command("create_study", tmp_path / "study.toml", "--launch")
    return Study.objects.get()


def join(send, study, name, **headers):
    path = f"{study.join_path}?rater={name}"
    consent = send(RequestFactory().get(path))
    assert [cookie["secure"] for cookie in consent.cookies.values()] == [True, True]
    browser = RequestFactory(headers={"Origin": SHARED} | headers)
    browser.cookies = consent.cookies
    return send(browser.post(path, hidden_fields(consent.content.decode()))).status_code


def test_joining_is_limited_by_the_address_that_cloudflare_saw(
    through_tunnel, study, monkeypatch, settings
):
    monkeypatch.setattr(throttling, "JOINS", 1)
    settings.TRUSTED_PROXIES = 1
    visits = [("192.0.2.1", "192.0.2.7"), ("192.0.2.1", "192.0.2.8"), ("192.0.2.2", "192.0.2.7")]
    statuses = [
        join(through_tunnel, study, n, **{"CF-Connecting-IP": seen, "X-Forwarded-For": claimed})
        for n, (seen, claimed) in enumerate(visits)
    ]
    assert statuses == [302, 429, 302]


def test_cloudflares_header_counts_for_nothing_on_the_sites_own_listener(db, monkeypatch):
    monkeypatch.setattr(throttling, "JOINS", 1)
    requests = [RequestFactory().get("/", HTTP_CF_CONNECTING_IP=f"192.0.2.{n}") for n in (1, 2)]
    assert [throttling.may_join(request, 1) for request in requests] == [True, False]


def test_a_form_from_another_site_is_refused(through_tunnel, study):
    assert join(through_tunnel, study, "r", Origin="https://other.example.org") == 403


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_mistyped_link_is_sent_on_to_the_right_one(through_tunnel, study, scheme):
    path = study.join_path.removesuffix("/")
    response = through_tunnel(RequestFactory().get(path, headers={"X-Forwarded-Proto": scheme}))
    assert response["Location"] == {"http": SHARED + path, "https": study.join_path}[scheme]


def test_staff_are_strangers_through_the_tunnel(through_tunnel, study, client):
    token = first_account.offer_token()
    assert through_tunnel(RequestFactory().get(f"/welcome/?token={token}")).status_code == 404
    client.force_login(User.objects.create_superuser("lead"))
    browser = RequestFactory()
    browser.cookies = client.cookies
    assert through_tunnel(browser.get("/")).status_code == 404
    assert through_tunnel(browser.post(study.join_path, {"x": "y" * 2**18})).status_code == 413
