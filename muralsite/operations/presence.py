"""A worker's roll call."""

import logging
import os
import socket
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from muralsite import __version__
from muralsite.jobs import running
from muralsite.operations.models import Worker

logger = logging.getLogger(__name__)

# How long a worker that died without a word stays on the page.
MOURNED = timedelta(hours=1)


def report(pk: uuid.UUID, queues: Sequence[str], job: uuid.UUID | None) -> None:
    if not Worker.objects.filter(pk=pk).update(job=job, seen_at=Now()):
        Worker.objects.filter(seen_at__lt=Now() - MOURNED).delete()
        facts = {"host": socket.gethostname(), "process": os.getpid(), "software": __version__}
        Worker.objects.create(pk=pk, queues=list(queues), job=job, seen_at=Now(), **facts)


def keep_reporting(queues: Sequence[str]) -> None:
    pk, said, due = uuid.uuid4(), None, 0.0
    while True:
        job, leaving = running.this.job_id, running.stopping.is_set()
        if leaving or job != said or time.monotonic() > due:
            said, due = job, time.monotonic() + settings.JOB_LEASE_SECONDS / 4
            try:
                with closing(connection):
                    Worker.objects.filter(pk=pk).delete() if leaving else report(pk, queues, job)
            except Error as error:
                logger.warning("This worker could not report to the database: %s", error)
        if leaving:
            return
        running.stopping.wait(1)
