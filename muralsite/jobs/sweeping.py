"""Every worker keeps watch for jobs that a crash, or a lost message, left behind."""

import logging
from collections.abc import Sequence

from django.db import DatabaseError, connection

from muralsite.jobs.models import Job, State
from muralsite.jobs.running import busy, stopping

logger = logging.getLogger(__name__)


def sweep(queues: Sequence[str]) -> None:
    Job.recover_abandoned()
    # Only an idle worker repeats messages, so a long queue does not fill the broker with copies.
    if not busy.is_set():
        for job in Job.objects.filter(state=State.QUEUED, queue__in=queues).order_by("created_at")[:20]:
            job.announce()


def keep_sweeping(queues: Sequence[str]) -> None:
    while not stopping.wait(2):
        try:
            sweep(queues)
        except DatabaseError as error:
            logger.warning("The sweep could not reach the database: %s", error)
        finally:
            connection.close()
