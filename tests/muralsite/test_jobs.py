import errno
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from queue import Empty

import pytest
from django.utils import timezone
from kombu import Connection

from muralsite.errors import Refusal
from muralsite.jobs.file_broker import Transport
from muralsite.jobs.models import MOST_CRASHES, Job, Queue
from muralsite.jobs.running import Run
from tests.support.site import until


@pytest.fixture
def job(collection):
    return Job.submit("test", uuid.uuid4(), collection.pk, Queue.CPU)


def claimed(job):
    copy = Job.objects.get(pk=job.pk)
    assert copy.claim()
    return Run(copy)


def abandon(job):
    Job.objects.update(lease_until=timezone.now() - timedelta(minutes=1))
    Job.recover_abandoned()
    job.refresh_from_db()


def rename(name):
    def work(run):
        with run.finishing():
            run.job.team.name = name
            run.job.team.save()

    return work


def test_the_file_broker_never_shows_a_worker_half_a_message(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))

    def channel():
        return Connection(transport=Transport, transport_options=folders).channel()

    def send():
        sender = channel()
        for number in range(300):
            sender._put("cpu", {"number": number, "padding": "x" * 50_000})

    reader, received = channel(), []
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        while not sending.done() or reader._size("cpu"):
            with suppress(Empty):
                received.append(reader._get("cpu")["number"])
    assert sorted(received) == list(range(300))


def test_only_one_worker_gets_a_job_and_a_live_lease_is_left_alone(job):
    claimed(job)
    Job.recover_abandoned()
    assert not job.claim() and job.state == "running"


def test_a_worker_that_lost_its_lease_writes_nothing(job, collection):
    slow = claimed(job)
    abandon(job)
    quick = claimed(job)
    slow.perform(rename("stale"))
    collection.refresh_from_db()
    assert collection.name == "Cave 285"
    quick.perform(rename("fresh"))
    collection.refresh_from_db()
    assert collection.name == "fresh" and Job.objects.get().state == "done"


def test_a_job_that_keeps_killing_its_worker_stops_and_can_be_retried(job):
    for _ in range(MOST_CRASHES):
        claimed(job)
        abandon(job)
    assert job.state == "failed" and "died 3 times" in job.error
    job.retry()
    assert (job.state, job.error) == ("queued", "")


def test_progress_reaches_the_row_and_cancelling_stops_the_work(job):
    def work(run):
        run.progress(0.4)
        until(lambda: Job.objects.get().progress == 0.4, 20)
        job.cancel()
        until(lambda: run.progress(0.5), 20)

    claimed(job).perform(work)
    assert Job.objects.get().state == "cancelled"


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (Refusal("The mask is empty."), "The mask is empty."),
        (MemoryError(), "ran out of memory"),
        (OSError(errno.ENOSPC, "/secret/path"), "disk is full"),
        (KeyError("/secret/path"), "unexpected KeyError"),
    ],
)
def test_a_failure_is_readable_and_shows_no_server_path(job, error, shown):
    def work(run):
        raise error

    claimed(job).perform(work)
    job.refresh_from_db()
    assert job.state == "failed" and shown in job.error and "secret" not in job.error
