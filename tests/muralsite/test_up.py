"""The real `up`: its processes, its sockets, and what killing them does."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.pictures import pixels_of, wall
from tests.support.site import MANAGE, PASSWORD, running_site, until

pytestmark = pytest.mark.database

WIDTH, HEIGHT = 2100, 1100
PIXELS = wall(WIDTH, HEIGHT)
# Scratches in every tile, so that the job takes long enough to be caught in the middle.
MASK = np.zeros((HEIGHT, WIDTH), bool)
MASK[40::200] = True


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="module")
def api(site):
    with site.administrator() as client:
        yield client


@pytest.fixture(scope="module")
def mural(api):
    return api.mural(PIXELS, MASK)


def socket(site, **headers):
    return connect(f"ws://127.0.0.1:{site.port}/ws/jobs/", additional_headers=headers, proxy=None)


def under_way(site, api, mural):
    """A restoration that its WebSocket has just shown to be part done."""
    restoration = api.make("restorations/", mural=mural["id"])
    with socket(site, Authorization=api.headers["Authorization"]) as live:
        live.send(json.dumps({"watch": [restoration["job"]["id"]]}))
        job = until(lambda: (job := json.loads(live.recv(120)))["progress"] > 0 and job)
    assert job["state"] == "running"
    return restoration


def assert_whole(api, restoration):
    assert api.ended(restoration["job"])["state"] == "done"
    restored = pixels_of(api.get(f"restorations/{restoration['id']}/download/").content)
    assert np.array_equal(restored[~MASK], PIXELS[~MASK])
    assert 0 < np.abs(restored.astype(int) - PIXELS)[MASK].mean() < 10


def alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_a_worker_killed_mid_job_is_restarted_and_the_job_finishes(site, api, mural):
    restoration, worker = under_way(site, api, mural), site.pid("gpu worker")
    os.kill(worker, signal.SIGKILL)
    assert api.job(restoration["job"])["state"] == "running"
    assert_whole(api, restoration)
    assert site.pid("gpu worker") != worker
    checks = httpx.get(f"{site.url}/health/").json()["checks"]
    assert all(checks[name] for name in ("database", "storage", "broker", "cpu_workers", "gpu_workers"))


def test_a_cancelled_job_leaves_no_result_and_frees_the_worker(site, api, mural):
    restoration = under_way(site, api, mural)
    assert api.make(f"jobs/{restoration['job']['id']}/cancel/")["state"] == "cancelled"
    assert api.ended(api.make("restorations/", mural=mural["id"], method="telea")["job"])["state"] == "done"
    assert not api.get(f"restorations/{restoration['id']}/").json()["ready"]


def test_the_web_process_is_restarted_and_never_loads_torch(site, api, mural):
    assert "libtorch" not in Path(f"/proc/{site.pid('web')}/maps").read_text()
    os.kill(site.pid("web"), signal.SIGKILL)
    until(lambda: site.output.count("web started") == 2)
    assert api.get(f"murals/{mural['id']}/").json()["ready"]


def test_sockets_are_for_members_on_our_own_pages(site, api, mural):
    link = api.make("invitations/", collection=api.make("collections/", name="Other")["id"], role="curator")["link"]
    with httpx.Client(timeout=60) as browser:
        browser.get(link)
        form = {"username": "outsider", "password1": PASSWORD, "password2": PASSWORD}
        browser.post(link, data=form | {"csrfmiddlewaretoken": browser.cookies["muralsite_csrf"]})
        cookie = f"muralsite_session={browser.cookies['muralsite_session']}"
    for headers in (
        {"Origin": site.url},
        {"Authorization": "Token x"},
        {"Cookie": cookie, "Origin": "http://x.invalid"},
    ):
        with pytest.raises(InvalidStatus, match="403"), socket(site, **headers):
            pass
    with socket(site, Cookie=cookie, Origin=site.url) as live:
        live.send(json.dumps({"watch": [mural["job"]["id"]]}))
        assert json.loads(live.recv(60)) == {"id": mural["job"]["id"], "detail": "No such job."}


def test_a_port_in_use_is_named(site):
    second = subprocess.run([sys.executable, MANAGE, "up", "--port", str(site.port)], env=site.env, capture_output=True)
    assert second.returncode == 1 and b"Choose another with --port" in second.stderr


def test_ctrl_c_stops_everything_and_the_next_start_finishes_the_job(site, api, mural):
    key = site.folder / "data/secret-key"
    secret, restoration = key.read_text(), under_way(site, api, mural)
    children = [site.pid(child) for child in ("web", "cpu worker", "gpu worker")]
    assert site.stop() == 0 and not any(map(alive, children))
    site.start()
    assert_whole(api, restoration)
    assert key.read_text() == secret and key.stat().st_mode & 0o077 == 0
    assert "/join/" not in site.output


def test_children_do_not_outlive_a_killed_supervisor(site):
    children = [site.pid(child) for child in ("web", "cpu worker", "gpu worker")]
    site.process.kill()
    assert until(lambda: not any(map(alive, children)), 30)
