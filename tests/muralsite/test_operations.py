import json
import os
import subprocess
import sys
import uuid
from datetime import timedelta

from django.utils import timezone

from muralsite.accounts.models import User
from muralsite.jobs import running
from muralsite.jobs.models import Job, Queue
from muralsite.logs import JsonLines
from muralsite.operations.models import Worker
from muralsite.operations.presence import report
from tests.support.site import MANAGE
from tests.support.work import client_for


def failing(visitor, path="/health/"):
    answer = visitor.get(path)
    names = {name for name, ok in answer.json()["checks"].items() if not ok}
    assert (answer.status_code, answer.json()["ok"]) == ((503, False) if names else (200, True))
    return names


def test_health_names_what_is_down_and_only_some_of_that_stops_serving(collection, visitor, settings, monkeypatch):
    monkeypatch.setattr("muralsite.operations.health.LEAST_FREE_BYTES", 0)
    report(uuid.uuid4(), ["cpu"], None)
    assert failing(visitor) == {"gpu_workers"}
    report(uuid.uuid4(), ["gpu"], None)
    assert not failing(visitor)
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    monkeypatch.setattr("muralsite.operations.health.LEAST_FREE_BYTES", 2**70)
    assert failing(visitor) == {"cpu_workers", "gpu_workers", "room"} and not failing(visitor, "/health/ready/")
    settings.DATA_DIR /= "unmounted"
    assert failing(visitor, "/health/ready/") == {"storage"} and not failing(visitor, "/health/live/")


def test_administrators_see_workers_and_jobs(collection):
    busy, _waiting, failed = (Job.submit(kind, uuid.uuid4(), collection.pk, Queue.GPU) for kind in ("aa1", "bb2", "c"))
    busy.claim()
    Job.objects.filter(pk=failed.pk).update(state="failed", error="No memory.")
    report(lost := uuid.uuid4(), ["cpu"], None)
    Worker.objects.filter(pk=lost).update(seen_at=timezone.now() - timedelta(minutes=5))
    report(uuid.uuid4(), ["gpu"], busy.pk)
    page = client_for(User.objects.create_superuser("admin")).get("/operations/")
    assert [[each[key] for key in ("workers", "working", "waiting")] for each in page.context["queues"]] == [
        [0, 0, 0],
        [1, 1, 1],
    ]
    for shown in ("Silent since", 'tag on">aa1', "bb2", "No memory.", "Try again", "No worker takes the cpu queue"):
        assert shown in page.text


def test_a_jobs_log_lines_are_json_that_names_it(collection, caplog):
    job = Job.submit("test", uuid.uuid4(), collection.pk, Queue.CPU)
    job.claim()
    with caplog.at_level("DEBUG", "muralsite.jobs.running"):
        running.Run(job).perform(lambda run: {}["two\nlines"])
    _started, failure, end = lines = [json.loads(JsonLines().format(record)) for record in caplog.records]
    assert {(line["job"], line["attempt"]) for line in lines} == {(str(job.pk), 1)}
    assert "KeyError" in failure["traceback"] and end["outcome"] == "failed"


def test_training_gives_way_to_a_preview_only_on_a_worker_that_takes_both(collection, monkeypatch):
    training, _preview = (Job.submit("test", uuid.uuid4(), collection.pk, queue) for queue in (Queue.GPU, Queue.CPU))
    training.claim()
    assert not running.Run(training).is_in_the_way()
    monkeypatch.setattr(running.this, "queues", ["cpu", "gpu"])
    assert running.Run(training).is_in_the_way()


def test_the_deployment_check_is_clean_behind_tls():
    env = os.environ | {"MURALSITE_URL": "https://murals.example.org"}
    command = [sys.executable, MANAGE, "check", "--deploy", "--fail-level", "WARNING"]
    assert "no issues" in subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
