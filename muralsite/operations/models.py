from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from muralsite.records import Record


class Worker(Record):
    """What a worker process last said of itself. Only pages and health checks read it; no job depends on it."""

    host = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    queues = models.JSONField()
    software = models.CharField(max_length=40)
    # Not a foreign key, which would tie the deletion of a job to this row.
    job = models.UUIDField(null=True)
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["host", "created_at"]

    @classmethod
    def alive(cls) -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen_at__gt=Now() - timedelta(seconds=settings.JOB_LEASE_SECONDS))
