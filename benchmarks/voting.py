"""Simulated volunteers vote at once on a site that this script starts on 127.0.0.1, with its embedded defaults.

    python -m benchmarks.voting [--volunteers 200] [--trials 12] [--think 4]

Each loads the page and enrols, then for every trial fetches the picture, thinks, and votes. One vote in ten is double
clicked, and one in ten is sent again after hanging up on the answer. A curator watches the live results meanwhile.
"""

import argparse
import csv
import http.client
import io
import json
import os
import random
import secrets
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout
from pathlib import Path

import httpx
import numpy as np

from tests.support.pictures import crack, wall
from tests.support.site import PASSWORD, running_site

waits = defaultdict(list)


class Browser:
    """On http.client, which takes far less of the server's processor than httpx."""

    def __init__(self, port):
        self.connection, self.used = http.client.HTTPConnection("127.0.0.1", port, timeout=30), 0

    def send(self, method, path, body=None):
        # The server drops a connection that idles for five seconds.
        if time.monotonic() - self.used > 4:
            self.connection.close()
        self.connection.request(method, path, body and json.dumps(body).encode(), {"Content-Type": "application/json"})

    def answer(self, kind, started):
        response = self.connection.getresponse()
        content = response.read()
        self.used = time.monotonic()
        waits[kind].append(self.used - started)
        if response.status >= 400:
            raise RuntimeError(f"{kind}: {response.status} {content[:200]}")
        return content

    def ask(self, kind, *request):
        started = time.monotonic()
        self.send(*request)
        return self.answer(kind, started)


def volunteer(number, port, study, think):
    """Returns the votes that it meant to cast. Each one's response time is its serial number."""
    rng, browser, twin, key, meant = random.Random(number), Browser(port), Browser(port), secrets.token_hex(16), []
    with closing(browser.connection), closing(twin.connection):
        time.sleep(rng.uniform(0, 2 * think))
        browser.ask("page", "GET", f"/rate/{study}/")
        enrolment = {"study": study, "key": key, "consent": True, "expertise": "none"}
        for position in json.loads(browser.ask("enrolment", "POST", "/api/raters/", enrolment))["unrated"]:
            trial = f"/api/raters/{key}/trials/{position}/"
            browser.ask("picture", "GET", trial + "picture/")
            time.sleep(think * rng.uniform(0.5, 1.5))
            serial, score, luck = 1000 * (number + 1) + position, rng.randint(1, 10), rng.random()
            vote, started = ("PUT", trial, {"scores": [score], "milliseconds": serial}), time.monotonic()
            if luck < 0.2:
                twin.send(*vote)
            if luck < 0.1:
                twin.connection.close()
            browser.ask("vote", *vote)
            if 0.1 <= luck < 0.2:
                twin.answer("vote", started)
            meant.append((serial, score))
    return meant


def watch(site, study, ended):
    with httpx.Client(base_url=site.url, timeout=60) as curator:
        curator.get("/sign-in/")
        form = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": curator.cookies["muralsite_csrf"]}
        curator.post("/sign-in/", data=form)
        while not ended.wait(5):
            waits["live results"].append(curator.get(study["page"]).raise_for_status().elapsed.total_seconds())


def open_study(api, trials):
    collection = api.make("collections/", name="Simulated")["id"]
    for seed in range(trials):
        mural = api.mural(wall(512, 512, seed), crack(512, 512), collection, f"wall{seed}.png")
        api.ended(api.make("restorations/", mural=mural["id"], method="telea")["job"])
    design = {"title": "Load", "simulated": True, "practice": 0, "anchors": [], "launch": True}
    study = api.make("studies/", collection=collection, **design)
    api.ended(study["job"])
    for job in api.get("jobs/", params={"page_size": 500}).json()["results"]:
        api.ended(job)
    return study


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--volunteers", type=int, default=200)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--think", type=float, default=4, help="mean seconds before each vote")
    asked = parser.parse_args()
    for name in ("DATABASE_URL", "REDIS_URL", "MURALSITE_URL"):
        os.environ.pop(name, None)
    with (
        # The server's log is printed when it stops, and is no part of the results.
        redirect_stdout(sys.stderr),
        tempfile.TemporaryDirectory() as folder,
        running_site(Path(folder)) as site,
        site.administrator() as api,
    ):
        study, ended = open_study(api, asked.trials), threading.Event()
        key = study["link"].split("/")[-2]
        with ThreadPoolExecutor(asked.volunteers + 1) as pool:
            watching = pool.submit(watch, site, study, ended)
            try:
                crowd = pool.map(lambda n: volunteer(n, site.port, key, asked.think), range(asked.volunteers))
                meant = Counter(vote for votes in crowd for vote in votes)
            finally:
                ended.set()
            watching.result()
        rows = csv.DictReader(io.StringIO(api.get(f"studies/{study['id']}/votes/").content.decode("utf-8-sig")))
        stored = Counter((int(row["milliseconds"]), int(row["score"])) for row in rows)
    lost, extra = (meant - stored).total(), (stored - meant).total()
    print(f"{asked.volunteers} simulated volunteers cast {meant.total()} votes: {lost} lost, {extra} duplicated.")
    print(f"{'request':14}{'count':>7}{'median':>9}{'95th':>9}{'slowest':>9}  (ms)")
    for kind, seconds in waits.items():
        print(f"{kind:14}{len(seconds):7}" + "".join(f"{1000 * s:9.0f}" for s in np.percentile(seconds, [50, 95, 100])))
    return bool(lost or extra)


if __name__ == "__main__":
    sys.exit(main())
