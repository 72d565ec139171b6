"""What every stored record has in common."""

import uuid

from django.db import models
from django.utils import timezone


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Discardable(models.Model):
    """Deleting only hides it: the row and its files stay until the bin is emptied."""

    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    def discard(self) -> None:
        self.deleted_at = timezone.now()
        self.save(update_fields=["deleted_at"])
