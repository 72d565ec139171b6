import errno
import threading
import uuid
import zipfile
from contextlib import closing, contextmanager
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from inpaint_app import spreading
from inpaint_app.engine.methods.base import Window
from inpaint_app.models import Restoration
from muralsite.celery import app
from muralsite.jobs.models import Job
from muralsite.operations.presence import report
from tests.support.pictures import wall
from tests.support.work import add_mural, paint

WIDTH, HEIGHT = 2100, 256


@pytest.fixture
def mural(collection, curator, monkeypatch):
    """A round has three windows, which on one thread are two batches."""
    monkeypatch.setenv("MURALSITE_THREADS", "1")
    monkeypatch.setattr(spreading, "WORTH_SECONDS", 0)
    mural, mask = add_mural(collection, wall(WIDTH, HEIGHT)), np.zeros((HEIGHT, WIDTH), bool)
    for left in (500, 1530, 2040):
        mask[100:108, left : left + 24] = True
    paint(curator, mural, mask)
    return mural


def restored(mural, settings, method):
    restoration = Restoration.request(mural, None, method)
    app.tasks["restore"].run(str(restoration.job_id))
    restoration.refresh_from_db()
    assert not Job.objects.filter(kind=spreading.KIND) and not list(settings.DATA_DIR.glob("tmp/share-*"))
    Job.cancel_all()
    with zipfile.ZipFile(settings.DATA_DIR / restoration.file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@contextmanager
def second_worker(monkeypatch, act):
    """Does `act` with each share as soon as it is offered, on a connection of its own. Yields how many it filled."""
    offer, left = spreading.Spreading._offer, []

    def take(job):
        with closing(connection):
            act(job)

    def offered(self, batch):
        job = offer(self, batch)
        (thread := threading.Thread(target=take, args=[job])).start()
        thread.join()
        left.append(len(list(spreading._folder(job.subject).glob("fills-*"))))
        return job

    for _worker in range(2):
        report(uuid.uuid4(), ["gpu"], None)
    with monkeypatch.context() as patch:
        patch.setattr(spreading.Spreading, "_offer", offered)
        yield left


def fill(job):
    app.tasks[job.kind].run(str(job.pk))


def test_two_workers_give_the_very_pixels_of_one(mural, settings, monkeypatch):
    alone = restored(mural, settings, "auto")
    with second_worker(monkeypatch, fill) as left:
        assert restored(mural, settings, "auto") == alone
    assert left == [1]


def test_a_share_is_taken_back_from_a_worker_that_is_absent_different_or_dead(mural, settings, monkeypatch):
    def differ(job):
        with monkeypatch.context() as patch:
            patch.setattr(spreading, "__version__", "0")
            fill(job)

    def die(job):
        assert job.claim()
        Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(minutes=1))
        # As the waiting worker's own sweep would.
        monkeypatch.setattr("inpaint_app.spreading.sleep", lambda _: Job.recover_abandoned())

    alone = restored(mural, settings, "telea")
    for act in (lambda job: None, differ, die):
        with second_worker(monkeypatch, act) as left:
            assert restored(mural, settings, "telea") == alone
        assert left == [0]

    def no_room(*arguments, **arrays):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", no_room)
    assert restored(mural, settings, "telea") == alone


def test_a_window_arrives_with_all_its_parts(tmp_path):
    rng = np.random.default_rng(0)
    picture, guide, donor = rng.random((3, 4, 5, 3), np.float32)
    hole, wanted, intact, paint = rng.random((4, 4, 5)) > 0.5
    sent = Window(picture, hole, wanted, intact, 2**31 - 1, guide, (donor, paint), picture[..., 0])
    np.savez(tmp_path / "window.npz", **spreading._arrays(sent))
    np.testing.assert_equal(vars(spreading._window(tmp_path / "window.npz")), vars(sent))
