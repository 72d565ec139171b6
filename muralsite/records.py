"""What every stored record has in common."""

import uuid
from collections.abc import Iterator, Sequence
from typing import TypeVar

from django.db import models
from django.utils import timezone

T = TypeVar("T")
BATCH = 200


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """A transaction's worth at a time: thousands in one would hold up everyone else's work."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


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
