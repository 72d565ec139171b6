"""One attempt at a job, in a worker: its lease, its progress and its fenced end."""

import errno
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from muralsite.celery import app
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, State, lease_end

logger = logging.getLogger(__name__)

# Set while this process works on a job, and once it has been told to stop.
busy, stopping = threading.Event(), threading.Event()


class Interrupted(Exception):
    """The job was cancelled or passed to another worker, or this one is stopping."""


class Run:
    def __init__(self, job: Job) -> None:
        self.job, self._share = job, 0.0
        self._lost, self._ended = threading.Event(), threading.Event()

    def progress(self, share: float) -> None:
        """Cheap enough to call often. Raises when the work should stop."""
        if self._lost.is_set() or stopping.is_set():
            raise Interrupted
        self._share = share

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Write results inside this. They commit with the job's end, and only if this attempt still holds it."""
        with transaction.atomic():
            if not self._update(state=State.DONE, progress=1, finished_at=Now()):
                raise Interrupted
            yield

    def perform(self, work: Callable[["Run"], None]) -> None:
        heart = threading.Thread(target=self._beat, daemon=True)
        heart.start()
        try:
            work(self)
        except Interrupted:
            self._update(state=State.QUEUED, progress=0)
        except Exception as error:
            if not isinstance(error, Refusal):
                logger.exception("Job %s (%s) failed", self.job.pk, self.job.kind)
            self._update(state=State.FAILED, error=explain(error), finished_at=Now())
        finally:
            self._ended.set()
            heart.join()

    def _update(self, **changes: Any) -> bool:
        mine = Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)
        return bool(mine.update(**changes))

    def _beat(self) -> None:
        """From a thread, so that one long call into a library does not look like a death."""
        written, renewed = 0.0, time.monotonic()
        while not self._ended.wait(0.25):
            if self._share == written and time.monotonic() - renewed < min(1, settings.JOB_LEASE_SECONDS / 4):
                continue
            written, renewed = self._share, time.monotonic()
            try:
                if not self._update(progress=written, lease_until=lease_end()):
                    self._lost.set()
            except DatabaseError as error:
                logger.warning("Job %s could not renew its lease: %s", self.job.pk, error)
                connection.close()
        connection.close()


def explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return _("The worker ran out of memory.")
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return _("The server’s disk is full.")
    # The message may hold server paths, so it goes only to the log.
    return _("An unexpected %(kind)s stopped this job. The server’s log has the details.") % {
        "kind": type(error).__name__
    }


def job_task(work: Callable[[Run], None]) -> Callable[[str], None]:
    """Register `work` as the Celery task for jobs whose `kind` is its name."""

    def task(job_id: str) -> None:
        job = Job.objects.filter(pk=job_id).first()
        if job and not stopping.is_set() and job.claim():
            busy.set()
            try:
                Run(job).perform(work)
            finally:
                busy.clear()

    return app.task(task, name=work.__name__)
