"""One attempt at a job, in a worker: its lease, its progress and its fenced end."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from muralsite.celery import app
from muralsite.errors import Refusal
from muralsite.jobs.models import MOST_CRASHES, Job, State, lease_end
from muralsite.outages import is_database_away, is_disk_full

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


@dataclass
class Process:
    queues: Sequence[str] = ()
    job_id: uuid.UUID | None = None


# What this worker takes and has in hand, and whether it has been told to stop.
this, stopping = Process(), threading.Event()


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

    def is_in_the_way(self) -> bool:
        """Whether a job waits that this worker would take. Long work should then pause and queue its next part."""
        return Job.objects.filter(state=State.QUEUED, queue__in={self.job.queue, *this.queues}).exists()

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
        job, started, outcome = self.job, time.monotonic(), "done"
        facts = {"job": job.pk, "kind": job.kind, "queue": job.queue, "attempt": job.attempt}
        logger.debug("Job %s (%s) started", job.pk, job.kind, extra=facts)
        try:
            work(self)
        except Interrupted:
            outcome = "interrupted"
            self._end(state=State.QUEUED, progress=0)
        except Exception as error:
            outcome = "failed"
            if not isinstance(error, Refusal):
                logger.exception("Job %s (%s) failed", job.pk, job.kind, extra=facts)
            if is_database_away(error) and job.crashes < MOST_CRASHES - 1:
                self._end(state=State.QUEUED, progress=0, crashes=job.crashes + 1)
            else:
                self._end(state=State.FAILED, error=explain(error), finished_at=Now())
        finally:
            self._ended.set()
            heart.join()
            facts |= {"outcome": outcome, "seconds": round(time.monotonic() - started, 3)}
            logger.debug("Job %s (%s) ended: %s", job.pk, job.kind, outcome, extra=facts)

    def _end(self, **changes: Any) -> None:
        """Waits for a database that is down or full, or the true cause would be lost."""
        while True:
            try:
                self._update(**changes)
                return
            except Error as error:
                logger.warning("The end of job %s could not be recorded: %s", self.job.pk, error)
                connection.close()
                if stopping.wait(RETRY_SECONDS):
                    return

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
            except Error as error:
                logger.warning("Job %s could not renew its lease: %s", self.job.pk, error)
                connection.close()
        connection.close()


def explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return _("The worker ran out of memory.")
    if is_disk_full(error):
        return _("The server’s disk is full.")
    if is_database_away(error):
        return _("The database failed on each try of this job. The server’s log has the details.")
    # The message may hold server paths, so it goes only to the log.
    return _("An unexpected %(kind)s stopped this job. The server’s log has the details.") % {
        "kind": type(error).__name__
    }


def job_task(work: Callable[[Run], None]) -> Callable[[str], None]:
    """Register `work` as the Celery task for jobs whose `kind` is its name."""

    def task(job_id: str) -> None:
        job = Job.objects.filter(pk=job_id).first()
        if job and not stopping.is_set() and job.claim():
            this.job_id = job.pk
            try:
                Run(job).perform(work)
            finally:
                this.job_id = None

    return app.task(task, name=work.__name__)
