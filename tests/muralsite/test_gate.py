"""What stands before every view: rates, sizes, the content security policy and the check of a socket."""

import asyncio
import base64
import hashlib
import re

import pytest
from asgiref.sync import sync_to_async
from django.db import OperationalError

from muralsite import gate, policy
from muralsite.accounts.models import Token
from muralsite.jobs.models import Job, Queue
from tests.support.served import cookie_of, served, socket


def test_a_lecture_hall_and_deep_zoom_stay_within_the_rates():
    now = 0
    door = gate.Gate(None, lambda: now)
    arrival = ["GET /rate/key/", *["GET /static/a.js"] * 20, "POST /api/raters/"]
    assert not any(door.wait("192.0.2.1", request) for request in arrival * 200)
    second = [*["PUT /api/raters/key/trials/0/", "GET /api/raters/key/trials/1/picture/"] * 200]
    second += ["GET /iiif/image/a-original/0,0,512,512/512,512/0/default.jpg"] * 900
    for now in range(15):  # noqa: B007
        assert not any(door.wait("192.0.2.1", request) for request in second)


def test_a_flood_waits_alone_and_the_table_of_clients_is_bounded(monkeypatch):
    now = 0
    door = gate.Gate(None, lambda: now)
    assert [door.wait(f"2001:db8::{each:x}", "POST /api/raters/") for each in range(1100)] == [0] * 1000 + [1] * 100
    assert not door.wait("192.0.2.1", "POST /api/raters/") and not door.wait("2001:db8::1", "GET /")
    now = 1
    assert [door.wait("2001:db8::1", "POST /api/raters/") for _try in range(3)] == [0, 0, 1]
    monkeypatch.setattr(gate, "MOST_CLIENTS", 10)
    assert not any(door.wait(f"192.0.2.{host}", "GET /") for host in range(50)) and len(door.whole_at) == 10


def test_a_refusal_says_when_to_return_on_the_short_ways_too(monkeypatch):
    monkeypatch.setattr(gate, "RATES", (gate.Rate(re.compile(""), 0, 0.1),))
    monkeypatch.setattr("muralsite.asgi.application.whole_at", gate.OrderedDict())
    for path in ("/", "/api/raters/key/", "/api/murals/a/tiles/0/0/0/"):
        refused = served("GET", path)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "10") and "10 s" in refused.text


@pytest.mark.parametrize("path", ["/api/raters/", "/api/collections/", "/sign-in/"])
@pytest.mark.parametrize("stated", [{}, {"Content-Length": str(2**40)}])
def test_a_strangers_endless_body_is_not_read(transactional_db, path, stated):
    sent = []

    async def endless():
        while len(sent) < 100:
            sent.append(1)
            yield bytes(2**14)

    refused = served("POST", path, content=endless(), headers={"Authorization": "Token guessed", **stated})
    assert refused.status_code == 401 and "64 KB" in refused.text and len(sent) == 5


def test_a_member_sends_a_large_edit_and_is_told_the_limit_past_it(annotator, mural):
    headers = {"Authorization": f"Token {Token.issue(annotator.user, 'x')[1]}", "Content-Type": "application/json"}
    edit = f'{{"id": "{mural.pk}", "changes": [{{"layer": "damage", "value": true, "runs": [1, 1, 1]}}]}}'
    large, larger = (
        served("POST", f"/api/murals/{mural.pk}/mask/edits/", content=edit.ljust(size), headers=headers)
        for size in (2**24, 2**24 + 1)
    )
    assert (large.status_code, larger.status_code) == (200, 413) and "16 MB" in larger.text


def test_every_answer_has_a_policy_that_allows_nothing_inline(transactional_db, settings):
    paths = ("/sign-in/", "/static/muralsite/icon.svg", "/api/raters/key/", "/api/raters/no/such/route/")
    policies = {served("GET", path).headers["Content-Security-Policy"] for path in paths}
    assert len(policies) == len(paths)
    assert all(each.startswith("default-src 'none'") and "unsafe" not in each for each in policies)
    viewer = (settings.ASSETS / "static/vendor/openseadragon/openseadragon.min.js").read_bytes()
    rule = re.search(rb'textContent="(@media [^"]*)"', viewer)[1]
    assert base64.b64encode(hashlib.sha256(rule).digest()).decode() in policy.PAGES
    for path in (settings.ASSETS / "templates").rglob("*.html"):
        assert not re.search(r"\s(style|on[a-z]+)=\"", path.read_text()), f"The policy would block something in {path}"


def test_a_socket_opens_only_from_our_own_pages(annotator, settings):
    async def opens(origin):
        async with socket("/ws/jobs/", Host="murals.test", **cookie_of(annotator), **origin) as opened:
            return bool(opened)

    others = ["null", "", "http://[", "https://murals.test.invalid", "https://murals.test:8443", "http://murals.test"]
    settings.CSRF_TRUSTED_ORIGINS = ["https://murals.test"]
    assert asyncio.run(opens({"Origin": "https://murals.test"}))
    assert not any(asyncio.run(opens(each)) for each in [{}, *({"Origin": origin} for origin in others)])


@pytest.mark.parametrize("end", ["token revoked", "signed out", "password changed", "account closed"])
def test_a_socket_ends_with_its_access(annotator, collection, monkeypatch, end):
    user, job = annotator.user, Job.submit("paint_demo", collection.pk, collection.pk, Queue.GPU)
    token, secret = Token.issue(user, "x")
    headers = {"Authorization": f"Token {secret}"} if end == "token revoked" else cookie_of(annotator)
    revoke = {
        "token revoked": token.delete,
        "signed out": annotator.logout,
        "password changed": lambda: (user.set_password("another"), user.save()),
        "account closed": lambda: user.change(active=False, administrator=False),
    }[end]

    async def last_word():
        async with socket("/ws/jobs/", Origin="http://localhost", **headers) as opened:
            assert (await opened.watch(job.pk))["state"] == "queued"
            await sync_to_async(revoke)()
            if end == "token revoked":
                await sync_to_async(job.cancel)()
            else:
                monkeypatch.setattr("muralsite.jobs.consumers.RECHECK_SECONDS", 0)
            return await opened.receive_output(30)

    assert asyncio.run(last_word()) == {"type": "websocket.close", "code": 1008, "reason": "Signed out."}


def test_a_large_body_is_told_to_return_while_the_database_is_away(transactional_db, monkeypatch):
    def away(headers):
        raise OperationalError

    monkeypatch.setattr(gate, "sender_of", away)
    assert served("POST", "/api/collections/", content=bytes(2**17)).status_code == 503
