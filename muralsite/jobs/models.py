"""The job row is the truth. A broker's message only says where to look, and may be lost or repeated."""

import logging
import uuid
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import F, Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _
from kombu.exceptions import KombuError

from muralsite.accounts.models import Team, User
from muralsite.errors import Refusal
from muralsite.records import Record

logger = logging.getLogger(__name__)

MOST_CRASHES = 3


class Queue(models.TextChoices):
    # Short work that someone is waiting for.
    CPU = "cpu"
    # Long work, which takes a GPU if its worker has one.
    GPU = "gpu"


class State(models.TextChoices):
    QUEUED = "queued", _("Waiting for a worker")
    RUNNING = "running", _("Working")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ACTIVE = (State.QUEUED, State.RUNNING)


def lease_end() -> Any:
    # The database's clock, since those of several machines disagree.
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


class Job(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="jobs")
    # The Celery task's name, and the id of the record that it works on.
    kind = models.CharField(max_length=40)
    subject = models.UUIDField()
    requested_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    queue = models.CharField(max_length=20, choices=Queue)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    # Counts claims, and fences the writes of a worker that has lost its claim.
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["state", "queue", "created_at"])]

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    def answers_to(self, user: User) -> bool:
        """Whether they may cancel or retry it."""
        return self.requested_by_id == user.pk or self.team.is_curated_by(user)

    @classmethod
    def submit(cls, kind: str, subject: uuid.UUID, team_id: uuid.UUID, queue: Queue, by: User | None = None) -> "Job":
        """Curators can cancel or retry it, and so can `by`."""
        job = cls.objects.create(kind=kind, subject=subject, team_id=team_id, queue=queue, requested_by=by)
        transaction.on_commit(job.announce)
        return job

    @classmethod
    def submit_all(cls, jobs: Iterable["Job"]) -> None:
        for job in Job.objects.bulk_create(jobs):
            transaction.on_commit(job.announce)

    @classmethod
    def cancel_all(cls, **which: Any) -> None:
        cls.objects.filter(state__in=ACTIVE, **which).update(state=State.CANCELLED, finished_at=Now())

    def announce(self) -> None:
        from muralsite.celery import app

        try:
            app.send_task(self.kind, [str(self.pk)], queue=self.queue, retry=False)
        except (KombuError, OSError) as error:
            logger.warning("The broker is unreachable, so job %s waits for the sweep: %s", self.pk, error)

    def cancel(self) -> None:
        """Takes effect at once; the worker notices at its next heartbeat."""
        if not self._change(Q(state__in=ACTIVE), state=State.CANCELLED, finished_at=Now()):
            raise Refusal(_("This job has already ended."))

    def retry(self) -> None:
        ended_badly = Q(state__in=(State.FAILED, State.CANCELLED))
        if not self._change(ended_badly, state=State.QUEUED, progress=0, error="", crashes=0, finished_at=None):
            raise Refusal(_("Only a failed or cancelled job can be tried again."))
        transaction.on_commit(self.announce)

    @transaction.atomic
    def claim(self) -> bool:
        """True for exactly one of the workers that try."""
        changes = {"state": State.RUNNING, "attempt": F("attempt") + 1, "lease_until": lease_end(), "progress": 0}
        return self._change(Q(state=State.QUEUED), **changes)

    def _change(self, condition: Q, **changes: Any) -> bool:
        changed = Job.objects.filter(condition, pk=self.pk).update(**changes)
        self.refresh_from_db()
        return bool(changed)

    @classmethod
    def recover_abandoned(cls) -> None:
        """Requeue the jobs of workers that died, unless the job itself seems to be what kills them."""
        abandoned = cls.objects.filter(state=State.RUNNING, lease_until__lt=Now())
        if not abandoned.exists():
            return
        reason = _("The worker died %(count)d times on this job. It may need more memory than the machine has.")
        abandoned.filter(crashes__gte=MOST_CRASHES - 1).update(
            state=State.FAILED, error=reason % {"count": MOST_CRASHES}, finished_at=Now()
        )
        abandoned.update(state=State.QUEUED, crashes=F("crashes") + 1, progress=0)
