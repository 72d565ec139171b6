import uuid
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from annotations.imaging.pyramid import top_level
from annotations.models.collections import Mural
from muralsite.accounts.models import User
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, Queue
from muralsite.records import Discardable, Record


class Reference(Record, Discardable):
    """Another photograph of a mural's wall, to look at while masking. It is never restored."""

    class Kind(models.TextChoices):
        RAKING = "raking", _("Raking light")
        INFRARED = "infrared", _("Infrared")
        ARCHIVE = "archive", _("Archive")
        OTHER = "other", _("Other")

    mural = models.ForeignKey(Mural, models.CASCADE, related_name="references")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.OTHER)
    file_name = models.CharField(max_length=255)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    original = models.CharField(max_length=255)
    working_copy = models.CharField(max_length=255, blank=True)
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    # Four of [x, y on the mural, x, y here]. Empty until it is aligned.
    points = models.JSONField(default=list)
    # Counts alignments, so that browsers do not show cached tiles of an earlier one.
    alignment = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["created_at"]

    @classmethod
    @transaction.atomic
    def attach(cls, mural: Mural, user: User, **fields: object) -> "Reference":
        new = uuid.uuid4()
        job = Job.submit("build_reference", new, mural.collection_id, Queue.CPU, user)
        return mural.references.create(id=new, job=job, **fields)

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Reference"]:
        return cls.objects.filter(deleted_at=None, mural__in=Mural.visible_to(user)).select_related("mural", "job")

    @property
    def ready(self) -> bool:
        return bool(self.working_copy)

    @property
    def top_level(self) -> int:
        return top_level(self.width, self.height)

    @property
    def working_path(self) -> Path:
        if not self.ready:
            raise Refusal(self.job.error or _("This photograph’s tiles have not been built yet."))
        return settings.DATA_DIR / self.working_copy
