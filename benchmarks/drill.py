"""Kills each part of a site under load, fills its disk, and checks that nothing acknowledged was lost.

    python -m benchmarks.drill [--embedded]

It starts its own site on 127.0.0.1, with two web processes and three workers, and without --embedded its own
PostgreSQL and Redis. All of them store on a small tmpfs that only they can see, so it needs Linux and root.
"""

import argparse
import csv
import hashlib
import io
import itertools
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np

from benchmarks.voting import open_study
from tests.support.pictures import crack, pixels_of, png, save, wall
from tests.support.site import MANAGE, Site, until

WIDTH, HEIGHT = 1100, 600
PIXELS, MASK = wall(WIDTH, HEIGHT), crack(WIDTH, HEIGHT)
CANVAS = 256
OUTAGE_SECONDS = 12
WORKERS = ("cpu worker", "gpu worker", "gpu worker 2")


class Server:
    """PostgreSQL or Redis, as a child of this process. The command ends with its option for the port."""

    def __init__(self, command, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.command, self.options, self.process = [*command, str(self.port)], options, None

    def start(self):
        def listening():
            # A killed PostgreSQL does not start again until its last backend has noticed.
            if not self.process or self.process.poll() is not None:
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                self.process = subprocess.Popen(self.command, **quiet, **self.options)
                time.sleep(1)
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True

        until(listening)

    def kill(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        for pid in [self.process.pid, *map(int, children.read_text().split())]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()


def start_servers(disk, stack):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
    (cluster := disk / "postgres").mkdir()
    shutil.chown(cluster, "postgres")
    owner = {"user": "postgres", "cwd": cluster}
    initdb = [programs / "initdb", "-D", cluster, "-U", "muralsite", "-A", "trust", "-E", "UTF8"]
    subprocess.run(initdb, check=True, capture_output=True, **owner)
    postgres = Server([programs / "postgres", "-D", cluster, "-h", "127.0.0.1", "-k", "", "-p"], **owner)
    redis = Server(["redis-server", "--bind", "127.0.0.1", "--save", "", "--port"], cwd=disk)
    for server in (postgres, redis):
        server.start()
        stack.callback(server.kill)
    ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(postgres.port)]
    until(lambda: not subprocess.run(ready).returncode)
    return postgres, redis


class Load:
    """Four people who never stop. Only what the site acknowledged is remembered."""

    def __init__(self, api):
        self.api, self.study = api, open_study(api, 2)
        self.collection = api.make("collections/", name="Drill")["id"]
        self.canvas = api.mural(wall(CANVAS, CANVAS), None, self.collection, "canvas.png")["id"]
        self.wall = api.mural(PIXELS, MASK, self.collection)["id"]
        self.strokes, self.votes, self.uploads, self.downloads, self.wrong = [], [], {}, [], []
        self.answers, self.slowest, self.ended = Counter(), 0, threading.Event()

    def counts(self):
        return np.array([len(each) for each in (self.strokes, self.votes, self.uploads, self.downloads)])

    def ask(self, method, path, **options):
        started = time.monotonic()
        try:
            answer = self.api.request(method, path, **options)
        except httpx.TransportError:
            self.answers["dropped"] += 1
            raise
        finally:
            self.slowest = max(self.slowest, time.monotonic() - started)
        self.answers[answer.status_code] += 1
        return answer.raise_for_status()

    def keep(self, doing, pause):
        for number in itertools.count():
            if self.ended.wait(pause):
                return
            with suppress(httpx.HTTPError):
                doing(number)

    def paint(self, number):
        change = {"layer": "damage", "value": True, "runs": [*divmod(number, CANVAS), 1]}
        self.ask("POST", f"murals/{self.canvas}/mask/edits/", json={"id": str(uuid.uuid4()), "changes": [change]})
        self.strokes.append(number)

    def vote(self, number):
        key, study = secrets.token_hex(16), self.study["link"].split("/")[-2]
        self.ask("POST", "raters/", json={"study": study, "key": key, "consent": True, "expertise": "none"})
        self.ask("PUT", f"raters/{key}/trials/0/", json={"scores": [5], "milliseconds": number})
        self.votes.append(number)

    def upload(self, number):
        file = png(wall(200, 150, 1000 + number))
        intake = self.ask("POST", f"collections/{self.collection}/upload/", files={"file": (f"{number}.png", file)})
        if not intake.json()["added"] and "disk" not in intake.text:
            self.wrong.append(f"an upload was refused: {intake.text}")
        for mural in intake.json()["added"]:
            self.uploads[mural["id"]] = hashlib.sha256(file).hexdigest()

    def restore(self, number):
        made = self.ask("POST", "restorations/", json={"mural": self.wall, "method": "telea"}).json()
        while not self.ended.wait(0.3) and made["job"]["state"] in ("queued", "running"):
            with suppress(httpx.HTTPError):
                made = self.ask("GET", f"restorations/{made['id']}/").json()
        if made["ready"]:
            self.look(self.ask("GET", f"restorations/{made['id']}/download/").content)
            self.downloads.append(made["id"])

    def look(self, download):
        try:
            whole = np.array_equal(pixels_of(download)[~MASK], PIXELS[~MASK])
        except (OSError, IndexError):
            whole = False
        if not whole:
            self.wrong.append("a half-written download")

    def jobs(self):
        page = {"next": "jobs/?page_size=500"}
        while page["next"]:
            page = self.api.get(page["next"]).raise_for_status().json()
            yield from page["results"]

    def audit(self):
        def get(path):
            return self.api.get(path).raise_for_status().content

        until(lambda: time.sleep(1) or not any(job["state"] in ("queued", "running") for job in self.jobs()), 300)
        failed = [job for job in self.jobs() if job["state"] == "failed"]
        for (kind, error), count in Counter((job["kind"], job["error"]) for job in failed).items():
            print(f"{count} × {kind} failed: {error}")
            if "disk is full" not in error:
                self.wrong.append(f"{kind} failed for a false or unknown cause")
        for job in failed:
            if self.api.ended(self.api.make(f"jobs/{job['id']}/retry/"))["state"] != "done":
                self.wrong.append("a job failed again")
        number = self.api.make(f"murals/{self.canvas}/mask/revisions/")["number"]
        painted = pixels_of(get(f"murals/{self.canvas}/mask/revisions/{number}/image/")).ravel()
        rows = csv.DictReader(io.StringIO(get(f"studies/{self.study['id']}/votes/").decode("utf-8-sig")))
        lost = {
            "strokes": sum(not painted[number] for number in self.strokes),
            "votes": len(set(self.votes) - {int(row["milliseconds"]) for row in rows}),
            "uploads": sum(
                hashlib.sha256(get(f"murals/{pk}/original/")).hexdigest() != sha256
                or pixels_of(get(f"murals/{pk}/tiles/0/0/0/")).shape != (150, 200, 3)
                for pk, sha256 in self.uploads.items()
            ),
        }
        for kind, count in zip(lost, self.counts(), strict=False):
            print(f"{count} {kind} acknowledged, {lost[kind]} lost.")
        print(f"{len(self.downloads)} restorations downloaded and compared.")
        self.wrong += [f"lost {kind}" for kind in lost if lost[kind]]


@contextmanager
def fault(name, load):
    """Then waits until each of the four has succeeded again."""
    load.answers.clear()
    load.slowest = 0
    yield
    mended, before = time.monotonic(), load.counts()
    until(lambda: (load.counts() > before).all(), 300)
    refused = {status: count for status, count in load.answers.items() if status not in (200, 201, 202, 204)}
    print(f"{name:26} all well after {time.monotonic() - mended:3.0f} s; slowest {load.slowest:2.0f} s; {refused}")
    load.wrong += [f"{name}: answered {status}" for status in refused if status not in ("dropped", 503, 507)]


def fill(disk, spare):
    """Keeps it full, as whatever filled it would."""
    end = time.monotonic() + OUTAGE_SECONDS
    with (disk / "ballast").open("ab", buffering=0) as ballast:
        while time.monotonic() < end:
            with suppress(OSError):
                ballast.write(bytes(min(max(shutil.disk_usage(disk).free - spare, 0), 2**26)))
            time.sleep(0.05)
    (disk / "ballast").unlink()


def manage(site, *arguments, **env):
    done = subprocess.run([sys.executable, MANAGE, *arguments], env=site.env | env, capture_output=True, text=True)
    print(f"{arguments[0]}: {(done.stdout + (done.stderr if done.returncode else '')).strip()}")
    return [f"{arguments[0]} failed"] if done.returncode else []


def events(site):
    return [json.loads(line) for line in site.output.splitlines() if line.startswith("{") and line.endswith("}")]


def amid_a_restoration(site):
    def restoring():
        return [line for line in events(site) if line.get("kind") == "restore" and "outcome" not in line]

    seen = len(restoring())
    until(lambda: len(restoring()) > seen)


def harm(site, load, disk, servers):
    with fault("nothing", load):
        time.sleep(3)
    with fault("workers killed", load):
        amid_a_restoration(site)
        for name in WORKERS:
            os.kill(site.pid(name), signal.SIGKILL)
    with fault("web processes killed", load):
        for name in ("web", "web 2"):
            os.kill(site.pid(name), signal.SIGKILL)
    for name, server in zip(("PostgreSQL", "Redis"), servers, strict=False):
        with fault(f"{name} killed", load):
            amid_a_restoration(site)
            server.kill()
            time.sleep(OUTAGE_SECONDS)
            server.start()
    # With a little to spare, rows and uploads still fit and the larger files fail halfway.
    for spare in (100_000, 0):
        with fault(f"disk full, {spare // 1000} kB spare", load):
            amid_a_restoration(site)
            fill(disk, spare)
            for server in servers:
                server.start()
    with fault("backed up", load):
        load.wrong += manage(site, "backup", site.folder / "backup")


def share_out(site, load):
    batch = [load.api.make("restorations/", mural=load.wall, method="telea")["job"] for _number in range(6)]
    done = {job["id"] for job in batch if load.api.ended(job)["state"] == "done"}
    shares = Counter(line["process"] for line in events(site) if line.get("job") in done and "outcome" in line)
    print(f"A batch of {len(batch)} was shared out as {sorted(shares.values())}.")
    if len(shares) < 2:
        load.wrong.append("one worker took the whole batch")

    pixels, mask = wall(4100, 300), crack(4100, 300)
    mural = load.api.mural(pixels, mask, load.collection, "frieze.png")
    made = load.api.make("restorations/", mural=mural["id"], method="auto")
    load.api.ended(made["job"])
    spread = pixels_of(load.api.get(f"restorations/{made['id']}/download/").content)
    files = save(site.folder / "frieze.png", pixels), save(site.folder / "mask.png", mask)
    load.wrong += manage(site, "restore", *files, "-o", site.folder / "alone.png")
    same = np.array_equal(spread, pixels_of(site.folder / "alone.png"))
    lent = sum(line.get("kind") == "fill_share" and line.get("outcome") == "done" for line in events(site))
    print(f"The second worker filled {lent} batches of one mural, whose pixels are {'' if same else 'not '}the same.")
    if not (same and lent):
        load.wrong.append("one mural was not spread, or came out differently")


def drill(folder, embedded, stack):
    (disk := folder / "disk").mkdir()
    folder.chmod(0o755)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", disk], check=True)
    stack.callback(subprocess.run, ["umount", "--lazy", disk])
    env = {"MURALSITE_DATA_DIR": str(disk / "data"), "MURALSITE_LOG_FORMAT": "json", "MURALSITE_URL": ""}
    env |= {"MURALSITE_LEASE_SECONDS": "10", "MURALSITE_THREADS": "1", "DATABASE_URL": "", "REDIS_URL": ""}
    if servers := () if embedded else start_servers(disk, stack):
        env["DATABASE_URL"] = f"postgres://muralsite@127.0.0.1:{servers[0].port}/postgres"
        env["REDIS_URL"] = f"redis://127.0.0.1:{servers[1].port}/0"
    site = Site(folder, env, options=("--web", "2", "--gpu-workers", "2"))
    site.start()
    stack.callback(lambda: print(site.output, file=sys.stderr))
    stack.callback(site.stop)
    load = Load(stack.enter_context(site.administrator()))
    with ThreadPoolExecutor() as pool:
        habits = ((load.paint, 0.4), (load.vote, 0.8), (load.upload, 1.5), (load.restore, 1.5))
        people = [pool.submit(load.keep, *habit) for habit in habits]
        try:
            harm(site, load, disk, servers)
        finally:
            load.ended.set()
        for person in people:
            person.result()
    load.audit()

    share_out(site, load)
    copy = {"MURALSITE_DATA_DIR": str(folder / "copy"), "DATABASE_URL": ""}
    load.wrong += manage(site, "verify")
    load.wrong += manage(site, "restore_backup", folder / "backup", **copy) + manage(site, "verify", **copy)
    return load.wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--embedded", action="store_true", help="on SQLite and the queue of files")
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if not asked.unshared:
        os.execvp("unshare", ["unshare", "--mount", sys.executable, "-um", __spec__.name, "--unshared", *sys.argv[1:]])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        wrong = drill(Path(folder), asked.embedded, stack)
    print("\n".join(f"FAULT: {each}" for each in dict.fromkeys(wrong)) or "No fault.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
