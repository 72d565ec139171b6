"""Every worker keeps watch for jobs that a crash, or a lost message, left behind."""

import logging
import time
from collections.abc import Sequence

from django.db import Error, connection
from django.dispatch import Signal

from muralsite.jobs.models import Job, State
from muralsite.jobs.running import stopping, this

logger = logging.getLogger(__name__)

# Sent in every worker once an hour, for the apps to remove what has been abandoned.
tidying = Signal()


def sweep(queues: Sequence[str]) -> None:
    Job.recover_abandoned()
    # Only an idle worker repeats messages, so a long queue does not fill the broker with copies.
    if not this.job_id:
        for job in Job.objects.filter(state=State.QUEUED, queue__in=queues).order_by("created_at")[:20]:
            job.announce()


def keep_sweeping(queues: Sequence[str]) -> None:
    next_tidying = 0.0
    while not stopping.wait(2):
        try:
            sweep(queues)
            # Nobody listens until Celery has imported the tasks.
            if time.monotonic() >= next_tidying and tidying.send_robust(None):
                next_tidying = time.monotonic() + 3600
        except Error as error:
            logger.warning("The sweep could not reach the database: %s", error)
        finally:
            connection.close()
