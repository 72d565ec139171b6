"""A running site, the three ways to reach it, and the stopwatch."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import django
from playwright.sync_api import sync_playwright

from tests.support.editing import sign_in
from tests.support.pictures import crack, wall
from tests.support.site import MANAGE, running_site

PATIENCE = 900


def cpu_seconds(root):
    """Of a process's descendants, living or ended, and of itself unless it is this one."""
    children, used = defaultdict(list), {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields, pid = path.read_text().rpartition(")")[2].split(), int(path.parent.name)
            children[int(fields[1])].append(pid)
            used[pid] = sum(map(int, fields[13:15] if pid == os.getpid() else fields[11:15]))

    def ticks(pid):
        return used[pid] + sum(map(ticks, children[pid]))

    return ticks(root) / os.sysconf("SC_CLK_TCK")


class Bench:
    def __init__(self, site, playwright):
        self.site, self.playwright, self.api = site, playwright, site.administrator()
        self.api.timeout = PATIENCE
        self.results = defaultdict(dict)

    @cached_property
    def browser(self):
        executable = shutil.which("chromium") or shutil.which("google-chrome")
        browser = self.playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        context = browser.new_context(base_url=self.site.url, viewport={"width": 1360, "height": 850})
        context.set_default_timeout(1000 * PATIENCE)
        sign_in(context.new_page())
        return context

    @contextmanager
    def timed(self, size, feature, through, given, alone=False):
        """`alone` counts only the web process's CPU, for a request whose jobs are not waited for."""
        root = self.site.pid("web") if alone else os.getpid()
        used, started = cpu_seconds(root), time.perf_counter()
        yield
        figures = time.perf_counter() - started, cpu_seconds(root) - used
        row = self.results[feature, through][size] = given, *(f"{each:.{1 + (each < 1)}f}" for each in figures)
        print(f"{feature:44}{through:9}{row[0]:>14}{row[1]:>7} s{row[2]:>7} s of CPU", flush=True)

    def command(self, *arguments, **env):
        command = [sys.executable, MANAGE, *map(str, arguments)]
        done = subprocess.run(command, env=self.site.env | env, capture_output=True, text=True)
        assert not done.returncode, done.stderr

    def fetch(self, path):
        return self.api.get(path).raise_for_status()

    def send(self, path, file, **fields):
        with file.open("rb") as content:
            return self.api.post(path, files={"file": content}, data=fields).raise_for_status().json()

    def idle(self, job=None):
        """Wait for one job, or for all. In the database, since asking the server would add to its CPU time."""
        from muralsite.jobs.models import ACTIVE, Job, State

        deadline = time.monotonic() + PATIENCE
        while Job.objects.filter(state__in=ACTIVE, **{"pk": job["id"]} if job else {}).exists():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.025)
        failed = list(Job.objects.filter(state=State.FAILED).values_list("kind", "error"))
        assert not failed, failed

    def drop_jobs(self):
        from muralsite.jobs.models import Job

        Job.cancel_all()
        for message in (self.site.folder / "data" / "queue").glob("*.msg"):
            message.unlink(missing_ok=True)

    def warm(self):
        """Or the first feature to need a network would pay for loading it."""
        mural = self.api.mural(wall(), crack())
        self.api.make("restorations/", mural=mural["id"])
        self.api.make("previews/warm/", mask=self.fetch(f"murals/{mural['id']}/mask/sets/").json()[0]["id"])
        self.idle()


@contextmanager
def running_bench(folder):
    with running_site(folder) as site, sync_playwright() as playwright:
        # Django would take Playwright's event loop for an asynchronous view's.
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="muralsite.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
        django.setup()
        bench = Bench(site, playwright)
        bench.warm()
        yield bench
