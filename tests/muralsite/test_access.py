"""Every route, by every method, as everyone. access.txt says who may do what."""

import asyncio
import io
import json
import re
from http.cookies import SimpleCookie
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from django.contrib.admindocs.views import simplify_regex
from django.db import transaction
from django.urls import get_resolver, resolve
from rest_framework.test import APIClient

from inpaint_app.gallery.express import TILES
from inpaint_app.gallery.models import Gallery
from inpaint_app.review.express import PREFIX
from muralsite import asgi
from tests.support.furnished import PRIVATE, SIZE, furnish
from tests.support.pages import routes
from tests.support.pictures import png, wall
from tests.support.served import served, socket
from tests.support.typed import escapes
from tests.support.work import client_for

PEOPLE = ("anonymous", "volunteer", "outsider", "annotator", "curator", "administrator")
IN, OUT = "let in", "sent to sign in"
ANSWERS = {
    "anyone": (IN, IN, IN, IN, IN, IN),
    "published": (IN, IN, IN, IN, IN, IN),
    "secret": (IN, IN, IN, IN, IN, IN),
    "account": (OUT, OUT, IN, IN, IN, IN),
    "founder": (OUT, OUT, IN, 403, IN, IN),
    "member": (OUT, OUT, 404, IN, IN, IN),
    "socket": (OUT, OUT, 404, IN, IN, IN),
    "curator": (OUT, OUT, 404, 403, IN, IN),
    "hidden": (OUT, OUT, 404, 404, IN, IN),
    "owner": (OUT, OUT, 404, 404, IN, 404),
    "administrator": (OUT, OUT, 403, 403, 403, IN),
}
SECRETS = ("joining", "link", "rater")
# The ids that a stranger may come across.
PUBLIC = ("collection", "exhibit")


class Line(NamedTuple):
    who: str
    method: str
    path: str
    body: str = "{}"

    def filled(self, ids):
        return Line(*(re.sub(r"\{(\w+)\}", lambda name: ids[name[1]], part) for part in self))


def table(sockets=False):
    rows = (row.split(None, 3) for row in Path(__file__).with_name("access.txt").read_text().splitlines())
    lines = [Line(row[0], each, *row[2:]) for row in rows if row and row[0] != "#" for each in row[1].split(",")]
    return [line for line in lines if (line.who == "socket") == sockets]


def methods_of(view):
    """Nothing tells which methods a plain function takes, so each page is also sent a POST."""
    if not hasattr(view, "cls"):
        return {"GET"} if not hasattr(view, "view_class") or "get" in view.view_class.http_method_names else {"POST"}
    handled = getattr(view, "actions", None) or dir(view.cls)
    return {method.upper() for method in view.cls.http_method_names if method in handled} - {"HEAD", "OPTIONS"}


def outcome(answer):
    if answer.status_code == 401 or answer.headers.get("Location", "").startswith("/sign-in/?next="):
        return OUT
    # The health check's own answer, since no worker runs here.
    if answer.status_code == 503 and b'"checks"' in answer.content:
        return IN
    # A 400 or a 415 is about what was sent, and comes only after the check of who sent it.
    return IN if answer.status_code <= 400 or answer.status_code == 415 else answer.status_code


