"""The real `manage.py up`, with its server and workers, on a data folder of its own."""

import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.pictures import png, runs_of

MANAGE = Path(__file__).resolve().parents[2] / "manage.py"
PASSWORD = "ochre-and-lapis"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Site:
    def __init__(self, folder, env, command=(sys.executable, MANAGE), options=()):
        self.options = options
        self.folder, self.log, self.command, self.port = folder, folder / "up.log", command, 0
        self.env = os.environ | {"MURALSITE_DATA_DIR": str(folder / "data"), "MURALSITE_LEASE_SECONDS": "5", **env}
        self.env.pop("MURALSITE_MODELS_DIR", None)

    def start(self):
        with self.log.open("w") as log:
            command = [*self.command, "up", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        until(lambda: "gpu worker started" in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        self.url = re.search(r"Muralsite is at (\S+)/ ", self.output)[1]
        self.port = urlsplit(self.url).port

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    @property
    def output(self):
        return self.log.read_text()

    @property
    def first_link(self):
        return re.search(r"http\S+/join/\S+", self.output)[0]

    def pid(self, child):
        return int(re.findall(rf"{child} started, process (\d+)", self.output)[-1])

    def administrator(self):
        """Claim the site, and return an API client with the administrator's token."""
        with httpx.Client(timeout=60) as browser:
            browser.get(self.first_link)
            form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
            browser.post(self.first_link, data=form | {"csrfmiddlewaretoken": browser.cookies["muralsite_csrf"]})
        made = httpx.post(f"{self.url}/api/tokens/", json={"name": "tests"}, auth=("admin", PASSWORD), timeout=60)
        return Api(base_url=f"{self.url}/api/", headers={"Authorization": f"Token {made.json()['token']}"}, timeout=120)


class Api(httpx.Client):
    def make(self, path, **fields):
        return self.post(path, json=fields).raise_for_status().json()

    def job(self, job):
        return self.get(f"jobs/{job['id']}/").json()

    def ended(self, job):
        return until(lambda: (now := self.job(job))["state"] not in ("queued", "running") and now)

    def mural(self, pixels, mask=None, collection=None, name="wall.png"):
        collection = collection or self.make("collections/", name="Cave")["id"]
        [mural] = self.post(f"collections/{collection}/upload/", files={"file": (name, png(pixels))}).json()["added"]
        if mask is not None:
            change = {"layer": "damage", "value": True, "runs": runs_of(mask)}
            self.make(f"murals/{mural['id']}/mask/edits/", id=str(uuid.uuid4()), changes=[change])
        assert self.ended(mural["job"])["state"] == "done"
        return mural


@contextmanager
def own_database():
    """The environment for a new database on the PostgreSQL server that DATABASE_URL names. Empty without one."""
    if not (server := os.environ.get("DATABASE_URL")):
        yield {}
        return
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield {"DATABASE_URL": urlsplit(server)._replace(path=name).geturl()}
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_site(folder, **options):
    with own_database() as env:
        site = Site(folder, env, **options)
        try:
            site.start()
            yield site
        finally:
            site.stop()
            print(site.output)
