import os
import threading
from argparse import ArgumentParser
from typing import Any

from celery import signals
from django.core.management.base import BaseCommand

from muralsite.celery import app
from muralsite.jobs.models import Queue
from muralsite.jobs.running import stopping, this
from muralsite.jobs.sweeping import keep_sweeping
from muralsite.operations.presence import keep_reporting
from muralsite.preparation import prepare_folders
from muralsite.supervisor import end_with_supervisor


class Command(BaseCommand):
    help = "Run one Celery worker. `up` starts two; run more on other machines."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=Queue.values)
        parser.add_argument("--nice", type=int, default=0, help="lower its priority by this much")

    def handle(self, *args: Any, queues: list[str], nice: int, **options: Any) -> None:
        end_with_supervisor()
        prepare_folders()
        os.nice(nice)
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # A stopped worker hands its job back at once, rather than finish what may take minutes.
        signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
        signals.setup_logging.connect(lambda **_: None, weak=False)
        this.queues = queues
        threading.Thread(target=keep_sweeping, args=[queues], daemon=True).start()
        (reporting := threading.Thread(target=keep_reporting, args=[queues], daemon=True)).start()
        # Time to sign off, so that a worker that was stopped is not shown as lost.
        signals.worker_shutdown.connect(lambda **_: reporting.join(2), weak=False)
        # The solo pool: CUDA does not survive a fork, and the engine has its own threads.
        name = f"{'+'.join(queues)}-{os.getpid()}@%h"
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(["--quiet", "worker", "--pool=solo", "-c1", "-Q", ",".join(queues), "-n", name, *alone])
