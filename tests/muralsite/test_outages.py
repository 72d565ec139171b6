"""What benchmarks/drill.py tries on a whole site, one fault at a time."""

import logging
import os
import shutil
import socket
import subprocess
import uuid
from contextlib import contextmanager, suppress

import pytest
from django.db import OperationalError, connection, transaction
from kombu import Connection
from kombu.exceptions import KombuError

from annotations.imaging.arrays import from_array
from annotations.imaging.errors import blaming
from annotations.models import MaskSet
from muralsite.errors import NoRoom
from muralsite.jobs.file_broker import Transport
from muralsite.jobs.models import MOST_CRASHES, Job, Queue
from muralsite.jobs.running import Run
from muralsite.logs import WithoutSecrets
from muralsite.operations.tasks import clear_leftovers
from tests.support.pictures import crack, wall
from tests.support.site import until
from tests.support.work import paint


@pytest.fixture
def job(collection, monkeypatch):
    monkeypatch.setattr("muralsite.jobs.running.RETRY_SECONDS", 0)
    return Job.submit("test", uuid.uuid4(), collection.pk, Queue.CPU)


def attempt(job, work):
    assert job.claim()
    Run(job).perform(work)
    job.refresh_from_db()
    return job.state


def lose_connection(*_):
    connection.ensure_connection()
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")
    connection.connection.set_progress_handler(lambda: 1, 1)
    try:
        Job.objects.count()
    finally:
        connection.connection.set_progress_handler(None, 1)


def fill_database(*_):
    """The database's own error."""
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DO 'BEGIN RAISE disk_full; END'")
        cursor.execute("PRAGMA max_page_count = 1")
        try:
            cursor.execute("CREATE TABLE ballast AS SELECT zeroblob(50000000)")
        finally:
            connection.connection.execute("PRAGMA max_page_count = 1000000000")


def test_a_job_that_loses_the_database_is_tried_again_but_not_for_ever(job):
    assert [attempt(job, lose_connection) for _ in range(MOST_CRASHES)] == ["queued", "queued", "failed"]
    assert "database failed" in job.error


def test_a_failure_keeps_its_cause_until_a_full_database_can_take_it(job):
    refusals = [1, 2]

    def refusing(execute, sql, *arguments):
        if sql.startswith("UPDATE") and '"error"' in sql and refusals:
            raise OperationalError(refusals.pop())
        return execute(sql, *arguments)

    with connection.execute_wrapper(refusing):
        assert attempt(job, fill_database) == "failed"
    assert not refusals and "disk is full" in job.error


@pytest.mark.parametrize(("trouble", "status"), [(lose_connection, 503), (fill_database, 507)])
def test_a_stroke_that_the_database_cannot_take_is_refused_as_one_to_send_again(
    curator, mural, monkeypatch, trouble, status
):
    monkeypatch.setattr(MaskSet, "_paint", trouble)
    assert paint(curator, mural, crack()).status_code == status


def test_a_full_disk_is_not_blamed_on_the_photograph():
    with pytest.raises(NoRoom, match="disk is full"), blaming("wall.png"):
        from_array(wall()).pngsave("/dev/full")


@contextmanager
def own_redis(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            yield server, f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_a_worker_whose_job_ends_while_redis_is_down_is_free_for_the_next(settings, tmp_path, monkeypatch):
    with own_redis(tmp_path) as (server, url):
        broker = Connection(url, transport_options=settings.REDIS_OPTIONS)
        queue = broker.ensure_connection(max_retries=600, interval_start=0.05, interval_step=0).SimpleQueue("cpu")
        queue.consumer.qos(prefetch_count=1)
        queue.put("job")
        message = until(queue.get_nowait)
        assert not queue.channel.qos.can_consume()
        server.kill()
        server.wait()
    with suppress(*broker.connection_errors):
        message.ack()
    assert queue.channel.qos.can_consume()

    monkeypatch.setattr("kombu.utils.functional.sleep", lambda _: pytest.fail("A request would wait for Redis."))
    with pytest.raises(KombuError):
        Connection(url, transport_options=settings.REDIS_OPTIONS).default_channel  # noqa: B018


def test_the_file_broker_keeps_nothing_but_messages_that_a_full_disk_could_cut_short(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    (tmp_path / "cpu.exchange").touch()
    queue = Connection(transport=Transport, transport_options=folders).SimpleQueue("cpu", no_ack=True)
    queue.put("job")
    assert queue.get_nowait().payload == "job"
    assert [path.stat().st_size for path in tmp_path.iterdir()] == [0]


def test_a_failed_request_is_logged_without_its_secret():
    record = logging.LogRecord("django.request", 40, "", 0, "%s: %s", ("Error", "/api/raters/k3y/trials/0/"), None)
    assert WithoutSecrets().filter(record) and record.getMessage() == "Error: /api/raters/…/trials/0/"


def test_only_what_a_dead_process_left_long_ago_is_cleared(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    gone, kept = ["tmp/a", "tmp/b/c", "murals/m/.1.partial"], ["tmp/d/old", "tmp/d/new", "murals/m/working-1.tif"]
    for name in (*gone, *kept, "murals/m/.new.partial"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for path in tmp_path.rglob("*"):
        if "new" not in path.name:
            os.utime(path, (0, 0))
    clear_leftovers()
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {*kept, "murals/m/.new.partial"}