class Visits:
    def __init__(self):
        people, self.ids = furnish()
        self.client = APIClient(raise_request_exception=False)
        self.sessions = {name: client_for(user).cookies["muralsite_session"].value for name, user in people.items()}
        self.faults = []

    def headers(self, person, line):
        """A volunteer has only a key, and tries it wherever an account is wanted."""
        if person == "volunteer" and ANSWERS[line.who][1] == OUT:
            key = self.ids["rater"]
            return {"Authorization": f"Token {key}", "Cookie": f"muralsite_session={key}"}
        return {"Cookie": f"muralsite_session={self.sessions.get(person, '')}"}

    def ordinary(self, person, line):
        """Rolled back, so that each finds the site as it was."""
        self.client.cookies = SimpleCookie()
        fields, form = self.ids | json.loads(line.body), "json"
        if "file" in fields:
            fields["file"], form = io.BytesIO(png(wall(*SIZE))), "multipart"
            fields["file"].name = "wall.png"
        options = {"data": fields, "format": form} if line.method not in ("GET", "HEAD", "OPTIONS") else {}
        with transaction.atomic():
            send = getattr(self.client, line.method.lower())
            answer = send(line.path, headers=self.headers(person, line), **options)
            transaction.set_rollback(True)
        return answer

    def served(self, person, line):
        return served(line.method, line.path, headers=self.headers(person, line))

    def expect(self, wanted, person, line, way):
        answer = way(person, line)
        if outcome(answer) != wanted:
            self.faults.append(f"{line.method} {line.path} as {person}: {answer.status_code}, not {wanted}")
        if person in PEOPLE[:3]:
            hidden = [PRIVATE, *(pk for name, pk in self.ids.items() if name not in PUBLIC and pk not in str(line))]
            text = f"{answer.headers} {getattr(answer, 'content', '')}"
            self.faults += [f"{line.method} {line.path} shows {person} {each}" for each in hidden if each in text]
        return answer


def test_every_route_has_its_line():
    some = dict.fromkeys(re.findall(r"\{(\w+)\}", str(table())), "00000000-0000-4000-8000-000000000000")
    listed = {(resolve(urlsplit(line.filled(some).path).path).func, line.method) for line in table()}
    missing = [
        f"WHO  {method}  {simplify_regex(route)}"
        for route, view in routes(get_resolver())
        for method in methods_of(view)
        if (view, method) not in listed
    ]
    opened = {line.path for line in table(sockets=True)}
    missing += [f"socket  GET  /{each.pattern}" for each in asgi.SOCKETS if f"/{each.pattern}" not in opened]
    advice = "Add these to tests/muralsite/access.txt, whose head explains WHO. Give each <part> a value or a {name}:"
    assert not missing, "\n".join([advice, *missing])


def test_each_route_lets_in_only_those_it_should_and_keeps_what_was_typed_as_text(transactional_db, settings):
    # It would put a thread and an event loop around each of these requests, and none is for a static file.
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if "servestatic" not in name]
    visits = Visits()
    lines = [line.filled(visits.ids) for line in table()]
    for line in lines:
        express = line.method == "GET" and (TILES.match(line.path) or line.path.startswith(PREFIX))
        for person, wanted in zip(PEOPLE, ANSWERS[line.who], strict=True):
            answer = visits.expect(wanted, person, line, visits.ordinary)
            if person == "curator" and line.method == "GET":
                whole = visits.served(person, line) if answer.streaming else answer
                visits.faults += [f"{line.path}: {fault}" for fault in escapes(whole.headers, whole.content)]
            # The short ways through the server have no middleware to fall back on.
            if express:
                visits.expect(wanted, person, line, visits.served)
        if line.method == "GET" and not line.path.startswith("/api/") and ANSWERS[line.who][2] != IN:
            visits.expect(ANSWERS[line.who][2], "outsider", line._replace(method="POST"), visits.ordinary)

    guessed = visits.ids | dict.fromkeys(SECRETS, "A" * 22)
    Gallery.objects.update(published=False)
    for line in (line.filled(guessed) for line in table() if line.who in ("secret", "published")):
        visits.expect(404, "administrator", line, visits.served if line.method == "GET" else visits.ordinary)

    async def listen(line, person):
        async with socket(line.path, Origin="http://localhost", **visits.headers(person, line)) as opened:
            return OUT if not opened else IN if "state" in await opened.watch(visits.ids["job"]) else 404

    for line in table(sockets=True):
        assert tuple(asyncio.run(listen(line, person)) for person in PEOPLE) == ANSWERS["socket"]
    assert not visits.faults, "\n".join(visits.faults)
