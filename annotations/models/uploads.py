import fcntl
import os
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models.collections import Collection, Mural
from muralsite.accounts.models import User
from muralsite.durable import sync
from muralsite.errors import Refusal
from muralsite.jobs.models import ACTIVE, Job, Queue, State
from muralsite.records import Record

KEPT = timedelta(days=7)


class OutOfStep(Exception):
    """A part was sent for another place than the next."""


class Upload(Record):
    """A file that arrives in parts. Only bytes that `received` counts are sure to be on the disk."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    fingerprint = models.CharField(
        max_length=200, blank=True, help_text="Any text that changes with the file, by which to find the upload again."
    )
    sha256 = models.CharField(max_length=64, blank=True, help_text="If given, the whole file must have it.")
    received = models.PositiveBigIntegerField(default=0, help_text="The offset of the next part.")
    touched_at = models.DateTimeField(default=timezone.now)
    # From its last byte on.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    added = models.ManyToManyField(Mural, related_name="+")
    refused = models.JSONField(default=list)

    class Meta:
        ordering = ["created_at"]

    @staticmethod
    def folder() -> Path:
        return settings.DATA_DIR / "uploads"

    @property
    def path(self) -> Path:
        return self.folder() / str(self.pk)

    def append(self, offset: int, part: bytes) -> None:
        """Any web process may take any part. The last one queues the job that adds the photographs."""
        if self.job_id:
            raise OutOfStep
        self.folder().mkdir(exist_ok=True)
        with os.fdopen(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
            # A request that its sender has given up on may still be writing.
            fcntl.flock(file, fcntl.LOCK_EX)
            self.refresh_from_db()
            mine = Upload.objects.filter(pk=self.pk)
            # A site put back from a backup may lack the file.
            if not self.job_id and (present := file.seek(0, os.SEEK_END)) < self.received:
                self.received = present
                mine.update(received=present)
            if offset != self.received or self.job_id:
                raise OutOfStep
            if offset + len(part) > self.size:
                raise Refusal(_("This part runs past the %(size)d bytes that were announced.") % {"size": self.size})
            file.seek(offset)
            file.write(part)
            file.flush()
            os.fsync(file.fileno())
            if not offset:
                sync(self.folder())
            with transaction.atomic():
                self.received, self.touched_at = offset + len(part), timezone.now()
                if self.received == self.size:
                    self.job = Job.submit("take_upload", self.pk, self.collection_id, Queue.CPU, self.user)
                if not mine.update(received=self.received, touched_at=self.touched_at, job=self.job):
                    raise Upload.DoesNotExist

    def discard(self) -> None:
        """Photographs that it has already added stay."""
        path = self.path
        with transaction.atomic():
            Job.cancel_all(kind="take_upload", subject=self.pk)
            self.delete()
        path.unlink(missing_ok=True)

    @classmethod
    def clear_abandoned(cls) -> None:
        """Also the files that a crash, or a collection's removal, left without a row."""
        for upload in cls.objects.filter(touched_at__lt=timezone.now() - KEPT).exclude(job__state__in=ACTIVE):
            upload.discard()
        # Listed first: a row always comes before its file.
        files = list(cls.folder().glob("[!.]*"))
        wanted = {str(pk) for pk in cls.objects.exclude(job__state=State.DONE).values_list("pk", flat=True)}
        for path in files:
            if path.name not in wanted:
                path.unlink(missing_ok=True)
