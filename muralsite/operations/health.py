"""Whether each part that the site needs answers."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial

from django.conf import settings
from django.db import Error, connection
from django.utils.translation import gettext_lazy as _
from kombu.exceptions import KombuError

from muralsite.celery import app
from muralsite.jobs.models import Queue
from muralsite.operations.models import Worker

logger = logging.getLogger(__name__)

LEAST_FREE_BYTES = 2**30


def _database() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return True


def _storage() -> bool:
    # Nothing is written to it: a site with a full disk can still show what it has.
    with tempfile.TemporaryFile(dir=settings.DATA_DIR / "tmp"):
        return True


def _room() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free >= LEAST_FREE_BYTES


def _broker() -> bool:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
    return True


def _staffed(queue: str) -> bool:
    return any(queue in queues for queues in Worker.alive().values_list("queues", flat=True))


CHECKS: dict[str, Callable[[], bool]] = {
    "database": _database,
    "storage": _storage,
    "room": _room,
    "broker": _broker,
    **{f"{queue}_workers": partial(_staffed, queue) for queue in Queue.values},
}
# Without the others, pages are still served and work waits its turn.
TO_SERVE = ("database", "storage")
TROUBLES = {
    "database": _("The database does not answer."),
    "storage": _("The data folder cannot be written to."),
    "room": _("Less than 1 GB is free on the data folder’s disk."),
    "broker": _("The broker does not answer, so jobs wait."),
    "cpu_workers": _("No worker takes the cpu queue, so tiles and previews wait."),
    "gpu_workers": _("No worker takes the gpu queue, so restorations wait."),
}


def examine(names: Iterable[str] = CHECKS) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for name in names:
        try:
            # A database that is down would keep each of its questions waiting.
            found[name] = not (name.endswith("_workers") and found.get("database") is False) and CHECKS[name]()
        except (Error, OSError, KombuError) as error:
            logger.warning("The health check of the %s failed: %s", name, error)
            found[name] = False
    return found
